"""perch's memory and descriptors through 120 workloads' time (ten minutes) of short processes."""

import os
import re
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.rows import Row, count, size
from bench.running import PERCH_RECORD, Bench, Trial

WORKLOADS = 120
LOOKS = 10


@dataclass(frozen=True)
class Look:
    second: float
    memory: int
    descriptors: int


def look_at(pid: int, second: float) -> Look:
    """Mapped binaries and debug files are left out: the kernel can drop their pages at will."""
    kilobytes = re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]
    return Look(second, int(kilobytes) << 10, len(os.listdir(f"/proc/{pid}/fd")))


def processes_started() -> int:
    return int(re.findall(r"^processes (\d+)", Path("/proc/stat").read_text(), re.M)[0])


def watch(bench: Bench, trial: Trial) -> list[Look]:
    duration = WORKLOADS * bench.seconds
    command = [*PERCH_RECORD, "-q", "--", bench.build("stacks.c"), "churn", str(10 * duration)]
    with subprocess.Popen(command, cwd=trial.folder, env=trial.environment) as perch:
        try:
            looks = []
            for number in range(1, LOOKS + 1):
                time.sleep(duration / LOOKS)
                looks.append(look_at(perch.pid, number * duration / LOOKS))
            return looks
        finally:
            perch.terminate()


def measure(bench: Bench) -> Iterator[Row]:
    before = processes_started()
    looks = watch(bench, Trial(bench.folder))
    yield Row("Processes started on the machine", count, [processes_started() - before])
    first = looks[0]
    for look in looks:
        yield Row(
            f"Memory after {look.second:g} s", size, [look.memory], at_most=1.25 * first.memory
        )
    yield Row("Descriptors", count, [look.descriptors for look in looks])
    growth = looks[-1].descriptors - first.descriptors
    yield Row("Descriptors gained", count, [growth], at_most=0)
