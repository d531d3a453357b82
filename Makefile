PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint

demo: $(VENV)/installed
	$(BIN)/realtime-spd demo

# Many tests start the program, so it is compiled first. They then wait on it, so there are more workers than cores.
test: $(VENV)/installed-dev
	$(BIN)/python -m compileall -q realtime_spd
	$(BIN)/pytest -q -n 4 --dist worksteal

lint: $(VENV)/installed-dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx eslint

node_modules: package.json
	npm install --no-package-lock --no-audit --no-fund
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

# On Linux pynput asks for evdev, which needs a C compiler and is not used under X.
$(VENV)/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e ".[dev]"
	$(BIN)/python -m pip install --quiet --no-deps "pynput>=1.7.7"
	touch $@ $(VENV)/installed
