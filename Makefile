# The front door. CMakeLists.txt has the build and CMakePresets.json its variants.
#
#   make test PRESET=sanitize TESTS='-k report'

PRESET ?= default
BUILD := $(if $(filter default,$(PRESET)),build,build/$(PRESET))
# Debian's Python packages belong to this one, whichever comes first on PATH.
PYTHON ?= /usr/bin/python3
compile = cmake --build $(BUILD) --parallel "$$(nproc)" --target
MAKEFLAGS += --no-print-directory

.PHONY: all unit test clean

all:
	@test -f $(BUILD)/Makefile || cmake --preset $(PRESET)
	@$(compile) perch

unit:
	@grep -qs 'PERCH_TESTS:BOOL=ON' $(BUILD)/CMakeCache.txt && test -f $(BUILD)/Makefile || \
		cmake --preset $(PRESET) -DPERCH_TESTS=ON
	@$(compile) perch unit

test:
	@scripts/install-packages build demo test conda npm
	@$(MAKE) unit
	@PERCH=$(BUILD)/perch $(PYTHON) -m pytest --numprocesses auto $(TESTS)

clean:
	rm -rf build
