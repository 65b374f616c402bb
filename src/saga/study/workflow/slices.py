"""The settings that can change the result of each step. Its job can read no others."""

from typing import Any

from saga.config import Config, merge
from saga.config.forecasters import FORECASTERS

_WORLDS = {
    "register": ("world", "replicate", "train", "calibration", "test", "holdout", "growth"),
    "gkos": ("world", "replicate", "gkos_people"),
}

_SAMPLE = ["panel", "split", "window"]
_FIT = [*_SAMPLE, "economy.wage_index"]
_DRAW = [*_FIT, "sampling", "economy"]
_SCORED = ("horizons", "people", "origin", "far_people", "subgroups", "employer")
_SCORE = [*_DRAW, *(f"evaluation.{key}" for key in _SCORED)]
_LIVES = [*_DRAW, "lifetime", "calibration", "compute"]
_RELEASE = [*_LIVES, "evaluation.mirror_people"]

# "read STEP" is for a table or figure that opens that step's result.
_WITH_MODEL = {
    "fit": _FIT,
    "calibrate": [*_DRAW, "evaluation.horizons"],
    "score": [*_SCORE, "evaluation.recalibrate"],
    "lifetime": [*_LIVES, "evaluation.schedules"],
    "release": _RELEASE,
    "read fit": _FIT,
    "read model": _DRAW,
    "read release": _RELEASE,
}
_WITHOUT_MODEL = {
    "data": [],
    "imputer": [*_FIT, "training.steps", "compute"],
    "read settings": [],
    "read data": _SAMPLE,
    "read score": ["evaluation.horizons", "calibration"],
    "read lifetime": ["evaluation.schedules"],
}


def deciding(config: Config) -> dict[str, Any]:
    """All settings that can change a result. More GPUs than pieces cut a batch differently."""
    recut = config.compute.gpus > config.training.pieces
    idle = {"checkpoints"} if recut else {"checkpoints", "gpus"}
    return config.model_dump(mode="json", exclude={"compute": idle})


def needed_by(step: str, config: Config) -> dict[str, Any]:
    keys = ["seed", *(_WITH_MODEL | _WITHOUT_MODEL)[step]]
    if not config.panel.path and (step == "data" or "panel" in keys):
        keys += [f"synthetic.{key}" for key in _WORLDS[config.synthetic.world]]
    if step in _WITH_MODEL:
        keys += ["model.name", "model.match_level", "model.replicate"]
        keys += FORECASTERS[config.model.name].settings
    dumped = deciding(config)
    needed = merge(*(_pick(dumped, key.split(".")) for key in keys))
    if step == "read data":
        needed["panel"] |= {"continuous": [], "categorical": []}
    if step == "fit":
        _drop_what_training_ignores(needed, config)
    return needed


def _drop_what_training_ignores(needed: dict[str, Any], config: Config) -> None:
    panel = needed["panel"]  # being a group changes which missing codes apply to a number
    panel["groups"] = [name for name in panel["groups"] if name in panel["continuous"]]
    forecaster = FORECASTERS[config.model.name]
    for section, key in (name.split(".") for name in forecaster.after_fit):
        del needed[section][key]
    if config.split.look_ahead:
        if config.split.rules == "origin":
            del needed["window"]["origin"]
        if cohorts := needed["split"]["cohorts"]:  # everyone younger or older is held out alike
            first, last = cohorts["train"]
            cohorts |= {"calibration": [0, first - 1], "test": [last + 1, 9999]}


def _pick(settings: dict[str, Any], keys: list[str]) -> dict[str, Any]:
    head, *rest = keys
    return {head: _pick(settings[head], rest) if rest else settings[head]}
