"""Known truths that stand in for a fitted model. Each module has `predictor(config)`."""

REFERENCES = {"oracle": "saga.evaluation.oracle", "true_gkos": "saga.evaluation.true_gkos"}
