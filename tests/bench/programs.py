"""The cost in whole programs: building and running them with default options."""

import json
import shutil
from functools import partial
from pathlib import Path

import shares
from timing import REPOSITORY, Bench, Timing, interleave, shell, show

WRAPPERS = {"plain": "", "rsinst": "rsinst"}
LUA_CRATE = 'lua-src = "=547.0.0"'


def build_copy(source: Path, folder: Path, line: str, wrapper: str, **variables: str) -> Timing:
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(source, folder, symlinks=True)
    return shell(line, folder, WRAP=wrapper, **variables)


def compare(
    bench: Bench, name: str, source: Path, build: str, run: str, target: float = 1.05
) -> None:
    folders = {kind: bench.folder / kind for kind in WRAPPERS}
    builders = {
        kind: partial(build_copy, source, folders[kind], build, WRAPPERS[kind]) for kind in WRAPPERS
    }
    builds = interleave(bench.build_rounds, builders)
    show(f"{name}: build", (r["rsinst"].wall / r["plain"].wall for r in builds), "x plain", 1.3)
    show(
        f"{name}: build, processor time",
        (r["rsinst"].processor / r["plain"].processor for r in builds),
        "x plain",
    )
    runners = {kind: partial(shell, run, folders[kind]) for kind in WRAPPERS}
    runners["traced"] = partial(shell, run, folders["rsinst"], RSINST_TRACE="1")
    runs = interleave(bench.rounds, runners)
    show(f"{name}: run", (r["rsinst"].wall / r["plain"].wall for r in runs), "x plain", target)
    show(f"{name}: traced run", (r["traced"].wall / r["plain"].wall for r in runs), "x plain")
    if bench.checks_shares:
        every_function = bench.folder / "all"
        build_copy(source, every_function, build, "rsinst", RSINST_OPTIONS="-functions=all")
        shares.compare(name, folders["plain"], folders["rsinst"], every_function, run)


def lua(bench: Bench) -> None:
    """Lua 5.4 from the crate that packages it, on scripts that are mostly calls."""
    crate = bench.folder / "lua-crate"
    crate.mkdir()
    (crate / "Cargo.toml").write_text(
        f'[package]\nname = "a"\n[lib]\npath = "a.rs"\n[dependencies]\n{LUA_CRATE}\n'
    )
    packages = json.loads(shell("cargo metadata --format-version 1", crate).output)["packages"]
    manifest = next(
        Path(package["manifest_path"]) for package in packages if package["name"] == "lua-src"
    )
    source = shutil.copytree(next(manifest.parent.glob("lua-5.4*")), bench.folder / "lua")
    for name in ["lua_main.c", "calls.lua"]:
        shutil.copy(REPOSITORY / "tests/programs/bench" / name, source)
    build = "for file in *.c; do $WRAP gcc -O2 -DLUA_USE_POSIX -c $file || exit; done; $WRAP gcc *.o -lm -o lua"
    compare(bench, "Lua", source, build, "./lua calls.lua", target=1.25)
