PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

# Where the pinned packages have wheels. Elsewhere pip fails late, or tries to compile them.
define CHECK_PLATFORM
import platform, sys
def before(version, least):
    return bool(version) and [int(part) for part in version.split(".")[:2]] < least
if not (3, 11) <= sys.version_info[:2] <= (3, 14):
    sys.exit("Python 3.11 to 3.14 is needed: name one, as in `make PYTHON=python3.13`.")
if platform.system() == "Darwin" and (platform.machine() != "arm64" or before(platform.mac_ver()[0], [14])):
    sys.exit("PyTorch needs macOS 14 or later on Apple silicon, and a Python built for arm64.")
if platform.libc_ver()[0] == "glibc" and before(platform.libc_ver()[1], [2, 31]):
    sys.exit("glibc 2.31 or later is needed, as in Ubuntu 20.04, Debian 11 or RHEL 9. A container will do.")
endef
export CHECK_PLATFORM

.PHONY: demo test lint docs install

demo: $(READY)
	$(BIN)/workbench demo

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 -m "not training"

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/python docs/generate.py

install: $(READY)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c "$$CHECK_PLATFORM"
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
