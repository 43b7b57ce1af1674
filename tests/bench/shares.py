"""Whether the default report shows the hot functions and lines that perf finds in the program without probes.

Both sides count processor time in user mode, on one thread. perf knows no inlined function, so the report's time goes to
the innermost function that perf has seen. Functions are matched by their bare names, so namesakes merge. The two sides run
at the same time, since a shared machine's memory is faster at some moments than at others.
"""

import json
import re
import shlex
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from timing import REPOSITORY, shell, show

HOT_PERCENT = 2
PERF = "perf record -q -o perf.data -e cpu-clock:u -F 1000"
WITHOUT_PERF = REPOSITORY / "tests/programs/sampling/without_perf.c"
SAMPLE = re.compile(r"^ *[0-9a-f]+ (.*)\n +(\S*)", re.MULTILINE)


def bare(symbol: str) -> str:
    """A function's name without scope, template arguments, or what compilers add."""
    nested = 1
    while nested:
        symbol, nested = re.subn(r"<[^<>]*>", "", symbol)
    name = re.split(r"::|_MOD_| ", re.split(r"\.| ?\[", symbol)[0])[-1]
    return name.strip("_").lower()


def sample(folder: Path, run: str, functions: Counter[str], lines: Counter[str]) -> None:
    shell(f"{PERF} sh -c {shlex.quote(run)}", folder, OMP_NUM_THREADS="1", RSINST_ENABLE="0")
    script = shell("perf script --no-inline -F ip,sym,srcline && rm perf.data", folder).output
    for symbol, line in SAMPLE.findall(script):
        functions[bare(symbol)] += 1
        lines[line] += 1


def report_of(folder: Path, run: str) -> Any:
    shell(run, folder, OMP_NUM_THREADS="1", RSINST_OUT=str(folder / "shares.rsinst"))
    return json.loads(shell("rsinst report --json shares.rsinst", folder).output)


def add_times(report: Any, known: Counter[str], times: dict[str, float]) -> None:
    owners: list[str] = []
    for path in report["call_paths"]:
        region = report["regions"][path["region"]]
        name = bare(region["short_name"])
        outer = "" if path["parent"] is None else owners[path["parent"]]
        owners.append(name if name in known else "" if region["kind"] == "mpi" else outer)
        elsewhere = path.get("kernel_time", 0) + path.get("off_cpu_time", 0)
        times[owners[-1]] = times.get(owners[-1], 0) + path["time_exclusive"] - elsewhere


def own_time(line: Any, metrics: Any) -> float:
    """A line's time in its own instructions. On a crowded machine, all times stretch alike."""
    stretch = metrics["time"] / (metrics["time"] - metrics["off_cpu_time"])
    return float(max(0, line["time"] - line["library_time"] - stretch * line["kernel_time"]))


def judge(name: str, functions: Counter[str], lines: Counter[str], reports: list[Any]) -> None:
    times: dict[str, float] = {}
    own_lines: dict[str, float] = {}
    for report in reports:
        add_times(report, functions, times)
        for line in report["lines"]:
            place = f"{Path(line['file']).name}:{line['line']}"
            own_lines[place] = own_lines.get(place, 0) + own_time(line, report["metrics"])

    print(f"{name + ': hot functions':42}     perf   report")
    gaps = []
    for function, count in functions.most_common():
        by_perf = 100 * count / functions.total()
        by_report = 100 * times.get(function, 0) / sum(times.values())
        if by_perf > HOT_PERCENT and function:
            print(f"  {function:40} {by_perf:7.1f}% {by_report:7.1f}%")
            gaps.append(abs(by_perf - by_report))
    show(f"{name}: largest gap", [max(gaps, default=0)], "points", 3)
    hottest = max(own_lines, key=own_lines.__getitem__)
    place_in_perf = 1 + sum(count > lines[hottest] for count in lines.values())
    show(f"{name}: {hottest} in perf", [place_in_perf], "place", 3)
    for place in dict.fromkeys([*dict(lines.most_common(3)), hottest]):
        print(f"  {place:40} {100 * lines[place] / lines.total():7.1f}%")


def compare(name: str, unprobed: Path, default: Path, run: str, rounds: int) -> None:
    shell('cc "$SOURCE" -o without_perf', default, SOURCE=str(WITHOUT_PERF))
    commands = {name: run, f"{name}, perf forbidden": f"./without_perf sh -c {shlex.quote(run)}"}
    functions, lines = Counter[str](), Counter[str]()
    reports: dict[str, list[Any]] = {title: [] for title in commands}
    with ThreadPoolExecutor() as pool:
        for title in [*commands] * rounds:
            sampling = pool.submit(sample, unprobed, run, functions, lines)
            reports[title].append(report_of(default, commands[title]))
            sampling.result()
    if not functions:
        sys.exit("perf has taken no sample")
    for title, series in reports.items():
        judge(title, functions, lines, series)
