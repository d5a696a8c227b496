# Every target sets up its own environment in .venv. Only Python 3.11 or later is needed.
PYTHON ?= python3
BIN := .venv/bin
# Without cached bytecode, each new process would spend half a second on reading jitney's source.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-aarch64 lint bench fuzz clean

demo: .venv/with-nothing
	$(BIN)/python examples/demo.py

test: lint
	$(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# ONLY="kernels calls" picks some of the benchmarks or fuzzers.
bench: .venv/with-dev .venv/with-bench
	$(BIN)/python -m benchmarks $(ONLY)

fuzz: .venv/with-dev
	$(BIN)/python -m fuzz $(ONLY)

# The tests again, inside an AArch64 Python under qemu. It takes long: ONLY=tests/engine picks a part.
test-aarch64:
	scripts/aarch64-python -m pytest -q $(ONLY)

clean:
	rm -rf .venv build dist

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/with-nothing: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	$(BIN)/python -m compileall -q src
	touch $@
