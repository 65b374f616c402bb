"""The kit that every result is shown with. All text is plain text: the kit escapes it.

Results are long tables, with `metric`, `value` and, if there are any, `se` and `note`:

    with styled():                                              # report.charts
        figure = canvas(height=3.5)
        figure.subplots().plot(x, y, label="Women", **look(0))
        legend_below(figure)
        chart = Chart("Title", "Caption.", png(figure), alt="What it shows")    # report.content
    grid = pivot(table, rows=["metric"], columns="model", labels={"metric": {"gini": "Gini"}})
    facts = in_words(forecast.assumptions)                      # report.assumptions
    sections = [
        Section("inequality", "Inequality", "A paragraph.", grids=[grid], charts=[chart]),
        Section("assumptions", "What the numbers rest on", facts=facts),
    ]
    html = render_page("Title", "panel.csv", ["The lead."], sections, verdict="In bold.")
    markdown = render_markdown("Title", ["The lead."], sections)
    latex = render_table(sections[0], "tex")                    # all in report.rendering
    write_workbook(path, {"inequality": table}, facts)          # report.workbook

`report.fan` has the fan chart, and `report.estimates` the grids of population statistics. This file
imports nothing, so that editing a template reruns no model in the workflow.
"""
