#!/usr/bin/env python3
"""Measures what rsinst costs, in turn with the plain program and with uftrace.

Every figure is a ratio within one round of interleaved runs: the median over the rounds, and the quartiles.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import advice
import builds
import heap
import libwrap
import probes
import programs
import sampling
import tracing
import waits
from timing import REPOSITORY, Bench, require_perf

PARTS = [
    "calls",
    "nvtx",
    "mpi",
    "openmp",
    "startup",
    "memory",
    "tracing",
    "analysis",
    "sampling",
    "heap",
    "libwrap",
    "lua",
    "builds",
    "advice",
]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", help=f"any of {', '.join(PARTS)}; all unless a program is given"
    )
    parser.add_argument("--rsinst", type=Path, default=REPOSITORY / "target/release/rsinst")
    parser.add_argument("--rounds", type=int, default=9, help="rounds of runs")
    parser.add_argument("--build-rounds", type=int, default=3, help="rounds of builds")
    parser.add_argument(
        "--shares",
        action="store_true",
        help="also compare each whole program's hot functions in its report with perf's",
    )
    parser.add_argument(
        "--program",
        nargs=4,
        action="append",
        default=[],
        metavar=("NAME", "FOLDER", "BUILD", "RUN"),
        help="time an outside program. BUILD and RUN are shell lines for a copy of FOLDER; "
        "BUILD puts $WRAP before each compiler, or ${WRAP:+rsinst-} where it needs one word",
    )
    parser.add_argument(
        "--build",
        nargs=3,
        action="append",
        default=[],
        metavar=("NAME", "FOLDER", "BUILD"),
        help="as --program, but time only the build",
    )
    options = parser.parse_args()
    if not (options.parts or options.program or options.build):
        options.parts = PARTS
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    if not options.rsinst.is_file():
        parser.error(f"{options.rsinst} is missing: cargo build --release")
    if not shutil.which("uftrace") and set(options.parts) - {"builds", "advice"}:
        parser.error("uftrace is missing: apt install uftrace")
    if options.shares:
        require_perf()
    return options


def main() -> None:
    options = arguments()
    with tempfile.TemporaryDirectory() as folder:
        links = Path(folder, "bin")
        subprocess.run([options.rsinst, "links", links], check=True, stdout=subprocess.DEVNULL)
        (links / "rsinst").symlink_to(options.rsinst.resolve())
        os.environ["PATH"] = f"{links}{os.pathsep}{os.environ['PATH']}"
        bench = Bench(Path(folder), options.rounds, options.build_rounds, options.shares)
        parts = {
            "calls": probes.calls,
            "nvtx": probes.nvtx,
            "mpi": probes.mpi,
            "openmp": probes.openmp,
            "startup": probes.startup,
            "memory": probes.memory,
            "tracing": tracing.visits,
            "analysis": waits.analysis,
            "heap": heap.heap,
            "sampling": sampling.default_rate,
            "libwrap": libwrap.calls,
            "lua": programs.lua,
            "builds": builds.languages,
            "advice": advice.twins,
        }
        for part in options.parts:
            parts[part](bench)
        for name, source, build in options.build:
            builds.compare(bench, name, Path(source), build)
        for name, source, build, run in options.program:
            programs.compare(bench, name, Path(source), build, run)


if __name__ == "__main__":
    main()
