PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
RELEASES := --llvm 19.1.7 --llvm 20.1.8 --llvm 21.1.8

.PHONY: demo test lint bench clean

demo: .venv/installed
	$(BIN)/mlirbugs run examples $(RELEASES) --reduce
	$(BIN)/mlirbugs list --quiet --sort size
	$(BIN)/mlirbugs show 4

test: .tools/ready
	$(BIN)/pytest

# mypy finds the top-level folders as `mlirbugs.*` through a link to the root.
lint: .venv/installed-test .tools/biome
	.tools/biome/bin/biome check --error-on-warnings
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .tools/mypy && ln -sfn ../.. .tools/mypy/mlirbugs
	MYPYPATH=.tools/mypy $(BIN)/mypy
	cd .tools/mypy && ../../$(BIN)/lint-imports --no-cache --no-logo ../../pyproject.toml

bench: .tools/ready
	for name in parsing scraping validating loading browsing commands; do $(BIN)/python benchmarks/$$name.py || exit; done

clean:
	rm -rf .venv .tools build *.egg-info

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

.venv/installed-test: .venv/installed
	$(PIP) --editable '.[test]'
	touch $@

.tools/biome: | .venv/installed
	$(BIN)/python tests/support/prepare.py linter

.tools/ready: .venv/installed-test tests/support/prepare.py
	$(BIN)/python tests/support/prepare.py
	touch $@
