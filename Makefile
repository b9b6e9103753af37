PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint install

demo: install
	$(BIN)/spherere run --train examples/data/train.tsv --pairs examples/data/test.tsv \
		--output out/demo --tsv out/demo.tsv --workers 2
	@printf '\nSample predictions:\n'; head -n 12 out/demo.tsv
	@printf '\nOpen out/demo/report.html for the rest.\n'

test: install
	$(BIN)/spherere build-gensim
	$(BIN)/python -m compileall -q spherere
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml spherere/cli/horovod.py
	@PYTHON=$(PYTHON) sh deploy/check-prerequisites.sh
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/spherere build-horovod
	touch $@
