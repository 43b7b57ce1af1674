"""The cost of a call through the wrappers of `rsinst libwrap`."""

from probes import PROGRAMS, floors, rounds_of
from timing import Bench, shell, show

BUILD = """
gcc -O2 -shared -fPIC -DLIBRARY "$SOURCE" -o libstep.so &&
rsinst libwrap --name step --header "$SOURCE" -DHEADER --library ./libstep.so -o step &&
gcc -O2 "$SOURCE" ./libstep.so -o library_cost.plain &&
rsinst -strict --libwrap step gcc -O2 "$SOURCE" ./libstep.so -o library_cost.linked
"""


def calls(bench: Bench) -> None:
    shell(BUILD, bench.folder, SOURCE=str(PROGRAMS / "bench/library_cost.c"))
    lines = {
        "linked": "./library_cost.linked",
        "preloaded": "rsinst run --libwrap step ./library_cost.plain",
    }
    rounds = rounds_of(bench, {"plain": "./library_cost.plain", **lines})
    for way in lines:
        show(f"wrapped call, {way}", floors(rounds, way, "call"), "floors", 2)
