"""What sampling costs, beside perf at the same rate."""

from functools import partial

from timing import REPOSITORY, Bench, interleave, require_perf, shell, show

CONTENDERS = {
    "plain": "",
    "rsinst": "rsinst run",
    "perf": "perf record -q -o perf.data -F 200 -e cpu-clock --call-graph dwarf",
    "rsinst at 5 kHz": "rsinst run -e CPUTIME@f5000",
    "perf at 5 kHz": "perf record -q -o perf.data -F 5000 -e cpu-clock --call-graph dwarf",
}


def default_rate(bench: Bench) -> None:
    require_perf()
    source = REPOSITORY / "tests/programs/bench/sorting.cpp"
    shell(f"g++ -O2 -g {source} -o sorting", bench.folder)
    # The first launch fills the cache.
    shell("rsinst run ./sorting 1", bench.folder)
    runners = {
        name: partial(shell, f"{prefix} ./sorting 30", bench.folder)
        for name, prefix in CONTENDERS.items()
    }
    runs = interleave(bench.rounds, runners)
    for name in list(CONTENDERS)[1:]:
        ratios = (r[name].wall / r["plain"].wall for r in runs)
        show(f"sampling: {name}", ratios, "x plain", 1.02 if name == "rsinst" else None)
