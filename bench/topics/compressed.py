"""Recording CPython with -z."""

from collections.abc import Iterator

from bench.rows import Row, size
from bench.running import PERCH_RECORD, PERF_RECORD, Bench, Trial, Word


def measure(bench: Bench) -> Iterator[Row]:
    def file_size(trial: Trial, record: list[Word]) -> int:
        trial.run(*record, "-z", "--", *bench.interpreter)
        return trial.size_of("perf.data")

    ours, perfs = bench.interleave(
        3,
        lambda trial: file_size(trial, PERCH_RECORD),
        lambda trial: file_size(trial, PERF_RECORD),
    )
    yield Row("File size with `-z`", size, ours, perfs, times_better=8)
