import pandas as pd

from saga.report.tables import write_table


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
    assert "| CRPS | SAGA | 1.235 (0.021) | \u2013 | 0.318 |" in md
    assert "no outcome is observed" in md
