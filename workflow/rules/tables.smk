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
    conda:
        "../../envs/environment.yaml"
    threads: 1
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes("table"),
        gpu=plan.gpus("table"),
    params:
        job=plan.settings("table"),
    shell:
        '"$SAGA_PYTHON" -m saga.study.workflow.warm table {params.job:q} {log:q} {output:q}'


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
    conda:
        "../../envs/environment.yaml"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=plan.minutes("render"),
    params:
        job=plan.settings("render"),
    shell:
        '"$SAGA_PYTHON" -m saga.study.workflow.warm render {params.job:q} {log:q} {output:q}'


rule figure:
    """Draw a figure."""
    input:
        plan.files("figure"),
    output:
        multiext("paper_tables/figures/{name}", ".png", ".pdf"),
    log:
        "results/logs/figure/{name}.log",
    benchmark:
        "results/benchmarks/figure/{name}.tsv"
    priority: plan.priority("figure")
    conda:
        "../../envs/environment.yaml"
    threads: 1
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes("figure"),
        gpu=plan.gpus("figure"),
    params:
        job=plan.settings("figure"),
    shell:
        '"$SAGA_PYTHON" -m saga.study.workflow.warm figure {params.job:q} {log:q} {output:q}'


rule report:
    """Put every table and figure on one page."""
    input:
        plan.files("report"),
    output:
        "paper_tables/report.html",
    log:
        "results/logs/report/report.log",
    benchmark:
        "results/benchmarks/report/report.tsv"
    priority: plan.priority("report")
    conda:
        "../../envs/environment.yaml"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=plan.minutes("report"),
    params:
        job=plan.settings("report"),
    shell:
        '"$SAGA_PYTHON" -m saga.study.workflow.warm report {params.job:q} {log:q} {output:q}'
