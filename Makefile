# A thin layer over CMake. `make` only builds; the other targets install what they need first.

JOBS ?= $(shell nproc)
PYTHON := build/venv/bin/python
export WEIR_TEST_DATA ?= $(abspath ../shared/data)

.PHONY: all demo test lint format bench clean

# $(call build,FOLDER,CMAKE OPTIONS)
build = cmake -S . -B $1 -G Ninja --log-level=WARNING $2 >/dev/null && cmake --build $1 -j $(JOBS)

all:
	@scripts/setup --check build
	@$(call build,build)

demo:
	@scripts/setup build
	@$(call build,build)
	@build/weir demo traffic

test:
	@scripts/setup build test
	@$(call build,build,-DWEIR_TESTS=ON)
	@$(call build,build/sanitized,-DWEIR_TESTS=ON -DWEIR_SANITIZE=ON)
	ctest --test-dir build -j $(JOBS) --output-on-failure --no-tests=error
	ctest --test-dir build/sanitized -j $(JOBS) --output-on-failure --no-tests=error
	WEIR_BINARY=build/weir $(PYTHON) -m pytest -n $(JOBS)
	WEIR_BINARY=build/sanitized/weir $(PYTHON) -m pytest -n $(JOBS)

lint:
	@scripts/setup build test lint
	@$(call build,build/sanitized,-DWEIR_TESTS=ON -DWEIR_SANITIZE=ON)
	scripts/lint

format:
	@scripts/setup test lint
	scripts/lint --fix

bench:
	@scripts/setup build bench
	@$(call build,build)
	python3 bench/traffic.py $(BENCH_OPTIONS)

clean:
	rm -rf build
