"""Whole and true stacks, for an ordinary user with no flags, however the program was built."""

import platform
import struct

import pytest
from harness import PROGRAMS, machine_lacks, need_tool, perch, program, run
from truth import START, assert_true, folded, quality, record, weight

NO_CFI = "-g0 -fno-asynchronous-unwind-tables -fno-unwind-tables"
SPLIT = START + "split;(sixty|thirty|ten);"
THREAD = r"(__)?clone3?;start(_thread)?;worker;burn_to_end;"
IN_HANDLER = "raise_with;g?(raise|signal);.*;handler;burn_to_end;"


@pytest.mark.parametrize(
    "build",
    [
        *(f"{cc} {level}" for cc in ("gcc", "clang") for level in ("-O0", "-O1", "-O2", "-O3")),
        "gcc -flto",
        "clang -flto -fuse-ld=lld",
        "gcc -no-pie",
        "gcc -static",
        "gcc -static-pie",
        "musl-gcc",
        "musl-gcc -static",
        "gcc -fuse-ld=gold",
        "gcc -fuse-ld=lld",
        "gcc -fuse-ld=mold",
        "gcc -Wl,--no-eh-frame-hdr",
        "gcc -fno-asynchronous-unwind-tables -fno-unwind-tables",
        f"gcc {NO_CFI} -fno-omit-frame-pointer",
        f"clang {NO_CFI} -fno-omit-frame-pointer",
        f"gcc {NO_CFI}",
    ],
)
def test_builds(build):
    compiler, *flags = build.split()
    for linker in {"lld", "mold"} & {flag.removeprefix("-fuse-ld=") for flag in flags}:
        need_tool(f"ld.{linker}")
    if build == f"gcc {NO_CFI}" and platform.machine() != "x86_64":
        machine_lacks("x86-64, whose prologues perch can read")
    record(program("stacks.c", *flags, compiler=compiler), "split", 0.15)
    # musl's way to main() is a chain of jumps and unnamed functions.
    callers = SPLIT.replace(START, "(.*;)?main;") if compiler == "musl-gcc" else SPLIT
    assert_true(folded(), "burn", callers)


@pytest.mark.parametrize("without_sections", [False, True])
def test_stripped(without_sections):
    original = program()
    run(need_tool("strip"), original, "-o", "stacks")
    if without_sections:
        with open("stacks", "r+b") as file:
            file.seek(40)
            file.write(struct.pack("Q", 0))
            file.seek(60)
            file.write(struct.pack("HH", 0, 0))
    assert "stacks is stripped" in record("./stacks", "split", 0.15).stderr
    unnamed = r"stacks\+0x[0-9a-f]+"
    assert_true(folded(), f"({unnamed};){{3}}{unnamed}", f"{unnamed};__libc_start_main;[^;]*;")
    # The original, which has the same build id, tells whether the addresses were right.
    assert_true(folded("--symfs", original.parent), "burn", "(.*;)?main;split;(sixty|thirty|ten);")


@pytest.mark.parametrize(
    "mode, leaf, callers",
    [
        ("inline", "burn", START + "inlined;outer_inline;inner_inline;burn_to_end;"),
        ("libc", "burn", START + "through_libc;(.*sort.*;)compare;"),
        ("vdso", "[^;]*clock_gettime", START + "in_vdso;running;now;"),
        ("signal", "burn", START + "in_signal;" + IN_HANDLER),
        ("deep", "burn", START + "deep;(recurse;){1001}"),
        ("threads", "burn", THREAD),
        ("leader", "burn", THREAD),
        ("churn", "burn", START + "churn;"),
    ],
)
def test_places(mode, leaf, callers):
    record(program(), mode, 0.15)
    assert_true(folded(), leaf, callers)


@pytest.mark.parametrize(
    "mode, callers",
    [("signal", "(.*;)?main;in_signal;" + IN_HANDLER), ("threads", THREAD)],
)
def test_musl_has_no_cfi_of_its_own(mode, callers):
    if platform.machine() != "x86_64":
        machine_lacks("x86-64, whose prologues perch can read")
    record(program("stacks.c", "-static", compiler="musl-gcc"), mode, 0.15)
    assert_true(folded(), "burn", callers)


def test_a_coroutine_is_whole_at_its_entry():
    record(program("places.c"), "coroutine")
    assert_true(folded(), "burn", "([^;]*;)?entry;repeat;")
    assert quality()["complete_share"] > 0.95


