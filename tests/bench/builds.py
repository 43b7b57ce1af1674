"""The processor time of builds, which is what a user of `make -j` waits for."""

import json
import shutil
import sys
from functools import partial
from pathlib import Path

from timing import REPOSITORY, Bench, Timing, interleave, shell, show

WRAPPERS = {"plain": "", "rsinst": "rsinst"}
GOOGLETEST = Path("/usr/src/googletest/googletest")
LUA_BUILD = (
    "for file in *.c; do $WRAP gcc -O2 -DLUA_USE_POSIX -c $file || exit; done; "
    "$WRAP gcc *.o -lm -o lua"
)


def build_copy(source: Path, folder: Path, line: str, wrapper: str, **variables: str) -> Timing:
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(source, folder, symlinks=True)
    return shell(line, folder, WRAP=wrapper, **variables)


def compare(bench: Bench, name: str, source: Path, line: str) -> dict[str, Path]:
    """Returns the folder of each kind of build."""
    folders = {kind: bench.folder / kind for kind in WRAPPERS}
    builders = {
        kind: partial(build_copy, source, folders[kind], line, WRAPPERS[kind]) for kind in WRAPPERS
    }
    rounds = interleave(bench.build_rounds, builders)
    ratios = (r["rsinst"].processor / r["plain"].processor for r in rounds)
    show(f"{name}: build, processor time", ratios, "x plain", 1.25)
    return folders


def crate_folder(bench: Bench, name: str, version: str) -> Path:
    """Where Cargo has unpacked a crate."""
    user = bench.folder / f"{name}-user"
    user.mkdir(exist_ok=True)
    (user / "Cargo.toml").write_text(
        f'[package]\nname = "a"\n[lib]\npath = "a.rs"\n[dependencies]\n{name} = "={version}"\n'
    )
    packages = json.loads(shell("cargo metadata --format-version 1", user).output)["packages"]
    return next(Path(found["manifest_path"]).parent for found in packages if found["name"] == name)


def lua_source(bench: Bench) -> Path:
    """Lua 5.4 from the crate that packages it, with a main program and a script."""
    source = bench.folder / "lua"
    packaged = next(crate_folder(bench, "lua-src", "547.0.0").glob("lua-5.4*"))
    shutil.copytree(packaged, source, dirs_exist_ok=True)
    for name in ["lua_main.c", "calls.lua"]:
        shutil.copy(REPOSITORY / "tests/programs/bench" / name, source)
    return source


def lapack_source(bench: Bench) -> Path:
    """LAPACK's routines for general matrices in double precision, one to a file."""
    source = bench.folder / "lapack"
    source.mkdir()
    for file in crate_folder(bench, "netlib-src", "0.8.0").glob("source/SRC/dge[a-l]*.f"):
        shutil.copy(file, source)
    return source


def each(pattern: str, command: str) -> str:
    return f"for file in {pattern}; do $WRAP {command} -c $file || exit; done"


def languages(bench: Bench) -> None:
    """C, C++ with heavy headers, and Fortran."""
    if not GOOGLETEST.is_dir():
        sys.exit("googletest is missing: apt install googletest")
    compare(bench, "Lua", lua_source(bench), LUA_BUILD)
    samples = each("samples/sample[124]_unittest.cc", "g++ -O2 -Iinclude")
    compare(bench, "googletest's samples", GOOGLETEST, samples)
    compare(bench, "LAPACK", lapack_source(bench), each("*.f", "gfortran -O2"))
