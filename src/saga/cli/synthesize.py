"""`saga synthesize`"""

from pathlib import Path
from typing import Annotated

import typer

from saga.cli.loading import model_and_changes
from saga.cli.options import ChangesOption, ModelArgument, PanelArgument, Quiet
from saga.files import input_paths
from saga.progress import log, show_progress
lazy from saga.config.yaml_files import yaml_text
lazy from saga.mirror import assess, generate, mirror_config
lazy from saga.mirror.assessment import MEMBERSHIP
lazy from saga.outputs import OutputFolder, write_csv
lazy from saga.panel.screening import load_panel
lazy from saga.panel.selection import assign_splits

_FILES = ("mirror.parquet", "mirror.yaml", "assessment.csv")
_MOST_BY_DEFAULT = 100_000
# The sections of the config that a fit on the mirror needs.
_SHARED = {"panel", "window", "model", "training", "economy", "lifetime"}


def synthesize(
    model: ModelArgument,
    panel: PanelArgument,
    out: Annotated[Path, typer.Option(help="Folder for the mirror and its assessment.")],
    people: Annotated[
        int | None,
        typer.Option(min=1, help="People in the mirror. Default: as in the panel, up to 100,000."),
    ] = None,
    config: ChangesOption = None,
    quiet: Quiet = False,
) -> None:
    """Generate a shareable mirror of the panel that a model was fitted on, and assess it."""
    show_progress(not quiet)
    folder = OutputFolder(out, "mirror", _FILES, input_paths(panel, config))
    fitted, changes = model_and_changes(model, config)
    predictor = fitted.predictor_with(changes)
    settings = predictor.config
    source = load_panel(panel, settings.panel)
    split = assign_splits(source, settings, with_test=False)
    members, outsiders = (source.take(split == name) for name in ("train", "calibration"))
    people = people or min(len(source), _MOST_BY_DEFAULT)
    del source  # a register is too large to hold twice

    if len(members) == predictor.people:
        note = "assumes that this is the panel of the fit: its size agrees, but models hold no ids"
    else:
        note = (
            f"not the panel of the fit, which trained on {predictor.people:,} people, not "
            f"{len(members):,}: the membership test says nothing about what the model leaks"
        )
        log.warning("%s: %s", panel, note)

    log.info("generating %s people", f"{people:,}")
    mirror = generate(predictor, members, people, settings.seed)
    table = assess(members, outsiders, mirror, settings).astype({"n": "Int64"})
    attack = table["group"] == MEMBERSHIP
    table.loc[attack, "note"] = note
    table.loc[table["n"].isna(), "note"] = "too few people"
    reading = mirror_config(settings).override({"panel": {"path": "mirror.parquet"}})
    shared = reading.model_dump(mode="json", include=_SHARED, exclude_defaults=True)
    with folder.writing() as staged:
        mirror.to_parquet(staged / "mirror.parquet", index=False)
        (staged / "mirror.yaml").write_text(yaml_text(shared), "utf-8")
        write_csv(table, staged / "assessment.csv", "%.6g")
    for row in table[attack & (table["metric"] == "auc")].itertuples():
        log.info("membership AUC, %s: %.3f (standard error %.3f)", row.variant, row.value, row.se)
