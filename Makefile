# Every target sets up what it needs, in $(VENV).
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)

NATIVE_SOURCES := $(shell find csrc tests -name '*.h' -o -name '*.c' -o -name '*.cpp' -o -name '*.cu' -o -name '*.cuh')
PYTHON ?= python3
INSTALL := -m pip install --editable '.[dev,report,serve]'
REBUILD := setup.py --quiet build_ext --inplace --build-temp $(VENV)/build
SANITIZED := $(abspath $(VENV))/sanitized

PASSAGE := The Kelvik lighthouse opened in 1874. The lighthouse was designed by the Marholm Harbour Trust. \
	Visitors climb 112 steps to the top of the lighthouse.

.PHONY: setup demo lint test sanitize test-all clean
.NOTPARALLEL:

setup: $(VENV)/.built

demo: setup
	$(VENV)/bin/gluonqa ask "Who designed the lighthouse?" --context "$(PASSAGE)"
	$(VENV)/bin/gluonqa train rnet --demo --out runs/demo --overwrite
	$(VENV)/bin/gluonqa ask "Who designed the lighthouse?" --model runs/demo/model --context "$(PASSAGE)"

lint: setup
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports
	@$(VENV)/bin/clang-format --dry-run --Werror $(NATIVE_SOURCES)

test: lint
	$(VENV)/bin/pytest

# The kernels' and the operators' tests under AddressSanitizer and UBSan, in each instruction set.
sanitize: setup
	CXXFLAGS='-g1 -fsanitize=address,undefined -fno-sanitize-recover=all' \
		CMAKE_ARGS='-DGLUONQA_CUDA=OFF -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O1' \
		$(VENV)/bin/python setup.py --quiet build --build-lib $(SANITIZED) --build-temp $(SANITIZED)/build
	for simd in $$($(VENV)/bin/python -c 'from gluonqa.kernels import native; print(*native.BUILDS)'); do \
		case $$simd in *16) tests=tests/ops/rounded_products.py;; *) tests='tests/kernels tests/ops';; esac; \
		GLUONQA_SIMD=$$simd GLUONQA_TEST_BACKENDS=numpy ASAN_OPTIONS=detect_leaks=0 \
		LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) libstdc++.so.6" \
		$(VENV)/bin/pytest -q --capture=sys -o pythonpath='$(SANITIZED) .' \
			-k 'not test_builds and not test_shim' $$tests || exit; \
	done

test-all: test sanitize
	$(VENV)/bin/pytest -m slow

clean:
	rm -rf $(VENV) build gluonqa.egg-info gluonqa/_vendor
	find gluonqa -name '*.so' -delete

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

# A change to the native code alone takes an incremental build, and no install.
$(VENV)/.built: $(VENV)/pyvenv.cfg pyproject.toml setup.py CMakeLists.txt $(shell find csrc)
	$(VENV)/bin/python $(if $(filter-out csrc% CMakeLists.txt,$?),$(INSTALL),$(REBUILD))
	touch $@
