"""Whether the default report shows the hot functions that perf finds in the plain program.

Each side lacks some functions: perf those that were inlined, and the report those that it left out. So both sides give
a moment to the innermost function that both know. Runs have one thread, and MPI's start and end are left out, so that
processor time and wall time agree. Functions are matched by their bare names as GCC writes them, so namesakes merge.
"""

import json
import re
import shlex
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from timing import shell, show

ROUNDS = 3
HOT_PERCENT = 2
LONG_CALL = 2e-6
PERF = "perf record -q -o perf.data -e cpu-clock -F 500 --call-graph dwarf,16384"
FRAME = re.compile(r"\s*[0-9a-f]+ (.*) \((.*)\)")
MPI_LIFE = re.compile(r"p?mpi_(init|init_thread|finalize)")


@dataclass(frozen=True)
class Moment:
    """A call stack, innermost function first, and its part of the run."""

    functions: tuple[str, ...]
    weight: float


def bare(symbol: str) -> str:
    """A function's name without scope, template arguments, or what compilers add."""
    nested = 1
    while nested:
        symbol, nested = re.subn(r"<[^<>]*>", "", symbol)
    name = re.split(r"::|_MOD_| ", re.split(r"\.| ?\[", symbol)[0])[-1]
    return name.rstrip("_").lower()


def sampled(folder: Path, own: Counter[str]) -> list[Moment]:
    """The samples that perf has recorded. `own` counts those in each function's own code."""
    script = shell("perf script --no-inline -F ip,sym,dso && rm perf.data", folder).output
    moments = []
    for sample in script.split("\n\n"):
        found = filter(None, map(FRAME.fullmatch, sample.splitlines()))
        frames = [(bare(frame[1]), Path(frame[2]).is_relative_to(folder)) for frame in found]
        functions = tuple(name for name, is_own in frames if is_own)
        if functions and not any(MPI_LIFE.fullmatch(name) for name, _ in frames):
            moments.append(Moment(functions, 1))
            own[functions[0]] += frames[0][1]
    if not moments:
        sys.exit("perf has no sample in a function of the program")
    return moments


def report_of(folder: Path, run: str, adapt: str) -> Any:
    variables = {"RSINST_OUT": str(folder / "shares.rsinst"), "RSINST_ADAPT": adapt}
    shell(run, folder, OMP_NUM_THREADS="1", **variables)
    return json.loads(shell("rsinst report --json shares.rsinst", folder).output)


def reported(report: Any) -> list[Moment]:
    """A stopped region's time is mostly its caller's, so it counts as left out."""
    stacks: list[tuple[str, ...]] = []
    moments = []
    for path in report["call_paths"]:
        region = report["regions"][path["region"]]
        name = bare(region["short_name"])
        outer = () if path["parent"] is None else stacks[path["parent"]]
        is_shown = region["kind"] == "function" and region["fidelity"] != "stopped"
        stacks.append((name, *outer) if is_shown else outer)
        if not MPI_LIFE.fullmatch(name):
            moments.append(Moment(stacks[-1], path["time_exclusive"]))
    return moments


def call_lengths(report: Any) -> dict[str, float]:
    """The mean length of a call; of namesakes, the longest."""
    lengths: dict[str, float] = {}
    for region in report["regions"]:
        name, length = bare(region["short_name"]), region["time_inclusive"] / region["visits"]
        lengths[name] = max(length, lengths.get(name, 0))
    return lengths


def percentages(moments: list[Moment], known: set[str]) -> dict[str, float]:
    total = sum(moment.weight for moment in moments)
    shares = dict.fromkeys([*known, ""], 0.0)
    for moment in moments:
        shares[next(filter(known.__contains__, moment.functions), "")] += moment.weight
    return {name: 100 * weight / total for name, weight in shares.items()}


def compare(name: str, plain: Path, default: Path, every_function: Path, run: str) -> None:
    samples, paths, own = list[Moment](), list[Moment](), Counter[str]()
    for _ in range(ROUNDS):
        # In a virtual machine, page faults cost several times as much in the first run after a pause.
        shell(run, plain, OMP_NUM_THREADS="1")
        shell(f"{PERF} sh -c {shlex.quote(run)}", plain, OMP_NUM_THREADS="1")
        paths += reported(report_of(default, run, "auto"))
        samples += sampled(plain, own)
    lengths = call_lengths(report_of(every_function, run, "count"))
    seen = [{f for moment in side for f in moment.functions} for side in (samples, paths)]
    known = seen[0] & seen[1]
    by_perf, by_report = percentages(samples, known), percentages(paths, known)
    flat = {function: 100 * count / len(samples) for function, count in own.items()}
    hot = {f for side in (flat, by_perf, by_report) for f in side if side[f] > HOT_PERCENT}
    lengths = {f: lengths.get(f, float("inf")) for f in hot}
    promised = {f for f in hot if flat.get(f, 0) > HOT_PERCENT and lengths[f] > LONG_CALL}

    print(f"{name + ': hot functions':42} own code     perf   report   µs a call")
    for function in sorted(hot, key=lambda f: -flat.get(f, 0)):
        if function in by_perf:
            shares = f"{by_perf[function]:7.1f}% {by_report[function]:7.1f}%"
        else:
            shares = f"{'left out':>17}"
        label = function or "(in no function that both know)"
        print(
            f"  {label:40} {flat.get(function, 0):7.1f}% {shares} {1e6 * lengths[function]:11.2f}"
        )
    gaps = {function: abs(by_perf[function] - by_report[function]) for function in by_perf}
    show(f"{name}: hot and long, but left out", [len(promised - known)], "functions", 0)
    if shown := promised & known:
        show(f"{name}: largest gap, hot and long", [max(gaps[f] for f in shown)], "points", 3)
    else:
        print(f"{name}: no function that both know is hot and long")
    show(f"{name}: largest gap of any function", [max(gaps.values())], "points")
