"""`python3 -m bench [TOPIC...]` prints a table in Markdown for each topic."""

import argparse
import importlib
import os
import pkgutil
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import topics
from bench.rows import print_table
from bench.running import PERCH, Bench

TOPICS = [module.name for module in pkgutil.iter_modules(topics.__path__)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench")
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"{', '.join(TOPICS)} (all)")
    parser.add_argument("--seconds", type=float, default=5, help="of each workload (5)")
    parser.add_argument("--repeats", type=int, help="instead of each topic's own number")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work here, and leave the files")
    arguments = parser.parse_args()
    for topic in set(arguments.topics) - set(TOPICS):
        parser.error(f"there is no topic {topic}; choose from {', '.join(TOPICS)}")
    return arguments


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = [
        subprocess.check_output([tool, "--version"], text=True).strip()
        for tool in (str(PERCH), "perf")
    ]
    cpus = f"{os.cpu_count()} CPUs ({model[1] if model else platform.machine()})"
    return ", ".join([*versions, f"Linux {platform.release()}", cpus])


def main() -> None:
    arguments = parse_arguments()
    print(describe_machine())
    with tempfile.TemporaryDirectory(prefix="perch-bench-") as scratch:
        for name in arguments.topics or TOPICS:
            topic = importlib.import_module(f"bench.topics.{name}")
            folder = (arguments.keep or Path(scratch)).resolve() / name
            folder.mkdir(parents=True, exist_ok=True)
            print(f"\n{name}: {(topic.__doc__ or '').splitlines()[0]}\n", flush=True)
            print_table(topic.measure(Bench(folder, arguments.seconds, arguments.repeats)))


try:
    main()
except subprocess.CalledProcessError as failure:
    sys.exit(f"{failure}\n{(failure.stderr or b'').decode(errors='replace')}")
