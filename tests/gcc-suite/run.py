#!/usr/bin/env python3
"""Run GCC's own tests through `rsinst -functions=all`.

A test fails if it passes plainly and not through rsinst. The exit status is 1 if any test fails,
or if more than 2% of them step down to fewer probes.
"""

import argparse
import enum
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import suites

STEP_DOWN_LIMIT = 0.02
BUILD_SECONDS = 300
TIMED_OUT = 124
# How many times slower than its limit for a plain run a test may be with a probe in every function.
SLOWDOWN = 10
ENVIRONMENT = {"OMP_NUM_THREADS": "4", "OMP_WAIT_POLICY": "passive", "LC_ALL": "C"}


class Verdict(enum.Enum):
    PASSED = "passed"
    STEPPED_DOWN = "stepped down"
    FAILED = "FAILED"
    NOT_COUNTED = "fails plainly"


@dataclass(frozen=True)
class Problem:
    """Why a test did not pass."""

    text: str
    in_build: bool = False
    timed_out: bool = False


def call(command: list[str], folder: str, test: suites.Test, seconds: float) -> Problem | None:
    environment = {**os.environ, **ENVIRONMENT, **test.environment}
    # `timeout` ends the test's whole process group, even if this script is killed first.
    limited = ["timeout", "--kill-after=5", f"{seconds:g}", *command]
    with tempfile.TemporaryFile() as errors:
        status = subprocess.call(
            limited,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        if status == TIMED_OUT:
            return Problem(f"still running after {seconds:g} s", timed_out=True)
        errors.seek(0)
        message = errors.read(600).decode(errors="replace").strip()
    return Problem(f"status {status}: {message}") if status else None


def attempt(test: suites.Test, wrapper: list[str], seconds: float) -> Problem | None:
    """Build and run a test in a folder of its own."""
    with tempfile.TemporaryDirectory(prefix="gcc-suite-") as folder:
        if problem := call([*wrapper, *test.command, "-o", "app"], folder, test, BUILD_SECONDS):
            return Problem(f"build: {problem.text}", in_build=True)
        return call(["./app"], folder, test, seconds)


def judge(test: suites.Test, rsinst: str, seconds: float) -> tuple[Verdict, str]:
    """Most tests pass at once, so the plain build is made only to explain a problem."""
    wrapper = [rsinst, "-functions=all"]
    strict = attempt(test, [*wrapper, "-strict"], seconds)
    if strict is None:
        return Verdict.PASSED, ""
    if plain := attempt(test, [], seconds):
        return Verdict.NOT_COUNTED, plain.text
    if not strict.in_build and not strict.timed_out:
        return Verdict.FAILED, strict.text
    if lenient := attempt(test, wrapper, seconds * SLOWDOWN):
        return Verdict.FAILED, lenient.text
    return (Verdict.STEPPED_DOWN, strict.text) if strict.in_build else (Verdict.PASSED, "")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(suites.SUITES)} (default: all)")
    add("--rsinst", default="rsinst", help="the program to test (default: the one on the path)")
    add("--sample", type=int, help="tests a suite (default: all of libgomp, 500 of the others)")
    add("--seed", type=int, default=1, help="chooses the sample (default: 1)")
    add("--match", type=re.compile, help="only the tests whose names match this expression")
    add("--jobs", type=int, default=os.cpu_count() or 1, help="tests at a time (default: cores)")
    add("--timeout", type=float, default=10, help="seconds for a plain run (default: 10)")
    add("--verbose", action="store_true", help="print every test's verdict")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(suites.SUITES):
        parser.error(f"no suite {min(unknown)}; choose from {', '.join(suites.SUITES)}")
    if arguments.jobs < 1 or (arguments.sample is not None and arguments.sample < 1):
        parser.error("--jobs and --sample must be at least 1")
    rsinst = shutil.which(arguments.rsinst)
    if rsinst is None:
        parser.error(f"cannot run {arguments.rsinst}; give its path with --rsinst")
    arguments.rsinst = str(Path(rsinst).absolute())
    return arguments


def choose(name: str, root: Path, arguments: argparse.Namespace) -> list[suites.Test]:
    tests = list(suites.tests_of(name, root))
    if arguments.match:
        tests = [test for test in tests if arguments.match.search(test.name)]
    size = min(arguments.sample or suites.SUITES[name].sample or len(tests), len(tests))
    return sorted(random.Random(arguments.seed).sample(tests, size), key=lambda test: test.name)


def run_suite(tests: list[suites.Test], arguments: argparse.Namespace) -> Counter[Verdict]:
    tally: Counter[Verdict] = Counter()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = pool.map(lambda test: judge(test, arguments.rsinst, arguments.timeout), tests)
        for test, (verdict, detail) in zip(tests, results, strict=True):
            tally[verdict] += 1
            if verdict in (Verdict.FAILED, Verdict.STEPPED_DOWN):
                command = shlex.join(test.command)
                print(f"{verdict.value}: {test.name}\n  {command}\n  {detail}", flush=True)
            elif arguments.verbose:
                print(f"{verdict.value}: {test.name}", flush=True)
    return tally


def step_down_rate(tally: Counter[Verdict]) -> float:
    return tally[Verdict.STEPPED_DOWN] / max(1, tally.total() - tally[Verdict.NOT_COUNTED])


def summary(tally: Counter[Verdict]) -> str:
    return (
        f"{tally[Verdict.PASSED] + tally[Verdict.STEPPED_DOWN]} passed, "
        f"{tally[Verdict.FAILED]} failed; "
        f"{tally[Verdict.STEPPED_DOWN]} stepped down ({step_down_rate(tally):.1%}); "
        f"{tally[Verdict.NOT_COUNTED]} fail plainly and are not counted"
    )


def main() -> int:
    arguments = parse_arguments()
    try:
        root = suites.unpack()
    except suites.MissingSourceError as error:
        sys.exit(f"gcc-suite: {error}")
    total: Counter[Verdict] = Counter()
    for name in arguments.suites or suites.SUITES:
        tally = run_suite(choose(name, root, arguments), arguments)
        print(f"{name}: {summary(tally)}", flush=True)
        total += tally
    print(summary(total))
    is_good = not total[Verdict.FAILED] and step_down_rate(total) <= STEP_DOWN_LIMIT
    return 0 if is_good and total[Verdict.PASSED] else 1


if __name__ == "__main__":
    sys.exit(main())
