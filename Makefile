VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
CORES ?= all
BIN := .venv/bin
NO_PYTHON = '$(PYTHON)' is not Python $(VERSION); install that, or name it with PYTHON=PATH
version_of = $(shell $(1) -c 'import sys; print(*sys.version_info[:2], sep=".")' 2>/dev/null)

.PHONY: run smoke test lint install

run: install
	$(BIN)/snakemake --cores $(CORES)
	$(BIN)/python -m saga.study.readme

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

# Under PYTHONDONTWRITEBYTECODE, every job would otherwise compile the package anew.
install: .venv/.installed
	$(BIN)/python -m compileall -q src

.venv/.installed: envs/requirements.txt pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m ensurepip >/dev/null
	$(BIN)/python -m pip install --quiet --requirement envs/requirements.txt --editable .
	touch $@

# An environment of another Python, or of one that is gone, is replaced.
ifneq ($(call version_of,$(BIN)/python),$(VERSION))
.PHONY: .venv/pyvenv.cfg
endif
.venv/pyvenv.cfg:
	$(if $(filter $(VERSION),$(call version_of,$(PYTHON))),,$(error $(NO_PYTHON)))
	rm -rf .venv
	$(PYTHON) -m venv .venv
