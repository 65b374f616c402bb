# From a panel to scores and lifetime sums; {name} is a run of workflow/experiments.yaml.
# A job reruns when its inputs, its part of the config or the code that it imports change.
# Jobs run in Snakemake's own environment; `conda:` only records how to build it.


rule data:
    """Simulate a panel."""
    input:
        plan.files("data"),
    output:
        directory("results/data/{name}"),
    log:
        "results/logs/data/{name}.log",
    benchmark:
        "results/benchmarks/data/{name}.tsv"
    priority: plan.priority("data")
    conda:
        "../../envs/environment.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=plan.minutes("data"),
    params:
        job=plan.settings("data"),
    shell:
        '"$SAGA_PYTHON" -m saga.study.workflow.warm data {params.job:q} {log:q} {output:q}'


rule fit:
    """Fit a forecaster on the training people."""
    input:
        plan.files("fit"),
    output:
        directory("results/fit/{name}"),
    log:
        "results/logs/fit/{name}.log",
    benchmark:
        "results/benchmarks/fit/{name}.tsv"
    priority: plan.priority("fit")
    conda:
        "../../envs/environment.yaml"
    threads: plan.fit_processes
    resources:
        mem_mb=plan.fit_memory_mb,
        runtime=plan.minutes("fit"),
        gpu=plan.gpus("fit"),
        nodes=1,  # torchrun starts every process on the node that it runs on
    params:
        job=plan.settings("fit"),
        measured=plan.measured,
    shell:
        # The launcher follows the resource, since a change to a param would refit the model.
        """
        launcher=""
        if [ {resources.gpu} -gt 1 ]; then
            launcher="-m torch.distributed.run --standalone --nproc-per-node {resources.gpu}"
        fi
        if [ {params.measured} = True ]; then
            unset SAGA_WARM_SOCKET # the compute table reports these jobs' own memory
        fi
        export OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
        "$SAGA_PYTHON" $launcher -m saga.study.workflow.warm fit {params.job:q} {log:q} {output:q}
        """


rule imputer:
    """Fit the imputer of unseen years, which all models on the same people share."""
    input:
        plan.files("imputer"),
    output:
        directory("results/imputer/{name}"),
    log:
        "results/logs/imputer/{name}.log",
    benchmark:
        "results/benchmarks/imputer/{name}.tsv"
    priority: plan.priority("imputer")
    conda:
        "../../envs/environment.yaml"
    threads: 1
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes("imputer"),
        gpu=plan.gpus("imputer"),
    params:
        job=plan.settings("imputer"),
    shell:
        '"$SAGA_PYTHON" -m saga.study.workflow.warm imputer {params.job:q} {log:q} {output:q}'


rule calibrate:
    """Find conformal thresholds on the calibration people."""
    input:
        plan.files("calibrate"),
    output:
        "results/calibrate/{name}.json",
    log:
        "results/logs/calibrate/{name}.log",
    benchmark:
        "results/benchmarks/calibrate/{name}.tsv"
    priority: plan.priority("calibrate")
    conda:
        "../../envs/environment.yaml"
    threads: 1
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes("calibrate"),
        gpu=plan.gpus("calibrate"),
    params:
        job=plan.settings("calibrate"),
    shell:
        '"$SAGA_PYTHON" -m saga.study.workflow.warm calibrate {params.job:q} {log:q} {output:q}'


rule score:
    """Score each test person at each horizon."""
    input:
        plan.files("score"),
    output:
        "results/score/{name}.parquet",
    log:
        "results/logs/score/{name}.log",
    benchmark:
        "results/benchmarks/score/{name}.tsv"
    priority: plan.priority("score")
    conda:
        "../../envs/environment.yaml"
    threads: 1
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes("score"),
        gpu=plan.gpus("score"),
    params:
        job=plan.settings("score"),
    shell:
        '"$SAGA_PYTHON" -m saga.study.workflow.warm score {params.job:q} {log:q} {output:q}'


rule lifetime:
    """Draw lifetime earnings for each test person."""
    input:
        plan.files("lifetime"),
    output:
        "results/lifetime/{name}.npz",
    log:
        "results/logs/lifetime/{name}.log",
    benchmark:
        "results/benchmarks/lifetime/{name}.tsv"
    priority: plan.priority("lifetime")
    conda:
        "../../envs/environment.yaml"
    threads: 1
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes("lifetime"),
        gpu=plan.gpus("lifetime"),
    params:
        job=plan.settings("lifetime"),
    shell:
        '"$SAGA_PYTHON" -m saga.study.workflow.warm lifetime {params.job:q} {log:q} {output:q}'


rule release:
    """Bundle a model, its calibration tables and a mirror panel."""
    input:
        plan.files("release"),
    output:
        directory("results/release"),
    log:
        "results/logs/release/release.log",
    benchmark:
        "results/benchmarks/release/release.tsv"
    priority: plan.priority("release")
    conda:
        "../../envs/environment.yaml"
    threads: 1
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes("release"),
        gpu=plan.gpus("release"),
    params:
        job=plan.settings("release"),
    shell:
        '"$SAGA_PYTHON" -m saga.study.workflow.warm release {params.job:q} {log:q} {output:q}'
