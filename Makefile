PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test unit lit lint bench setup clean

demo: $(READY)
	$(BIN)/pyopt -passes=sort-commutative examples/demo.ll

test: unit lit

unit: setup
	$(BIN)/pytest -q -n auto

lit: setup
	$(BIN)/lit -sv --show-unsupported tests/lit

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python .ci/check_layers.py

bench: setup
	$(BIN)/python benchmarks/compare.py
	$(BIN)/python benchmarks/growth.py
	$(BIN)/python benchmarks/gradients.py
	$(BIN)/python benchmarks/proving.py

# Start-up is most of a lit test, so edited files are compiled first.
setup: $(READY)
	$(BIN)/python -m compileall -q pyopt

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

clean:
	rm -rf .venv build dist *.egg-info
