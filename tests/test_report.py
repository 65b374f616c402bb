import hashlib
import re
import shutil
import subprocess
from importlib import import_module
from itertools import product
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import saga.study.page
from saga.config import load_config, read_yaml
from saga.noise import person_keys
from saga.report.charts import styled
from saga.report.content import Chart, Section
from saga.report.grids import pivot
from saga.report.rendering import render_page as kit_page
from saga.report.rendering import render_table
from saga.report.workbook import write_workbook
from saga.study.claims.reported import reported
from saga.study.figures import save
from saga.study.figures.lifetime_distribution import density, lorenz
from saga.study.figures.populations import Sums
from saga.study.lifetimes import LifetimeDraws
from saga.study.page import render_page
from saga.study.page.provenance import provenance
from saga.study.printing import write_table
from saga.study.printing.layouts import table_titles
from saga.study.run import Run
from saga.study.tables.claims import judge
from saga.study.workflow import fingerprint

EXPERIMENTS = read_yaml(Path(__file__).parents[1] / "workflow" / "experiments.yaml")
ODD_LABELS = ["<script>x</script>", r"$\nope{ 5% & #_", "Łódź 北京 þ", "W" * 60, "[a] *b*"]
SKIPPED = [{"metric": "skipped", "value": np.nan, "se": np.nan, "n": 0, "note": "skipped: no tax"}]


def crossed(**keys):
    rows = pd.DataFrame(product(*keys.values()), columns=list(keys))
    return rows.assign(value=np.linspace(80, 95, len(rows)), se=0.4, n=500, data="The panel $a$")


def odd_coverage():
    return crossed(
        model=["gbt"],
        horizon=[1, 4],
        variant=["raw", "calibrated"],
        group=["all", *ODD_LABELS],
        metric=["coverage_50", "coverage_90"],
    )


def render(tmp_path, name, rows):
    files = [tmp_path / f"table.{form}" for form in ("csv", "tex", "md")]
    write_table(name, pd.DataFrame(rows).assign(data="The panel a_b.csv"), *files)
    return [file.read_text("utf-8") for file in files]


def test_labels_stay_text_in_every_format(tmp_path):
    groups = ["<script>", r"\input{x}", "=1+1", "a|b & 5%"]
    csv, tex, md = render(
        tmp_path, "sample", [{"group": g, "metric": "people", "value": 1, "se": 0} for g in groups]
    )
    assert "\n'=1+1," in csv
    assert r"\textless{}script\textgreater{} & \textbackslash{}input\{x\}" in tex
    assert r"a\textbar{}b \& 5\%" in tex
    assert r"| \<script\> | \\input{x} | =1+1 | a\|b \& 5% |" in md
    assert r"The panel a\_b.csv" in tex


def test_figures_errors_the_papers_column_and_reasons_are_printed(tmp_path):
    keys = {"model": "saga", "scale": "paper", "metric": "crps"}
    rows = [
        keys | {"horizon": 10, "value": 1.23456, "se": 0.0213},
        keys | {"horizon": 30, "value": None, "se": None, "note": "no outcome is observed"},
    ]
    _, _, md = render(tmp_path, "accuracy", rows)
    assert "| Metric | Model | h = 10 | h = 30 | Paper, h = 10 |" in md
    assert "| CRPS | SAGA | 1.235 (0.021) | \u2013<sup>a</sup> | 0.318 |" in md
    assert "<sup>a</sup> No outcome is observed." in md


def test_everything_that_the_workflow_makes_has_a_layout_or_caption():
    assert set(table_titles()) == set(EXPERIMENTS["tables"])
    captions = read_yaml(Path(saga.study.page.__file__).parent / "data" / "figures.yaml")
    assert set(captions) == set(EXPERIMENTS["figures"])
    assert {caption["table"] for caption in captions.values()} <= set(table_titles())


@pytest.mark.parametrize("step", ["release", "table", "figure"])
def test_layouts_and_templates_feed_no_computation(step, monkeypatch):
    read, read_bytes = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.append(path) or read_bytes(path))
    modules = "saga.study.tables.claims", "saga.study.figures.ablations"
    fingerprint.fingerprint.__wrapped__(f"saga.study.workflow.steps.{step}", *modules)
    assert "claims.yaml" in {path.name for path in read}
    assert not [path for path in read if path.suffix == ".j2" or path.name == "layouts.yaml"]


