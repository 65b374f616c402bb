"""The schema of workflow/experiments.yaml, and the config of each run in it."""

from dataclasses import dataclass
from typing import Any, Literal

from saga.config import Config, Section, merge
from saga.config.forecasters import FORECASTERS
from saga.study.placebos import Placebo
from saga.study.references import REFERENCES
from saga.study.workflow.settings import Settings

NEEDS_REGISTER = "it needs the synthetic register"


class Variant(Section):
    title: str = ""
    like: str | None = None
    config: dict[str, Any] = {}
    without: list[str] = []
    only: list[str] | None = None
    placebo: Placebo = Placebo()
    width: float = 1
    focus: bool = False
    paths: int | None = None
    where: dict[str, list[str]] = {}
    discount_rate: float | None = None
    against: str = ""
    on_register: dict[str, Any] = {}
    needs_register: bool = False
    calibrated: bool = False


class Need(Section):
    step: Literal["settings", "data", "fit", "model", "score", "lifetime", "release"]
    models: list[str]
    variants: list[str] = ["base"]
    seeds: list[str] = []  # the models that are run with each of theirs


class Product(Section):
    """A table or a figure."""

    needs: list[Need] = []
    tables: list[str] = []
    requires: list[str] = []  # forecasters, "register" or "schedules"

    def obstacle(self, config: Config) -> str:
        """Why it cannot be made under this config; empty if it can."""
        for name in self.requires:
            if name == "register" and config.panel.path:
                return NEEDS_REGISTER
            if name == "schedules" and not config.evaluation.schedules:
                return "evaluation.schedules names no tax schedule"
            if name not in {"register", "schedules", *config.evaluation.models}:
                return f"evaluation.models does not include {name}"
        return ""


@dataclass(frozen=True)
class Setup:
    model: str
    variant_name: str
    variant: Variant
    config: Config
    skipped: str
    replicate: int = 0  # which of the model's seeds


class Experiments(Section):
    models: dict[str, dict[str, Any]]
    variants: dict[str, dict[str, Any]]
    tables: dict[str, Product]
    figures: dict[str, Product]

    def _inherited(self, name: str) -> dict[str, Any]:
        own = self.variants[name]
        return merge(self._inherited(own["like"]), own) if "like" in own else own

    @property
    def discount_rates(self) -> list[float]:
        """Every lifetime is summed at these too, so that no variant draws lives for a rate."""
        return sorted({x["discount_rate"] for x in self.variants.values() if "discount_rate" in x})

    def setup(self, settings: Settings, model: str, variant_name: str, replicate: int = 0) -> Setup:
        variant = Variant(**self._inherited(variant_name))
        if replicate:  # coverage is measured on the first seed
            variant = variant.model_copy(update={"calibrated": False})
        base = settings.default
        if base.panel.path and (variant.needs_register or model in REFERENCES):
            return Setup(model, variant_name, variant, base, NEEDS_REGISTER, replicate)
        # A reference reads earnings alone, as GKOS does.
        named = {"model": {"name": "gkos" if model in REFERENCES else model}}
        local = {} if base.panel.path else variant.on_register
        config = settings.resolve(merge(named, self.models.get(model, {}), variant.config, local))
        covariates = {
            kind: [
                name
                for name in getattr(config.panel, kind)
                if name not in variant.without and (variant.only is None or name in variant.only)
            ]
            for kind in ("continuous", "categorical")
        }
        heads, evaluation = config.model.heads, config.evaluation
        changed = config.override(
            {
                # A forecaster that reads none shares its results with the full variant.
                "panel": covariates if FORECASTERS[config.model.name].covariates else {},
                "model": {
                    "width": heads * max(round(config.model.width * variant.width / heads), 1),
                    "replicate": config.model.replicate + replicate,
                },
                "sampling": {"paths": min(config.sampling.paths, variant.paths or 10**9)},
                "evaluation": {
                    "horizons": [evaluation.focus] if variant.focus else evaluation.horizons
                },
            }
        )
        skipped = ""
        if variant.without and {*config.panel.continuous, *config.panel.categorical}.isdisjoint(
            variant.without
        ):
            skipped = f"the panel has none of the covariates {', '.join(variant.without)}"
        if not config.split.look_ahead and config.window.origin == "last":
            skipped = "a calendar cut-off needs window.origin to be a year or 'first'"
        return Setup(model, variant_name, variant, changed, skipped, replicate)
