# Every target sets up what it needs in .venv. The only prerequisite is Python 3.11 or newer.

BIN := .venv/bin
SUITABLE := import sys, ensurepip; sys.exit(sys.version_info < (3, 11))
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c '$(SUITABLE)' 2>/dev/null && echo $$python && break; done)
LOCK := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 \
	--no-header --no-annotate

.PHONY: demo test lint kernels speed results dashboard lock

# Options go in ARGS, as in `make demo ARGS="--port 8080"`.
demo: .venv/runtime.installed
	$(BIN)/paretostream demo $(ARGS)

test: .venv/test.installed kernels
	$(BIN)/pytest -n 2 $(ARGS)

lint: .venv/test.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Compiled once here, so that the test workers do not each compile them against a deadline.
kernels: .venv/runtime.installed
	$(BIN)/python -c 'from paretostream.sbb.learner import compile_kernels; compile_kernels()'

speed: .venv/benchmark.installed kernels
	$(BIN)/python -m benchmarks.speed $(ARGS)

results: .venv/benchmark.installed
	$(BIN)/python -m benchmarks.learner $(ARGS)

dashboard: .venv/test.installed
	$(BIN)/python -m deploy.dashboard

# Pins what pyproject.toml asks for. `make lock ARGS=--upgrade` also moves the existing pins.
lock: .venv/test.installed
	$(LOCK) $(ARGS) --all-extras --group benchmark -o requirements/benchmark.txt
	$(LOCK) -c requirements/benchmark.txt --all-extras --group test -o requirements/test.txt
	$(LOCK) -c requirements/benchmark.txt -o requirements/runtime.txt

.venv/%.installed: requirements/%.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --requirement $< --editable .
	touch $@

$(BIN)/pip:
	$(or $(PYTHON),$(error Python 3.11 or newer, with its venv module, is not on PATH)) -m venv .venv
