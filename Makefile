PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: run smoke test lint install

run: install
	$(BIN)/snakemake --cores $(CORES)

smoke: install
	$(BIN)/snakemake --cores $(CORES) --directory runs/smoke --config preset=smoke

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	PATH="$(BIN):$$PATH" snakefmt --check Snakefile workflow # it calls shfmt
	$(BIN)/snakemake --lint --directory runs/lint

install: .venv/.installed

.venv/.installed: envs/requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement envs/requirements.txt --editable .
	touch $@