def test_a_call_that_never_returns():
    record(program("places.c"), "noreturn")
    assert_true(folded(), "burn", START + "ends_in_call;never_returns;repeat;")


@pytest.mark.parametrize("flags", ["", "-O0", f"{NO_CFI} -fno-omit-frame-pointer"])
def test_prologues_epilogues_and_stubs(flags):
    record(program("places.c", "-fno-builtin", *flags.split()), "edges", flags=["-F", 4000])
    stacks = folded()
    assert_true(stacks, "tiny", START + "edges;repeat;many_calls;")
    assert_true(stacks, "[^;]*strlen[^;]*", START + "edges;repeat;many_calls;tiny;", share=0.95)


def test_the_dynamic_loader():
    record("sh", "-c", "for i in $(seq 150); do /bin/true; done", flags=["-F", 4000])
    assert folded("--dsos", "ld-linux-x86-64.so.2,ld-linux-aarch64.so.1")
    assert quality()["complete_share"] > 0.9


# A tail takes some 40 ms of reading, which a loaded machine may not give perch in time. What it
# then cuts is no fault, so these try again; a wrong frame fails at once.
def record_until_joined(*command, leaf, callers, flags=()):
    for _ in range(5):
        record(*command, flags=flags)
        stacks = folded()
        assert weight(stacks, f"main;.*{leaf}") == weight(stacks, f"^{callers}{leaf}"), stacks
        if weight(stacks, f"^{callers}{leaf}") >= 0.99 * weight(stacks, leaf) > 0:
            return
    pytest.fail(str(stacks))


@pytest.mark.parametrize(
    "mode, callers, flags",
    [
        ("big", START + "big_frame;burn_to_end;", []),
        ("altstack", START + "on_altstack;" + IN_HANDLER, []),
        ("deep", START + "deep;(recurse;){1001}", ["--call-graph", "dwarf,8192"]),
    ],
)
def test_stacks_longer_than_the_copy(mode, callers, flags):
    record_until_joined(program(), mode, 0.5, leaf="burn", callers=callers, flags=flags)
    assert quality()["joined_share"] > 0.5


def test_callers_that_change_fast_are_right_or_cut():
    record(program(), "huge", 0.5)
    stacks = folded()
    assert weight(stacks, "huge_frame;near_(seventy|thirty)") > 100
    assert not weight(stacks, "(far_seventy;huge_frame;near_thirty)"), stacks
    assert not weight(stacks, "(far_thirty;huge_frame;near_seventy)"), stacks
    assert quality()["stack_ends"]["copy_ended"] >= weight(stacks, "^huge_frame")


def test_a_tail_does_not_outlive_its_callers():
    record(program("places.c"), "phases")
    stacks = folded()
    assert weight(stacks, "wide;repeat;work_second") > 20
    assert not weight(stacks, "call_first;wide;repeat;work_second"), stacks


def test_says_when_live_stacks_cannot_be_read():
    need_tool("strace")
    strace = ["strace", "-fqq", "-o/dev/null", "--seccomp-bpf"]
    refusing = [*strace, "-etrace=process_vm_readv", "-einject=process_vm_readv:error=EPERM"]
    result = perch("record", program(), "big", 0.3, under=refusing)
    assert "live stacks" in result.stderr
    assert quality()["joined_share"] == 0


def test_cplusplus():
    record(program("spin.cpp", compiler="g++"))
    assert_true(folded(), "shapes::inner", START + "shapes::Outer<int>::run;")


def test_rust():
    run(need_tool("rustc"), "-O", "-g", PROGRAMS / "spin.rs")
    record("./spin")
    assert_true(folded("--no-inline"), "spin::inner", START + ".*;spin::main;spin::outer;")


@pytest.mark.slow
def test_go_with_cgo():
    cgo = {"CGO_ENABLED": "1", "CC": need_tool("gcc")}
    run(need_tool("go"), "build", "-o", "spin", PROGRAMS / "spin.go", env=cgo)
    run(need_tool("strip"), "spin", "-o", "stripped")
    callers = r"runtime.goexit(.abi0)?;runtime.main;main.main;main.outer;"
    for binary in ("./stripped", "./spin"):
        record(binary, 0.3)
        assert_true(folded(), "main.inner", callers, share=0.95)
    assert_true(folded(), "burn_in_c", "(.*;)?runtime.asmcgocall.abi0;_cgo_[^;]*;")
