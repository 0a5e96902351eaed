PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PRECIOUS: .venv/installed-%
.PHONY: demo test lint docs wheel

demo: .venv/installed
	@$(BIN)/python examples/demo/demo.py

test: .venv/installed-test
	$(BIN)/python -m pytest -q -n 2 --dist worksteal

lint: .venv/installed-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

docs: .venv/installed-docs
	$(BIN)/mkdocs build --strict --quiet

wheel: .venv/installed
	.ci/check-install

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) -e .
	@touch $@

# One extra of pyproject.toml: test, docs or bench.
.venv/installed-%: .venv/installed
	$(INSTALL) -e ".[$*]"
	@touch $@
