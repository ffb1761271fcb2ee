# Every target installs what it needs into .venv.
# .python-version is 3.14 because h5py, which the h5ad extra needs, has no build for 3.15.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo serve test test-pyarrow lint docs wheel bench bench-full

demo: .venv/has-package
	$(BIN)/tumortype demo --overwrite

serve: .venv/has-package
	$(BIN)/tumortype serve

# Many tests start tumortype in a new process, which PYTHONDONTWRITEBYTECODE would make compile every module again.
PYTEST := env -u PYTHONDONTWRITEBYTECODE OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup

test: .venv/has-test
	$(PYTEST)

# pandas changes its string type if it can import pyarrow, so that is installed beside the environment, not into it.
test-pyarrow: .venv/has-test
	$(BIN)/python -m pip install --quiet --upgrade --target .venv/pyarrow pyarrow
	PYTHONPATH=$(CURDIR)/.venv/pyarrow $(PYTEST) $(TESTS)

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-docs
	$(BIN)/mkdocs build --strict

wheel:
	bash .ci/check-install $(PYTHON)

# The figures of docs/validation/speed.md. BASELINE=DIR also times the checkout in that directory.
bench: .venv/has-bench
	$(BIN)/python -m benchmarks.latency $(if $(BASELINE),--baseline $(BASELINE))
	$(BIN)/python -m benchmarks.speed.scale
	$(BIN)/python -m benchmarks.speed headline small tall --only "on genes"
	$(BIN)/python -m benchmarks.speed study --only "^(PLS . QDA|PCA . LDA|hybrid), |^perm|on genes"
	$(BIN)/python -m benchmarks.reading --samples 200 --files 30 --runs 3

# Hours.
bench-full: .venv/has-bench
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.reading
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/python -m benchmarks.calibration power --sets 80

.venv/has-package: pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/has-%: .venv/has-package
	$(BIN)/python -m pip install --quiet --editable ".[h5ad,cluster]" --group $*
	touch $@
