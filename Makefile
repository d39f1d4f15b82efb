PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo picture test lint benchmark

demo: .venv/installed
	$(BIN)/lfsr upscale examples/cards -s 4 -o out/cards --overwrite
	$(BIN)/lfsr refocus out/cards --at 140,100 -o out/photo.png --overwrite
	$(BIN)/lfsr preview out/cards --against examples/cards -o out/before-after.png --overwrite
	$(BIN)/lfsr preview out/cards --against examples/cards -o out/cards.html --overwrite
	@echo "The views are in out/cards. Open out/photo.png, out/cards.html or out/before-after.png."

# The README's picture, from the weights that ship.
picture: demo
	cp out/before-after.png docs/before-after.png

test: .venv/installed
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

benchmark: .venv/installed
	$(BIN)/python benchmarks/run.py $(SCENE)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
