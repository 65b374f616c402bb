# From results to the published tables; {name} is a table of workflow/experiments.yaml.


rule table:
    """Compute a table."""
    input:
        plan.files("table"),
    output:
        "results/table/{name}.parquet",
    log:
        "results/logs/table/{name}.log",
    benchmark:
        "results/benchmarks/table/{name}.tsv"
    priority: plan.priority("table")
    threads: 1
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes("table"),
    params:
        job=plan.settings("table"),
    shell:
        "{PYTHON:q} -m saga.workflow.steps.table {params.job:q} {log:q} {output:q}"


rule render:
    """Write a table in three formats."""
    input:
        plan.files("render"),
    output:
        multiext("paper_tables/{name}", ".csv", ".tex", ".md"),
    log:
        "results/logs/render/{name}.log",
    benchmark:
        "results/benchmarks/render/{name}.tsv"
    priority: plan.priority("render")
    threads: 1
    resources:
        mem_mb=1000,
        runtime=plan.minutes("render"),
    params:
        job=plan.settings("render"),
    shell:
        "{PYTHON:q} -m saga.workflow.steps.render {params.job:q} {log:q} {output:q}"
