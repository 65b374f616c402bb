"""What each model is called in tables, figures and text."""

MODELS = {
    "saga_plus": "SAGA+",
    "saga": "SAGA",
    "lstm": "LSTM",
    "mlp": "Feed-forward",
    "gbt": "Trees",
    "gbt_two_part": "Two-part trees",
    "gkos": "GKOS",
    "ar1": "AR(1)",
    "oracle": "Oracle",
    "true_gkos": "True model",
    "observed": "Observed",
}


def model_name(model: str) -> str:
    return MODELS.get(model, model)


def variant_name(variant: str, title: str) -> str:
    """The title, after the paper's code if the variant has one."""
    return f"{variant} {title}" if variant[:1].isupper() else title