def test_variants_carry_titles_and_marks_and_the_seed_spread_leads(tmp_path):
    keys = {"model": "saga", "horizon": 4, "scale": "paper", "metric": "crps", "se": 0.1}
    rows = [
        keys | {"variant": "A1", "title": "No jobs", "value": 1.0, "converged": False},
        keys | {"variant": "A2", "title": "No family", "note": "skipped: no such column"},
        keys | {"variant": "seed_spread", "title": "Between seeds", "value": 0.2},
    ]
    csv, _, md = render(tmp_path, "ablations", rows)
    assert csv.startswith("model,horizon,scale,metric,variant,value,se,n,")
    assert md.index("Between seeds") < md.index("A1 No jobs<sup>\u2020</sup> | 1.00 (0.10) |")
    assert "A2 No family | \u2013<sup>a</sup>" in md
    assert "<sup>a</sup> Skipped: no such column." in md
    assert "at h = 4" in md
    assert "Paper," not in md


@pytest.mark.parametrize("name", EXPERIMENTS["tables"])
def test_a_skipped_table_prints_its_reason(name, tmp_path):
    assert all("skipped: no tax" in text for text in render(tmp_path, name, SKIPPED))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_wide_and_odd_tables_compile_together_and_fit_the_page(tmp_path):
    wide = crossed(model=["saga"], horizon=range(1, 31), scale=["money"], metric=["crps"])
    tables = {
        "accuracy": wide.assign(value=-1e9, se=1e6),
        "coverage": odd_coverage(),
        "sample": crossed(group=ODD_LABELS, metric=["people"]),
        "claims": judge({}),
        "mirror": pd.DataFrame(SKIPPED),
    }
    for name in ("lifetime", "tax", "diebold_mariano", "calibration_sensitivity"):
        tables[name] = reported(name).rename(columns={"paper": "value"}).assign(se=0.01)
    body = "".join(render(tmp_path, name, rows)[1] for name, rows in tables.items())
    (tmp_path / "all.tex").write_text(
        r"\documentclass{article}\usepackage[a4paper,margin=2.5cm]{geometry}"
        rf"\usepackage{{booktabs,longtable,array}}\begin{{document}}{body}\end{{document}}",
        "utf-8",
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="latin-1")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout


def drawn(name, runs, folder):
    files = folder / "figure.png", folder / "figure.pdf"
    with styled():
        save(import_module(f"saga.study.figures.{name}").draw(runs), r"$\nope$", *files)
    return [file.read_bytes() for file in files]


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_figure_takes_odd_labels_and_repeats_byte_for_byte(tmp_path):
    odd_coverage().to_parquet(tmp_path / "coverage")
    runs = [Run(load_config({}), {"coverage": tmp_path / "coverage"})]
    assert drawn("calibration", runs, tmp_path) == drawn("calibration", runs, tmp_path)


@pytest.mark.parametrize("name", EXPERIMENTS["figures"])
def test_a_figure_without_results_says_so(name, tmp_path):
    pd.DataFrame(SKIPPED).to_parquet(tmp_path / "skipped")
    tables = EXPERIMENTS["figures"][name].get("tables", [])
    runs = [Run(load_config({}), {table: tmp_path / "skipped"}) for table in tables]
    figure = import_module(f"saga.study.figures.{name}").draw(runs)
    assert figure.texts[0].get_text().startswith("Nothing to draw")


@pytest.mark.parametrize("name", ["fan_charts", "integrated_gradients"])
def test_no_person_of_a_users_panel_is_drawn(name):
    runs = [Run(load_config({"panel": {"path": "people.csv"}}), {})]
    assert not import_module(f"saga.study.figures.{name}").draw(runs).axes


def test_distributions_hide_an_extreme_earner():
    earnings = np.r_[np.full(99, 1e6), 1e9][:, None]
    sums = Sums(np.full(100, 0.01), earnings, earnings[:, None])
    assert np.nanmax(density(sums)[0]) < 2e6
    people, shares = lorenz(sums)
    assert np.diff(people).min() >= 10
    assert shares[[0, -1]] == pytest.approx([0, 100])


def draws(totals, observed, rate, converged=True):
    """Under a flat tax."""
    ones, keys = np.ones(len(totals)), person_keys(pd.RangeIndex(len(totals)), 0)
    arrays = ones, totals, ones, ones, observed, ones, rate * totals[:, None]
    arrays += rate * observed[:, None], keys, totals.min(axis=1), totals.max(axis=1)
    return LifetimeDraws(*arrays, *[np.empty(0)] * 6, converged)


