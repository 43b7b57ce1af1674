"""What following a finding's advice wins, against the gain that the finding predicts."""

import json
import os
from functools import partial

from timing import REPOSITORY, Bench, interleave, shell, show

COMPILERS = {"planted.c": "gcc", "planted.cpp": "g++", "planted.f90": "gfortran"}
KINDS = "scalar_loop strided_loop library_time allocation page_faults io blocked"


def twins(bench: Bench) -> None:
    """Each figure is the part of the predicted gain that the plain twin wins.

    That of `placement` needs two processors on which nothing else runs.
    """
    one_processor = f"taskset -c {min(os.sched_getaffinity(0))}"
    pairs = {kind: (f"./fast {kind}", f"./fast {kind} twin") for kind in KINDS.split()}
    pairs["unoptimised"] = ("./slow unoptimised", "./fast unoptimised")
    pairs["placement"] = (f"{one_processor} ./fast placement", "./fast placement")
    for name, compiler in COMPILERS.items():
        source = str(REPOSITORY / "tests/programs/advice" / name)
        for program, level in [("slow", "-O0"), ("fast", "-O2")]:
            build = f'{compiler} {level} -fopenmp "$SOURCE" -lm -o {program}'
            shell(f"{build} && rsinst {build}-measured", bench.folder, SOURCE=source)
        for kind, (planted, twin) in pairs.items():
            measured = planted.replace(f" {kind}", f"-measured {kind}")
            report = json.loads(shell(f"{measured} && rsinst report --json", bench.folder).output)
            predicted = next(f["share"] for f in report["findings"] if f["kind"] == kind)
            runs = {line: partial(shell, line, bench.folder) for line in (planted, twin)}
            clock = "wall" if kind in ("blocked", "placement") else "processor"
            won = (
                1 - getattr(r[twin], clock) / getattr(r[planted], clock)
                for r in interleave(bench.rounds, runs)
            )
            show(f"advice, {name}, {kind}", (part / predicted for part in won), "x gain")
