"""The cost in whole programs: building and running them with default options."""

from functools import partial
from pathlib import Path

import builds
import shares
from timing import Bench, interleave, shell, show, side_by_side


def compare(
    bench: Bench, name: str, source: Path, build: str, run: str, target: float = 1.05
) -> None:
    folders = builds.compare(bench, name, source, build)
    runners = {kind: partial(shell, run, folders[kind]) for kind in folders}
    runners["traced"] = partial(shell, run, folders["rsinst"], RSINST_TRACE="1")
    runs = interleave(bench.rounds, runners)
    show(f"{name}: run", (r["rsinst"].wall / r["plain"].wall for r in runs), "x plain", target)
    used = (r["rsinst"].processor / r["plain"].processor for r in runs)
    show(f"{name}: run, processor time", used, "x plain", target)
    pairs = (side_by_side(run, folders) for _ in range(bench.rounds))
    used = (pair["rsinst"] / pair["plain"] for pair in pairs)
    show(f"{name}: run, side by side", used, "x plain", target)
    show(f"{name}: traced run", (r["traced"].wall / r["plain"].wall for r in runs), "x plain")
    if bench.checks_shares:
        # It has the plain machine code, and line tables.
        unprobed, options = bench.folder / "unprobed", "-mode=serial -functions=none"
        builds.build_copy(source, unprobed, build, "rsinst", RSINST_OPTIONS=options)
        shares.compare(name, unprobed, folders["rsinst"], run, bench.rounds)


def lua(bench: Bench) -> None:
    """Lua on a script that is mostly calls."""
    source = builds.lua_source(bench)
    compare(bench, "Lua", source, builds.LUA_BUILD, "./lua calls.lua", target=1.10)
