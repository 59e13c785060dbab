PYTHON ?= python3
VENV ?= .venv
REVIEWS ?= reviews
WORDNET ?= /usr/share/wordnet
BIN := $(VENV)/bin
# Packages are installed uncompiled, and the few modules in use are compiled once, on import.
INSTALL ?= $(BIN)/pip install --no-compile
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint model

demo: $(VENV)/.base
	$(BIN)/aspectra analyze examples/shop.csv --by channel --explain --report report.html

test: $(VENV)/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Retrains both bundled models in place. REVIEWS is a folder of unlabelled reviews, and the feedback
# corpora lie beside ASPECTRA_DATA. A stage that is in build/ already is not run again.
model: build/default build/fast
	rm -r src/aspectra/bundled
	cp -r build/default src/aspectra/bundled
	cp -r build/fast src/aspectra/bundled/fast

FEEDBACK = $(BIN)/aspectra train --graph build/feedback-graph --keep-checkpoint
build/fast: | build/default
	$(FEEDBACK) --recipe fast -o $@

build/default: | build/bundled build/feedback-graph build/sentences
	$(FEEDBACK) --recipe default -o $@

build/sentences: | $(VENV)/.dev
	mkdir -p build && ln -sfn $(abspath $(REVIEWS)) build/reviews
	$(BIN)/python scripts/restore_labels.py $(REVIEWS) $@

NAMED = $(addprefix feedback-,airlines apps banks beauty clothing electronics healthcare hotels \
	insurers made-up products restaurants saas shoes shops telecoms workplaces) \
	semeval-2014-laptops semeval-2014-restaurants mams-terms memd-laptops memd-restaurants \
	memd-hotels oats-hotels oats-groceries phone-asqp \
	$(addprefix dmaste-,beauty electronics fashion home)
build/feedback-graph: | $(VENV)/.dev
	$(BIN)/aspectra graph build $(NAMED) -o $@ --threads 1

TRAIN = $(BIN)/aspectra train --graph build/wordnet \
	$(addprefix --reviews ,$(wildcard $(REVIEWS)/*.jsonl.gz))
build/bundled: | build/bundled-start
	$(TRAIN) --recipe bundled -o $@

build/bundled-start: | $(VENV)/.dev build/wordnet
	$(TRAIN) --recipe bundled-start -o $@

build/wordnet: | $(VENV)/.dev
	$(BIN)/aspectra graph build $(WORDNET) -o $@ --threads 1

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Aspectra needs Python 3.11 or newer. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml constraints-dev.txt | $(BIN)/pip
	$(INSTALL) --quiet --constraint constraints-dev.txt --editable ".[dev]"
	touch $@ $(VENV)/.base
