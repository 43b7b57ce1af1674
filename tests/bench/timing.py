"""Runs commands in interleaved rounds, and prints ratios with their spread."""

import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

REPOSITORY = Path(__file__).resolve().parents[2]
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMP_NUM_THREADS": "2",
}
LONGEST_COMMAND = 900

Result = TypeVar("Result")


@dataclass(frozen=True)
class Bench:
    folder: Path
    rounds: int
    build_rounds: int
    checks_shares: bool


@dataclass(frozen=True)
class Timing:
    output: str
    wall: float
    processor: float

    def figure(self, name: str) -> float:
        """The number that the program printed after this word."""
        words = self.output.split()
        return float(words[words.index(name) + 1])


def require_perf() -> None:
    if not shutil.which("perf"):
        sys.exit("perf is missing: apt install linux-perf")


def processor_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def shell(line: str, folder: Path, **variables: str) -> Timing:
    environment = {**ENVIRONMENT, **os.environ, **variables}
    processor, wall = processor_time(), time.perf_counter()
    done = subprocess.run(
        line,
        shell=True,
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        timeout=LONGEST_COMMAND,
        check=False,
    )
    wall = time.perf_counter() - wall
    if done.returncode:
        sys.exit(f"`{line}` failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return Timing(done.stdout, wall, processor_time() - processor)


def interleave(
    rounds: int, contenders: Mapping[str, Callable[[], Result]]
) -> list[dict[str, Result]]:
    """Each round runs every contender once, in a new order."""
    names = list(contenders)
    return [
        {name: contenders[name]() for name in random.sample(names, len(names))}
        for _ in range(rounds)
    ]


def side_by_side(line: str, folders: Mapping[str, Path]) -> dict[str, float]:
    """The processor time of a command in each folder, with one thread.

    The commands take turns on one processor, so that whatever disturbs one disturbs all.
    """
    pinned = ["taskset", "-c", str(random.choice(list(os.sched_getaffinity(0)))), "sh", "-c", line]
    environment = {**ENVIRONMENT, **os.environ, "OMP_NUM_THREADS": "1"}
    jobs = {
        name: subprocess.Popen(pinned, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        for name, folder in folders.items()
    }
    times = {}
    for name, job in jobs.items():
        before = processor_time()
        if job.wait(LONGEST_COMMAND):
            sys.exit(f"`{line}` failed in {folders[name]}")
        times[name] = processor_time() - before
    return times


def show(title: str, ratios: Iterable[float], unit: str, target: float | None = None) -> None:
    values = list(ratios)
    low, median, high = (
        statistics.quantiles(values, n=4, method="inclusive") if len(values) > 1 else values * 3
    )
    verdict = "" if target is None else f"target {target:g}{'' if median <= target else '  MISSED'}"
    print(
        f"{title:42} {median:8.3f} {unit:8} ({low:.3f} to {high:.3f})  {verdict}".rstrip(),
        flush=True,
    )
