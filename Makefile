# A thin layer over CMake. `make` only builds; the other targets install what they need first.

JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
# What `install` and `package` take; build/tuned/weir is the other.
BINARY ?= build/weir
SOAK_SEEDS ?= 2000-21999
PYTHON := build/venv/bin/python
export WEIR_TEST_DATA ?= $(abspath ../shared/data)

.PHONY: all build/weir tuned install package demo test test-cluster test-threads soak fuzz lint format bench clean

# $(call build,FOLDER,CMAKE OPTIONS)
build = cmake -S . -B $1 -G Ninja --log-level=WARNING $2 >/dev/null && cmake --build $1 -j $(JOBS)
FUZZ_BUILD := -DCMAKE_C_COMPILER=clang -DWEIR_SANITIZE=ON -DWEIR_FUZZ=ON

all:
	@scripts/setup --check build
	@$(call build,build)

build/weir:
	@scripts/setup build
	@$(call build,build) --target weir

install: $(BINARY)
	@scripts/install $(BINARY) "$(DESTDIR)$(PREFIX)"

package: $(BINARY)
	@scripts/setup package
	@scripts/package $(BINARY) build

tuned: build/tuned/weir

# Built twice: the second time with a profile of what the first did.
build/tuned/weir: CMakeLists.txt $(wildcard cmake/* src/*/* api/* console/* examples/*/* bench/training.*)
	@scripts/setup build tuned
	@rm -rf build/tuning
	@$(call build,build/tuning,-DWEIR_PROFILE=generate)
	WEIR_BINARY=build/tuning/weir python3 bench/training.py
	@$(call build,build/tuning,-DWEIR_PROFILE=use)
	install -D build/tuning/weir $@

demo: build/weir
	@build/weir demo traffic

test:
	@scripts/setup build package test fuzz
	@$(call build,build,-DWEIR_TESTS=ON) --target weir
	@$(call build,build/sanitized,-DWEIR_TESTS=ON -DWEIR_SANITIZE=ON)
	ctest --test-dir build/sanitized -j $(JOBS) --output-on-failure --no-tests=error
	WEIR_BINARY=build/weir $(PYTHON) -m pytest -n $(JOBS) -m bulk
	WEIR_BINARY=build/sanitized/weir $(PYTHON) -m pytest -n $(JOBS) -m 'not bulk and not kafka'
	@$(call build,build/fuzz,$(FUZZ_BUILD))
	python3 scripts/fuzz.py --runs 10000

test-cluster:
	@scripts/setup build test kafka
	@$(call build,build/sanitized,-DWEIR_TESTS=ON -DWEIR_SANITIZE=ON) --target weir
	WEIR_BINARY=build/sanitized/weir $(PYTHON) -m pytest -n $(JOBS) -m kafka

test-threads:
	@scripts/setup build test kafka
	@$(call build,build/threads,-DWEIR_TESTS=ON -DWEIR_SANITIZE_THREADS=ON) --target weir
	WEIR_BINARY=build/threads/weir $(PYTHON) -m pytest -n $(JOBS) -m threads

soak:
	@scripts/setup build test
	@$(call build,build) --target weir
	@$(call build,build/sanitized,-DWEIR_TESTS=ON -DWEIR_SANITIZE=ON) --target test_simulation
	python3 bench/soak.py
	WEIR_SEEDS=$(SOAK_SEEDS) build/sanitized/test_simulation

fuzz:
	@scripts/setup build fuzz
	@$(call build,build/fuzz,$(FUZZ_BUILD))
	python3 scripts/fuzz.py $(FUZZ_OPTIONS)

lint:
	@scripts/setup build test lint
	@$(call build,build/sanitized,-DWEIR_TESTS=ON -DWEIR_SANITIZE=ON)
	scripts/lint

format:
	@scripts/setup test lint
	scripts/lint --fix

IS_QUICK := $(filter --quick,$(BENCH_OPTIONS))

bench: $(if $(IS_QUICK),,tuned)
	@scripts/setup build bench kafka $(if $(IS_QUICK),,test)
	@$(call build,build)
	WEIR_BINARY=build/$(if $(IS_QUICK),,tuned/)weir $(if $(IS_QUICK),python3,$(PYTHON)) bench/run.py $(BENCH_OPTIONS)

clean:
	rm -rf build
