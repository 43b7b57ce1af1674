"""The cost of recording a trace."""

from probes import floors, rounds_of
from timing import Bench, shell, show

EVERY_VISIT = "RSINST_TRACE=1 RSINST_ADAPT=off"
COUNT_VISITS = 'python3 -c \'import json, sys; print(json.load(sys.stdin)["metrics"]["visits"])\''


def visits(bench: Bench) -> None:
    rounds = rounds_of(bench, {"traced": f"{EVERY_VISIT} ./call_cost.probed"})
    show("traced visit", floors(rounds, "traced", "call", "floor"), "floors", 2)
    shell(f"{EVERY_VISIT} ./call_cost.probed", bench.folder)
    count = float(shell(f"rsinst report --json | {COUNT_VISITS}", bench.folder).output)
    size = int(shell("cat *.rsinst/*/* | wc -c; rm -r *.rsinst", bench.folder).output)
    show("traced visit", [size / count], "bytes", 8)
