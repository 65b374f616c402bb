"""One offline HTML page with the findings, every table and figure, and where they came from."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from saga.config import Section, read_yaml
from saga.report import content, rendering
from saga.study.claims.reported import SOURCE
from saga.study.page.findings import findings
from saga.study.page.provenance import Provenance
from saga.study.printing.layouts import present, table_titles

_TERMS = (
    "SAGA is the model as published, and SAGA+ this project's revision of it. GKOS is the "
    "parametric benchmark of Guvenen, Karahan, Ozkan and Song. The CRPS scores a whole forecast "
    "distribution, lower being better, and h counts years ahead."
)


class _Caption(Section):
    title: str
    table: str
    caption: str
    needs: str = ""


def render_page(
    tables: Mapping[str, pd.DataFrame], figures: Mapping[str, bytes], provenance: Provenance
) -> str:
    """`figures` holds PNG files by name."""
    listed = read_yaml(Path(__file__).parent / "data" / "figures.yaml")
    captions = {name: _Caption(**fields) for name, fields in listed.items()}
    undrawn = {c.title: c.needs for name, c in captions.items() if name not in figures and c.needs}
    sections = []
    for section in (present(name, tables[name]) for name in table_titles() if name in tables):
        charts = [
            content.Chart(caption.title, caption.caption, figures[name])
            for name, caption in captions.items()
            if name in figures and caption.table == section.name
        ]
        notes = [*section.notes, f"Every row is in {section.name}.csv."]
        sections.append(replace(section, charts=charts, notes=notes))
    if provenance.synthetic:
        run, people, world = (
            "A synthetic run",
            "Every person in it is simulated",
            " to this simulator",
        )
    else:
        run, people, world = "A run on other data", "It uses your panel", ""
    return rendering.render_page(
        "SAGA earnings forecasts: results",
        "; ".join([next(iter(tables.values()))["data"].iloc[0], *provenance.reading]),
        [f"This page repeats the experiments of {SOURCE}. {people}. {_TERMS}"],
        [*sections, _how_made(provenance)],
        verdict=f"{run} cannot confirm a result on the Swedish register, nor refute one; it shows "
        f"whether the result carries over{world}.",
        findings=findings(tables, undrawn),
    )


def _how_made(provenance: Provenance) -> content.Section:
    facts = {f"Seed: {use}": seed for use, seed in provenance.seeds.items()}
    facts |= {f"Version of {name}": version for name, version in provenance.versions.items()}
    facts |= {f"SHA-256 of {name}": digest for name, digest in provenance.hashes.items()}
    caption = "The seeds, the versions, the inputs and the config."
    return content.Section(
        "provenance", "How this run was made", caption, facts=facts, listing=provenance.config
    )
