# Each target creates .venv and installs the package first. PYTHON chooses the interpreter.
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
BIN := .venv/bin
# With CUDA_HOME set, fairseq's build would compile CUDA extensions that nothing here uses, and often fail.
INSTALL := env -u CUDA_HOME $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
PARALLEL_TESTS := OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile
SOURCES := $(shell find fairseq_qe startup -name __pycache__ -prune -o -type f -print)

.PHONY: install demo test test-slow test-builtin test-cuda gpu-report lint
install: .venv/.package

demo: .venv/.package
	$(BIN)/fairseq-qe demo --report demo-report.html

test: .venv/.dev
	$(PARALLEL_TESTS) -m 'not slow and not builtin'

test-slow: .venv/.dev
	$(PARALLEL_TESTS) -m 'slow and not builtin'

test-builtin: .venv/.dev
	$(BIN)/python -m pytest -m builtin -rs

test-cuda: .venv/.dev
	$(BIN)/python -m pytest -m cuda -rs

gpu-report: .venv/.dev
	$(BIN)/python -m benchmarks.gpu_report runs/gpu-report --out docs/gpu-report.md

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# pip compiles fairseq. With torch installed first, that needs no second download of it.
.venv/.dependencies: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --upgrade pip setuptools wheel cython numpy torch
	$(INSTALL) --no-build-isolation .
	touch $@

# Not an editable install: "--user-dir fairseq_qe" finds the package only beside fairseq.
.venv/.package: .venv/.dependencies $(SOURCES)
	rm -rf build
	$(INSTALL) --no-build-isolation --no-deps --force-reinstall .
	touch $@

.venv/.dev: .venv/.dependencies | .venv/.package
	$(INSTALL) --no-build-isolation '.[dev]'
	touch $@