def test_tax_rates_of_a_flat_tax_are_flat_without_observed_lifetimes(tmp_path):
    totals = np.random.default_rng(0).lognormal(15, 0.5, (200, 8))
    draws(totals, np.full(200, np.nan), 0.3).save(tmp_path / "x.npz")
    config = load_config({"evaluation": {"schedules": ["paper"]}})
    runs = [Run(config, {"lifetime": tmp_path / "x.npz"}, "gkos")]
    (line,) = import_module("saga.study.figures.tax_rates").draw(runs).axes[0].lines
    assert line.get_ydata() == pytest.approx(30)


@pytest.mark.parametrize("name", ["lifetime", "tax"])
def test_a_model_that_had_not_converged_is_marked_in_its_heading(name, tmp_path):
    totals = np.random.default_rng(0).lognormal(15, 0.5, (50, 8))
    config, runs = load_config({"evaluation": {"schedules": ["paper"]}}), []
    for model in ("ar1", "saga"):
        draws(totals, totals[:, 0], 0.3, model == "ar1").save(file := tmp_path / f"{model}.npz")
        runs.append(Run(config, {"lifetime": file}, model))
    table = import_module(f"saga.study.tables.{name}").build(runs)
    _, tex, md = render(tmp_path, name, table)
    assert "| Metric | AR(1) | SAGA\u2020 | Observed | Paper, SAGA |" in md
    assert md.count("\u2020") == 3  # two grids and the footnote
    assert r"SAGA\dag{} &" in tex


def test_the_page_states_findings_and_gives_away_no_path_or_markup(tmp_path):
    panel = tmp_path / "<b>people.csv"
    panel.write_text(text := "person_id,year,birth_year,earnings\n1,2000,1970,500")
    accuracy = crossed(model=["gbt", "ar1"], horizon=[1, 4], scale=["paper"], metric=["crps"])
    tables = {
        "accuracy": accuracy.assign(converged=accuracy["model"] == "gbt"),
        "coverage": odd_coverage(),
        "tax": pd.DataFrame(SKIPPED).assign(data="x"),
    }
    tables["claims"] = judge(tables).assign(data="x")
    about = provenance({"panel": {"path": str(panel)}}, panel)
    page = render_page(tables, {"calibration": b"png"}, about)
    assert re.search(r"At h = 4, the lowest CRPS .* is that of Trees \(85.000\)", page)
    assert "Forecast accuracy on test people: AR(1)." in page
    assert "Skipped because no tax" in page
    assert "cannot confirm a result on the Swedish register" in page
    assert hashlib.sha256(text.encode()).hexdigest() in page
    assert "no top code was found" in page
    assert "&lt;b&gt;people.csv" in page
    assert "&lt;script&gt;" in page
    assert not re.search(rf"<script|<b>|https?:|{re.escape(str(tmp_path))}", page)
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r'id="([^"]+)"', page))


LONG = pd.DataFrame(
    {
        "group": ["=1+1", "=1+1", "<b>\a", "<b>\a"],
        "metric": ["mean", "gini"] * 2,
        "value": [1234567.8, -0.31234, np.nan, np.nan],
        "se": [2345.0, 0.0051, np.nan, np.nan],
        "note": [None, None, "too few", "too few"],
    }
)


def test_a_long_table_is_rounded_by_its_errors_and_footnoted_once():
    grid = pivot(LONG, ["group"], "metric", labels={"metric": {"gini": "Gini"}})
    section = Section("a", "A", grids=[grid], charts=[Chart("T", "C", b"png", alt='"rises"')])
    markdown, page = render_table(section, "md"), kit_page("<i>", "x", ["Lead"], [section])
    assert "| group | mean | Gini |" in markdown
    assert "| =1+1 | 1,234,600 (2,300) | -0.312 (0.005) |" in markdown
    assert '<td>\u22120.312 <span class="se">(0.005)</span></td>' in page
    assert page.count("<sup>a</sup>") == 3
    assert page.count("Too few.") == 1
    assert '<img alt="&#34;rises&#34;" src="data:image/png;base64,cG5n">' in page
    assert not re.search("<b>|<i>|<script", page)


def test_a_workbook_keeps_every_digit_and_holds_no_formula(tmp_path):
    write_workbook(tmp_path / "a.xlsx", {"results": LONG}, {"Data": "=SUM(A1)"})
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert book.sheetnames == ["results", "assumptions"]
    _, mean, gini, hidden, _ = book["results"].rows
    assert [cell.value for cell in mean] == ["=1+1", "mean", 1234567.8, 2345, None]
    assert (mean[2].number_format, gini[2].number_format) == ("#,##0", "#,##0.000")
    assert [cell.value for cell in hidden] == ["<b>\ufffd", "mean", None, None, "too few"]
    assert mean[0].data_type == book["assumptions"]["B2"].data_type == "s"
