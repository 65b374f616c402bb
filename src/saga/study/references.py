"""Known truths that stand in for a fitted model. Each module has `sampler(config)`, in money."""

REFERENCES = {"oracle": "saga.study.oracle", "true_gkos": "saga.study.true_gkos"}
