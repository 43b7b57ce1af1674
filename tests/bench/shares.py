"""Whether the default report shows the hot functions and lines that perf finds in the program without probes.

Both sides count processor time in user mode, on one thread. perf knows no inlined function, so the report's time goes to
the innermost function that perf has seen. Functions are matched by their bare names, so namesakes merge.
"""

import json
import re
import shlex
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from timing import shell, show

ROUNDS = 3
HOT_PERCENT = 2
PERF = "perf record -q -o perf.data -e cpu-clock:u -F 500"
SAMPLE = re.compile(r"^ *[0-9a-f]+ (.*)\n +(\S*)", re.MULTILINE)


def bare(symbol: str) -> str:
    """A function's name without scope, template arguments, or what compilers add."""
    nested = 1
    while nested:
        symbol, nested = re.subn(r"<[^<>]*>", "", symbol)
    name = re.split(r"::|_MOD_| ", re.split(r"\.| ?\[", symbol)[0])[-1]
    return name.rstrip("_").lower()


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


def compare(name: str, unprobed: Path, default: Path, run: str) -> None:
    functions, lines, reports = Counter[str](), Counter[str](), []
    for _ in range(ROUNDS):
        sample(unprobed, run, functions, lines)
        reports.append(report_of(default, run))
    if not functions:
        sys.exit("perf has taken no sample")
    times: dict[str, float] = {}
    own_lines: dict[str, float] = {}
    for report in reports:
        add_times(report, functions, times)
        for line in report["lines"]:
            place = f"{Path(line['file']).name}:{line['line']}"
            own_lines[place] = own_lines.get(place, 0) + line["time"] - line["library_time"]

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
