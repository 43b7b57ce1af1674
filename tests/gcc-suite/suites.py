"""GCC's suites of run tests: where they are, and the command line of each test."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import dejagnu

SOURCE_FOLDER = Path("/usr/src/gcc-12")
COMPILERS = {"c": "gcc", "c++": "g++", "fortran": "gfortran"}
SUFFIXES = {
    "c": {".c"},
    "c++": {".C"},
    "fortran": {f".{f}{year}" for f in "fF" for year in ("", "90", "95", "03", "08")},
}
# What the tests include from outside their own folders.
SHARED_FILES = ["libgomp/libgomp_g.h", "gcc/testsuite/gcc.dg", "gcc/testsuite/c-c++-common"]


@dataclass(frozen=True)
class Suite:
    folder: str
    language: str
    # Given to every test, and given to those without `dg-options`.
    flags: tuple[str, ...] = ()
    default_options: tuple[str, ...] = ("-O2",)
    # Whether a test without `dg-do` is run.
    runs_by_default: bool = True
    # The number of tests that are taken unless another is asked for; `None` for all.
    sample: int | None = None


LIBGOMP = "libgomp/testsuite/libgomp"
SUITES = {
    "libgomp.c": Suite(f"{LIBGOMP}.c", "c", ("-fopenmp",)),
    "libgomp.common-c": Suite(f"{LIBGOMP}.c-c++-common", "c", ("-fopenmp",)),
    "libgomp.common-c++": Suite(f"{LIBGOMP}.c-c++-common", "c++", ("-fopenmp",)),
    "libgomp.c++": Suite(f"{LIBGOMP}.c++", "c++", ("-fopenmp",)),
    "libgomp.fortran": Suite(f"{LIBGOMP}.fortran", "fortran", ("-fopenmp", "-O1"), ()),
    "gfortran.dg": Suite("gcc/testsuite/gfortran.dg", "fortran", ("-O1",), (), False, 500),
    "g++.dg": Suite("gcc/testsuite/g++.dg", "c++", (), (), False, 500),
    "torture": Suite("gcc/testsuite/gcc.c-torture/execute", "c", ("-O2", "-w"), (), True, 500),
}


@dataclass(frozen=True)
class Test:
    name: str
    # The compiler and its arguments, less the output.
    command: list[str]
    environment: dict[str, str]


class MissingSourceError(Exception):
    pass


def unpack() -> Path:
    """The folder that holds the tests, which is filled on first use."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rsinst-gcc-suite"
    archive = next(iter(sorted(SOURCE_FOLDER.glob("gcc-*.tar.xz"))), None)
    if archive is None:
        raise MissingSourceError(f"no archive in {SOURCE_FOLDER}; install gcc-12-source")
    root = cache / archive.name.removesuffix(".tar.xz")
    if not root.exists():
        cache.mkdir(parents=True, exist_ok=True)
        members = sorted({suite.folder for suite in SUITES.values()} | set(SHARED_FILES))
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            partial = Path(scratch, "tests")
            partial.mkdir()
            tar = ["tar", "-xf", str(archive), "--strip-components=1", "--wildcards"]
            patterns = ["--no-wildcards-match-slash", *(f"*/{member}" for member in members)]
            subprocess.run([*tar, *patterns], cwd=partial, check=True)
            if not root.exists():
                partial.rename(root)
    return root


def tests_of(name: str, root: Path) -> Iterator[Test]:
    """The run tests of a suite, in the order of their names."""
    suite = SUITES[name]
    folder = root / suite.folder
    is_common = folder.name.endswith("common")
    suffixes = {".c"} if is_common else SUFFIXES[suite.language]
    # The subfolders of the torture tests have drivers of their own.
    paths = folder.glob("*") if name == "torture" else folder.rglob("*")
    for path in sorted(path for path in paths if path.suffix in suffixes):
        found = dejagnu.read(path.read_text(errors="replace"), suite.language)
        if found.action != "run" and (found.action or not suite.runs_by_default):
            continue
        command = [COMPILERS[suite.language], *suite.flags, f"-I{root / 'libgomp'}"]
        if path.parent.name == "gomp":
            command.append("-fopenmp")
        if path.parent.name == "coroutines" or path.parent.parent.name == "coroutines":
            command.append("-fcoroutines")
        command += suite.default_options if found.options is None else found.options
        command += [*found.additional_options, str(path)]
        command += [str(path.parent / source) for source in found.additional_sources]
        yield Test(f"{name}/{path.relative_to(folder)}", [*command, "-lm"], found.environment)
