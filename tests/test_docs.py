import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from saga.cli import app
from saga.config.reference import reference

ROOT = Path(__file__).parents[1]


def test_the_tutorial_runs_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs/tutorial.md").read_text("utf-8")
    text = text.replace("1991), 70)", "1991), 15)")  # fewer people, and a shorter fit
    text = text.replace("sampling:", "training: {steps: 30}\nsampling:")
    text = text.replace("paths: 100", "paths: 20")
    for language, title, code in re.findall(r'```(\w+)(?: title="(.+)")?\n([\s\S]*?)```', text):
        if title:
            (tmp_path / title).write_text(code)
        elif language == "python":
            exec(code, {})
        else:
            for line in code.splitlines():
                done = CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
                assert done.exit_code == 0, done.output
    assert "State tax of 25%" in (tmp_path / "reform/report.md").read_text("utf-8")
    assert len(pd.read_parquet(tmp_path / "forecast/lifetime.parquet")) > 400
    assert {file.name for file in tmp_path.iterdir()} == {
        *("panel.csv", "starter.yaml", "settings.yaml", "higher-state-tax.yaml", "person.png"),
        *("loan.yaml", "recession.yaml", "recession.csv"),
        *("model", "forecast", "reform", "backtest", "loan", "recession"),
    }
    assert "ar1" in set(pd.read_csv("backtest/accuracy.csv")["model"])
    tables = (pd.read_csv(f"{name}/by_year.csv") for name in ("loan", "recession"))
    usual, slump = (
        x.query("by == 'everyone' and metric == 'revenue'").set_index("year")["value"].dropna()
        for x in tables
    )
    assert slump.loc[:2022].tolist() == pytest.approx(usual.loc[:2022].tolist())
    assert slump.loc[2024:2026].sum() < 0.97 * usual.loc[2024:2026].sum()


def test_the_config_reference_is_current():
    assert (ROOT / "docs/config.md").read_text("utf-8") == reference() + "\n"


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
