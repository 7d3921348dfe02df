# Needs only Python 3.11 or later, Git and make. Everything is installed inside this folder.
PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin

.PHONY: run test quick histories lint install model agents wheel

run: ONLY := --no-dev --inexact
run: install
	@exec $(BIN)/dreamdesk up --demo $(if $(PORT),--port $(PORT))

test: install model
	$(BIN)/pytest --numprocesses auto

quick: install model
	$(BIN)/pytest --numprocesses auto -m 'not browser and not process and not histories'

# `make test` plays the same few histories each time. This plays many, from a seed that it prints.
SEED ?= $(shell date +%s)
HISTORIES ?= 200
histories: install
	HISTORY_SEED=$(SEED) HISTORIES=$(HISTORIES) $(BIN)/pytest -m histories

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

# Tests reach no network, so the embedding model is fetched first. Without it, those that need it are skipped.
model: install
	@test -f .tools/model/onnx/model_quantized.onnx || HF_HUB_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_IMPLICIT_TOKEN=1 \
		$(BIN)/hf download --quiet Xenova/all-MiniLM-L6-v2 tokenizer.json onnx/model_quantized.onnx \
		--revision 751bff37182d3f1213fa05d7196b954e230abad9 --local-dir .tools/model || true

# The real Claude Code and Codex, for one test that runs them with no network. Without them, it is skipped.
agents: $(UV)  # first, since installing uv clears .tools
	npm install --prefix .tools/agents --save-exact --no-package-lock --ignore-scripts --no-audit --no-fund \
		@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4

wheel: $(UV)
	$(UV) build --wheel

install: $(UV)
	@$(UV) sync --frozen $(ONLY) --python .tools/bin/python
	@$(BIN)/python -m compileall -q memoryapp reviewapp workers

# Some systems ship Python without pip's bootstrap, so the ways to get uv are tried in turn.
$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Dreamdesk needs Python 3.11 or later. Name one with PYTHON=...")'
	@echo "Installing uv into .tools" >&2
	@$(PYTHON) -m venv --clear --without-pip .tools
	@if .tools/bin/python -m ensurepip >/dev/null 2>&1; then .tools/bin/python -m pip install --quiet uv; \
	elif command -v uv >/dev/null; then ln -s "$$(command -v uv)" $@; \
	elif $(PYTHON) -m pip --version >/dev/null 2>&1; then $(PYTHON) -m pip --python .tools/bin/python install --quiet uv; \
	else echo "This Python has no pip. On Debian or Ubuntu: apt install python3-venv" >&2; exit 1; fi
