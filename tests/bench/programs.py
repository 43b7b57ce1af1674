"""The cost in whole programs: building and running them with default options."""

from functools import partial
from pathlib import Path

import builds
import shares
from timing import Bench, interleave, shell, show


def compare(
    bench: Bench, name: str, source: Path, build: str, run: str, target: float = 1.05
) -> None:
    folders = builds.compare(bench, name, source, build)
    runners = {kind: partial(shell, run, folders[kind]) for kind in folders}
    runners["traced"] = partial(shell, run, folders["rsinst"], RSINST_TRACE="1")
    runs = interleave(bench.rounds, runners)
    show(f"{name}: run", (r["rsinst"].wall / r["plain"].wall for r in runs), "x plain", target)
    show(f"{name}: traced run", (r["traced"].wall / r["plain"].wall for r in runs), "x plain")
    if bench.checks_shares:
        every_function = bench.folder / "all"
        builds.build_copy(source, every_function, build, "rsinst", RSINST_OPTIONS="-functions=all")
        shares.compare(name, folders["plain"], folders["rsinst"], every_function, run)


def lua(bench: Bench) -> None:
    """Lua on a script that is mostly calls."""
    source = builds.lua_source(bench)
    compare(bench, "Lua", source, builds.LUA_BUILD, "./lua calls.lua", target=1.25)
