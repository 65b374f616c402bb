"""What each model is called in tables, figures and text."""

from saga.config.forecasters import FORECASTERS

MODELS = {name: entry.title for name, entry in FORECASTERS.items()} | {
    "oracle": "Oracle",
    "true_gkos": "True model",
    "observed": "Observed",
}


def model_name(model: str) -> str:
    return MODELS.get(model, model)


def variant_name(variant: str, title: str) -> str:
    """The title, after the paper's code if the variant has one."""
    return f"{variant} {title}" if variant[:1].isupper() else title
