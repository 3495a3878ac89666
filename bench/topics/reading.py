"""Reading perf's own files: a million frame-pointer samples, and the interpreter's stack copies."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.rows import Row, count, seconds, size
from bench.running import PERCH, PERF_RECORD, Bench, Outcome, Trial, Word

RATE, SECONDS_EACH = 50_000, 10  # on two processes


def record_million(bench: Bench) -> Path:
    path = bench.folder / "million.data"
    twice = f'"$0" libc {SECONDS_EACH} & "$0" libc {SECONDS_EACH}; wait'
    flags = "-g", "-e", "cpu-clock", "-F", str(RATE), "-o", path
    Trial(bench.folder).run("perf", "record", *flags, "sh", "-c", twice, bench.build("stacks.c"))
    return path


def race(bench: Bench, *arguments: Word) -> Sequence[Sequence[Outcome]]:
    """perch's outcomes and perf's. The output is dropped, or reading it would set the pace."""
    silently = "sh", "-c", 'exec "$@" >/dev/null', "sh"
    return bench.interleave(
        3,
        lambda trial: trial.run(*silently, PERCH, *arguments),
        lambda trial: trial.run(*silently, "perf", *arguments),
    )


def time_row(name: str, outcomes: Sequence[Sequence[Outcome]], target: float) -> Row:
    ours, perfs = ([outcome.seconds for outcome in side] for side in outcomes)
    return Row(name, seconds, ours, perfs, times_better=target)


def measure(bench: Bench) -> Iterator[Row]:
    million = record_million(bench)
    checked = Trial(bench.folder).run(PERCH, "check", "--json", "-i", million)
    yield Row("Frame-pointer samples", count, [json.loads(checked.output)["samples"]])

    reports = race(bench, "report", "--stdio", "-i", million)
    ours, perfs = ([outcome.peak_memory for outcome in side] for side in reports)
    yield time_row("`report` on them", reports, 5)
    yield Row("Its peak memory", size, ours, perfs, times_better=2)
    yield time_row("`script` on them", race(bench, "script", "-i", million), 8)

    copies = bench.folder / "copies.data"
    Trial(bench.folder).run(*PERF_RECORD, "-o", copies, "--", *bench.interpreter)
    outcomes = race(bench, "script", "--no-inline", "-i", copies)
    yield time_row("`script --no-inline` on stack copies", outcomes, 5)
