PYTHON_VERSION := $(strip $(shell cat .python-version))
PYTHON ?= python$(PYTHON_VERSION)
VENV ?= .venv
BIN := $(VENV)/bin
# Appended to an interpreter, this fails unless its version is that of .python-version.
CHECK_VERSION := -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "$(PYTHON_VERSION)")'
KERNEL_TESTS := $(wildcard $(addprefix tests/segmenters/, \
	kernels inference/test_search.py lexical text/test_pretokenizer.py \
	text/test_user_dictionary.py linear/test_losses.py linear/test_model.py))

.PHONY: install demo test lint test-bounds figures FORCE

install: $(VENV)/.installed

demo: install
	$(BIN)/segbench run -m corpus=people_daily corpus.train_fraction=0.2 \
		segmenter=fmm,bmm,bimm,jieba,hmm,dag,crf,fastcrf,fastcrf_jieba,svm

# The first two checks use one core each, so they run in parallel.
test: $(VENV)/.installed-dev
	@$(MAKE) --no-print-directory --jobs 2 lint test-bounds
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# Cached kernels have no bounds checks, so this pass compiles into a cache of its own.
test-bounds: $(VENV)/.installed-dev
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR="$(abspath $(VENV))/numba-boundscheck" \
		$(BIN)/pytest $(KERNEL_TESTS)

figures: $(VENV)/.installed-dev
	$(BIN)/pip install --quiet --editable ".[bench]"
	$(BIN)/python -m benchmarks

# Checked on every run, and rewritten only if the environment is missing or has another version.
$(VENV)/pyvenv.cfg: FORCE
	@$(BIN)/python $(CHECK_VERSION) 2>/dev/null || { \
		$(PYTHON) $(CHECK_VERSION) 2>/dev/null || { \
			echo "Python $(PYTHON_VERSION) is required: run 'uv python install $(PYTHON_VERSION)' or 'pyenv install $(PYTHON_VERSION)', or pass PYTHON=/path/to/python$(PYTHON_VERSION)" >&2; \
			exit 1; }; \
		echo "Creating $(VENV) with Python $(PYTHON_VERSION)"; \
		$(PYTHON) -m venv $$(test -f $@ && echo --clear) $(VENV); }

$(VENV)/.installed: pyproject.toml $(VENV)/pyvenv.cfg
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml $(VENV)/pyvenv.cfg
	$(BIN)/pip install --quiet --no-compile --editable ".[dev]"
	touch $@ $(VENV)/.installed
