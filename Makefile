.PHONY: all
all:
	@test -f build/CMakeCache.txt || cmake --preset default
	@cmake --build build --target perch --parallel "$$(nproc)" -- --no-print-directory
