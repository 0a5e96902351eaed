PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PRECIOUS: .venv/installed-%
.PHONY: demo test test-lowest lint docs wheel

demo: .venv/installed
	@$(BIN)/python examples/demo/demo.py

test: .venv/installed-test
	$(BIN)/python -m pytest -q -n 2 --dist worksteal

# Each dependency at the lowest version that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	sed -n '/^dependencies/,/^test/p' pyproject.toml | grep -o '[a-z0-9-]*\(\[[a-z]*\]\)*>=[0-9.]*' \
		| sed 's/>=/==/' > .venv-lowest/lowest.txt
	.venv-lowest/bin/python -m pip install --quiet -r .venv-lowest/lowest.txt -e ".[test]"
	.venv-lowest/bin/python -m pytest -q -n 2 --dist worksteal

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
