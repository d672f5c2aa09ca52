# Each target sets up what it needs in .venv, at the versions in requirements.txt.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

SQL := \b(SELECT|INSERT INTO|UPDATE \w+ SET|DELETE FROM|PRAGMA|WHERE)\b|\btx\.(run|run_many|rows?|tuples|column|value|script)\(|\bitems\.select\(

.PHONY: demo test lint bench torch reader pins typescript

demo: .venv/.core
	$(BIN)/wellkept demo

test: .venv/.dev
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict src
	$(BIN)/lint-imports --no-cache
	@! grep -rnE '$(SQL)' src/wellkept --include='*.py' --exclude-dir=storage \
		|| { echo "SQL belongs in storage/, as a named query."; exit 1; }

# DATA is a folder with the data sets that docs/benchmarks.md names.
bench: .venv/.dev
	$(BIN)/python -m benchmarks --data $(or $(DATA),$(error Name the data: make bench DATA=DIR))

# Adds PyTorch, which is large. It trains the reader, and some tests compare embedders with it.
torch: .venv/.dev
	$(PIP) -c requirements.txt -r requirements-torch.txt

# Trains the reader on benchmarks/reader/examples/, for words alone and for each built-in embedder.
reader: torch
	$(BIN)/python -m benchmarks.reader --words
	$(BIN)/python -m benchmarks.reader --foreign
	$(BIN)/python -m benchmarks.reader
	$(BIN)/python -m benchmarks.reader --embedder multilingual

# Writes the TypeScript client's types from the OpenAPI document. Needs npm.
typescript: .venv/.dev
	cd clients/typescript && npm install --silent && ../../$(BIN)/python openapi.py | npm run --silent types

# Needs uv.
pins:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra all --group dev pyproject.toml -o requirements.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "wellkept needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml requirements.txt | $(BIN)/python
	$(PIP) -c requirements.txt -e .
	@touch $@

.venv/.dev: .venv/.core
	$(PIP) -r requirements.txt
	@touch $@
