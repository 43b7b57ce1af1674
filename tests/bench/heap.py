"""The cost of following the heap, beside heaptrack's."""

import shutil
import sys
from functools import partial

from timing import REPOSITORY, Bench, interleave, shell, show

TOOLS = {
    "plain": "",
    "rsinst": "rsinst run -e MEMLEAK -o out",
    "heaptrack": "heaptrack -o out",
}
SCRIPT = "import json; [json.loads(json.dumps(list(map(str, range(300))))) for _ in range(2000)]"
PROGRAMS = {
    "allocations, 1 thread": "./allocations 1",
    "allocations, 2 threads": "./allocations 2",
    "Python on malloc": f"/usr/bin/python3 -c '{SCRIPT}'",
}


def heap(bench: Bench) -> None:
    if not shutil.which("heaptrack"):
        sys.exit("heaptrack is missing: apt install heaptrack")
    source = REPOSITORY / "tests/programs/bench/allocations.c"
    shell('gcc -O2 -g -pthread "$SOURCE" -o allocations', bench.folder, SOURCE=str(source))
    for name, program in PROGRAMS.items():
        lines = {tool: f"{start} {program} && rm -rf out out.*" for tool, start in TOOLS.items()}
        runs = {
            tool: partial(shell, line, bench.folder, PYTHONMALLOC="malloc")
            for tool, line in lines.items()
        }
        rounds = interleave(bench.rounds, runs)
        show(f"heap, {name}", (r["rsinst"].wall / r["plain"].wall for r in rounds), "x plain")
        walls = (r["rsinst"].wall / r["heaptrack"].wall for r in rounds)
        show("  against heaptrack", walls, "x", 1)
        processor = (r["rsinst"].processor / r["heaptrack"].processor for r in rounds)
        show("  against heaptrack, processor time", processor, "x", 1)
