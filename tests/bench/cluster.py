#!/usr/bin/env python3
"""What a job costs a shared file system, and what that costs the job.

RSINST=target/release/rsinst tests/cluster/cluster.sh with tests/bench/cluster.py [calls] [overhead]
"""

import os
import re
import shlex
import sys
from functools import partial
from itertools import product
from pathlib import Path

from timing import REPOSITORY, Timing, interleave, shell, show

HOME = "/home/user"
NODES = 3
RANKS_PER_NODE = [1, 4]
ROUNDS = 9


def run(line: str) -> Timing:
    return shell(f"tests/cluster/cluster.sh run {shlex.quote(line)}", REPOSITORY)


def launch(name: str, command: str, per_node: int) -> None:
    """The ranks start elsewhere, so that only full paths lead to the shared folder."""
    run(
        f"RSINST_OUT={HOME}/{name}.rsinst srun -D /tmp -N{NODES} --ntasks-per-node={per_node} "
        f"sh -c 'exec {command} 1'"
    )


def system_calls(name: str, command: str, per_node: int) -> tuple[float, float]:
    """For each node, the ranks' calls in the experiment, and elsewhere in the shared folder."""
    trace = f"strace -f -y -s 0 -e trace=%file,%desc -o /srv/local/{name}.$SLURM_PROCID"
    launch(name, f"{trace} {command}", per_node)
    files = Path(os.environ["STATE"], "local").glob(f"{name}.*")
    lines = [line for file in files for line in file.read_text(errors="replace").splitlines()]
    # Only a debug build of rsinst asks F_GETFD, before it closes a file.
    shared = [line for line in lines if HOME in line and not re.search("resumed>|F_GETFD", line)]
    experiment = sum(f"{name}.rsinst" in line for line in shared)
    return experiment / NODES, (len(shared) - experiment) / NODES


def profile_of_server(words: str) -> str:
    line = f"tests/cluster/cluster.sh on login gluster volume profile home {words}"
    return shell(line, REPOSITORY).output


def requests(name: str, command: str, per_node: int) -> float:
    """For each node, what reaches the server. Unlike strace, this sees the keepers."""
    profile_of_server("info clear")
    launch(name, command, per_node)
    hits = re.findall(r"<hits>(\d+)</hits>", profile_of_server("info cumulative --xml"))
    return sum(map(int, hits)) / NODES


def calls() -> None:
    kinds = {
        "plain": f"{HOME}/plain",
        "rebuilt": f"{HOME}/app",
        "traced": f"env RSINST_TRACE=1 {HOME}/app",
        "run": f"rsinst run {HOME}/plain",
    }
    profile_of_server("start")
    for (kind, command), per_node in product(kinds.items(), RANKS_PER_NODE):
        name = f"{kind}-{per_node}"
        experiment, others = system_calls(f"{name}-calls", command, per_node)
        served = requests(f"{name}-requests", command, per_node)
        files = run(f"ls {name}-requests.rsinst/run-* || true").output.split()
        print(
            f"{kind:8} with {per_node} a node: {experiment:3.0f} calls in the experiment, "
            f"{others:4.0f} elsewhere, {served:4.0f} requests, {len(files) / NODES:.0f} files a node",
            flush=True,
        )
    profile_of_server("stop")


def overhead() -> None:
    places = {"shared": HOME, "local": "/srv/local"}
    lines = {
        name: f"RSINST_OUT={folder}/overhead.rsinst srun -N2 -n2 ./app 100 compute"
        for name, folder in places.items()
    }
    rounds = interleave(ROUNDS, {name: partial(run, line) for name, line in lines.items()})
    ratios = [times["shared"].wall / times["local"].wall for times in rounds]
    show("with the experiment on GlusterFS", ratios, "x local", 1.02)


if __name__ == "__main__":
    parts = {"calls": calls, "overhead": overhead}
    for part in sys.argv[1:] or parts:
        parts[part]()
