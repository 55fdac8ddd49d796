# Every target sets up what it needs in .venv. Python 3.11 or later and Rust must be installed.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
SOURCES := Cargo.lock $(shell find rust -name '*.rs' -o -name Cargo.toml)
export VIRTUAL_ENV := $(CURDIR)/.venv
export PYO3_PYTHON := $(BIN)/python

.PHONY: demo test oldest newest lint docs packages bench

demo: .venv/built
	$(BIN)/uv pip install --quiet pandas
	$(BIN)/python examples/demo.py

test: lint docs
	$(BIN)/python -m mypy.stubtest fewer._core
	cargo test --release --quiet -p fewer
	$(BIN)/pytest -q

# The Python tests on the lowest version of each package that pyproject.toml allows.
oldest: .venv/built
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/oldest
	$(call test_in,.venv/oldest,--resolution lowest-direct)

# The same on the newest Python and packages. It needs micromamba.
newest: .venv/built
	rm -rf .venv/newest
	micromamba create --quiet --yes --prefix $(CURDIR)/.venv/newest --channel conda-forge python
	$(call test_in,.venv/newest)

# These tests are slow, and owe nothing to the versions of Python packages.
CRATE_ONLY := $(addprefix --ignore tests/test_,citizenship.py null.py power.py)
define test_in
$(BIN)/uv pip install --quiet --compile-bytecode --python $(1)/bin/python $(2) -r pyproject.toml --group test
PYTHONPATH=$(CURDIR)/python $(1)/bin/python -m pytest -q -p no:cacheprovider $(CRATE_ONLY)
endef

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
