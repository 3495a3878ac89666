"""How much sampling at 999 Hz slows a fixed amount of work, and how long `doctor` takes."""

from collections.abc import Callable, Iterator

from bench.rows import Row, seconds, share
from bench.running import PERCH, PERCH_RECORD, PERF_RECORD, ROOT, Bench, Trial, Word


def measure(bench: Bench) -> Iterator[Row]:
    stacks = bench.build("stacks.c")
    deny = bench.build(str(ROOT / "tests/rigs/deny.c"))

    def timed_under(*profiler: Word) -> Callable[[Trial], float]:
        """The program's own time, without the profiler's start and finish."""
        script = 'start=$EPOCHREALTIME; "$0" fixed; echo $start $EPOCHREALTIME'

        def run(trial: Trial) -> float:
            start, end = trial.run(*profiler, "bash", "-c", script, stacks).output.split()
            return float(end) - float(start)

        return run

    alone, *profiled = bench.interleave(
        9,
        timed_under(),
        timed_under(*PERCH_RECORD),
        timed_under(deny, "EPERM", "--", *PERCH_RECORD),
        timed_under(*PERF_RECORD, "--no-bpf-event"),
    )
    ours, traced, perfs = ([a / b - 1 for a, b in zip(times, alone)] for times in profiled)
    yield Row("Slowdown of `stacks fixed`", share, ours, at_most=0.01)
    yield Row("The same under perf", share, perfs)
    yield Row("The same with the ptrace sampler", share, traced, at_most=0.05)

    (doctor,) = bench.interleave(9, lambda trial: trial.run(PERCH, "doctor").seconds)
    yield Row("`doctor`", seconds, doctor, at_most=1)
