PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin
EXTRAS := mysql,snowflake,trino,workers

.PHONY: install demo test lint lock schema freeze interface

# Compiled here because where Python may not write bytecode, every command would compile the source again.
install: .venv/installed
	@$(BIN)/python -m compileall -q src assets platform_defs resources sensors

# Without a terminal there is nobody to press Ctrl-C, so the demo plays its story and ends.
demo: install
	$(BIN)/weirkeep demo $$(test -t 0 && test -t 1 || echo --once)

# One worker more than CI has cores, since some tests mostly wait for a server.
test: install
	$(BIN)/pytest -n 3 --dist loadgroup --no-loadscope-reorder

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

schema: install
	$(BIN)/weirkeep playbook schema > docs/playbook.schema.json

freeze: install
	$(BIN)/python -m tests.frozen.make

# It only adds, so a name that has disappeared still fails the tests.
interface: install
	$(BIN)/python -W ignore -m tests.frozen.interface

# Not uv.lock, which records the registry that it was made with.
lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev --output-file requirements.lock pyproject.toml

.venv/installed: pyproject.toml requirements.lock | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python \
		--constraint requirements.lock --editable '.[$(EXTRAS)]' --group dev
	touch $@

$(BIN)/uv:
	@test -n "$(PYTHON)" || { echo "Weirkeep needs Python 3.11 or later. Name it: make PYTHON=/path/to/python"; exit 2; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
