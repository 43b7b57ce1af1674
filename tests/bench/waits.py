"""The speed and memory of analysing a trace."""

from functools import partial
from pathlib import Path

from timing import REPOSITORY, Bench, interleave, shell, show

SOURCE = REPOSITORY / "tests/programs/bench/trace_events.c"
# The launcher and the steps of each kind of trace, for about ten million events.
KINDS = {
    "mixed": ("mpirun -np 2", 40_000),
    "messages": ("mpirun -np 2", 300_000),
    "teams": ("", 400_000),
}
# The default of RSINST_ANALYSIS_MEMORY.
BUDGET = 256
PEAK_MEMORY = (
    "python3 -c 'import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    'print("peak", resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)\''
)


def peak(folder: Path, name: str, budget: str) -> float:
    """In KiB."""
    line = f"{PEAK_MEMORY} rsinst analyze {name}"
    return shell(line, folder, RSINST_ANALYSIS_MEMORY=budget).figure("peak")


def analysis(bench: Bench) -> None:
    folder = bench.folder
    shell(f"rsinst mpicc -O2 -fopenmp {SOURCE} -o trace_events", folder)
    for kind, (launcher, steps) in KINDS.items():
        for name, length in [("short", steps // 10), ("long", steps)]:
            settings = {"RSINST_TRACE": "1", "RSINST_ADAPT": "off", "RSINST_OUT": name}
            shell(f"{launcher} ./trace_events {kind} {length}", folder, **settings)
        shell("rsinst export --format otf2 -o exported long", folder)
        lines = {
            "rsinst": "rsinst analyze long",
            "otf2": "otf2-print --silent exported/traces.otf2",
        }
        rounds = interleave(
            bench.rounds, {name: partial(shell, line, folder) for name, line in lines.items()}
        )
        shares = [times["rsinst"].wall / times["otf2"].wall for times in rounds]
        show(f"analysis, {kind}", shares, "x print", 1 / 3)
        shares = [times["rsinst"].processor / times["otf2"].processor for times in rounds]
        show(f"analysis, processor time, {kind}", shares, "x print")
        short, long = (peak(folder, name, budget="0") for name in ["short", "long"])
        show(f"memory at ten times the length, {kind}", [long / short], "x", 2)
        held = (peak(folder, "long", budget=str(BUDGET)) - long) / 1024
        show(f"memory held back from files, {kind}", [held], "MiB", BUDGET)
        shell("rm -r short long exported", folder)
