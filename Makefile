# Every target sets up what it needs in .venv. Python 3.11 or later and Rust must be installed.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
SOURCES := Cargo.lock $(shell find rust -name '*.rs' -o -name Cargo.toml)
export VIRTUAL_ENV := $(CURDIR)/.venv
export PYO3_PYTHON := $(BIN)/python

.PHONY: demo test oldest lint docs packages bench

demo: .venv/built
	$(BIN)/uv pip install --quiet pandas
	$(BIN)/python examples/demo.py

test: lint docs oldest
	$(BIN)/python -m mypy.stubtest fewer._core
	cargo test --release --quiet -p fewer
	$(BIN)/pytest -q

# The tests that lean on scikit-learn, with its oldest supported version in front of the newest.
oldest: .venv/dev .venv/built
	$(BIN)/uv pip install --quiet --compile-bytecode --no-deps --target .venv/oldest 'scikit-learn==1.6.0'
	PYTHONPATH=.venv/oldest $(BIN)/pytest -q $(addprefix tests/test_,sklearn.py input.py evaluation.py searches.py native_models.py elimination.py)

# The manual as a site, in site/.
docs: .venv/dev .venv/built
	$(BIN)/mkdocs build --quiet

# Builds each kind of package and tries it in a clean environment. It compiles three times.
packages: .venv/base
	PATH="$(BIN):$$PATH" .ci/packages

lint: .venv/dev
	cargo fmt --check
	cargo clippy --quiet --workspace --all-targets -- -D warnings
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy

# `make bench NAME=rankers` runs benches/rankers.py.
NAME ?= core
bench: .venv/built
	$(BIN)/uv pip install --quiet --group bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python benches/$(NAME).py

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode maturin -r pyproject.toml
	touch $@

.venv/dev: .venv/base
	$(BIN)/uv pip install --quiet --compile-bytecode --group dev
	touch $@

.venv/built: .venv/base $(SOURCES)
	PATH="$(BIN):$$PATH" maturin develop --release --uv --quiet
	touch $@
