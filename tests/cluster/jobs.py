#!/usr/bin/env python3
"""Ends jobs in every way, and compares their reports with the ranks' own counts.

`.ci/cluster` starts it. The jobs sleep, so several run at a time.
"""

import json
import os
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

CLUSTER = Path(__file__).with_name("cluster.sh")
LOCAL = Path(os.environ["STATE"], "local")
NODES = ["n1", "n2", "n3"]
RANKS_PER_NODE = [1, 2]
# A step takes at least 0.1 s. A kill may cost a rank 0.25 s, and the death of its node 30 s.
STEPS = 23
STEPS_LOST_BY_A_KILL = 3
STEPS_LOST_WITH_A_NODE = 300
# A host counts as alive for 45 s after its last sign.
SILENCE = 46
ENDLESS = 100_000
PATIENCE = 240

Report = dict[str, Any]


def cluster(*words: str) -> str:
    """What the command prints, on both streams."""
    done = subprocess.run(
        [CLUSTER, *words],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=PATIENCE,
        check=False,
    )
    assert done.returncode == 0, f"{words} failed:\n{done.stdout}"
    return done.stdout.strip()


def run(line: str) -> str:
    return cluster("run", line)


def wait_until(condition: Callable[[], bool], pause: float) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause)


def visits(report: Report, name: str = "work") -> int:
    return sum(region["visits"] for region in report["regions"] if region["short_name"] == name)


class Job:
    """A batch job on all nodes, whose one step is `srun COMMAND`."""

    def __init__(self, name: str, per_node: int, command: str, options: str = "") -> None:
        self.name = f"{name}-{per_node}"
        self.ranks = per_node * len(NODES)
        # The ranks nap between their polls. If the polls yielded too, load would show as waiting in MPI.
        step = (
            "OMPI_MCA_mpi_yield_when_idle=0 "
            f"RSINST_OUT={self.name} TRUTH=/srv/local/{self.name}.${{SLURM_RESTART_COUNT:-0}} "
            f"srun --kill-on-bad-exit {command}"
        )
        self.id = run(
            f"sbatch --parsable -N{len(NODES)} --ntasks-per-node={per_node} {options} "
            f"-o /srv/local/{self.name}-log --wrap '{step}'"
        )

    def truth(self, restart: int = 0) -> list[int]:
        """The steps that each rank has finished."""
        files = [LOCAL / f"{self.name}.{restart}.{rank}" for rank in range(self.ranks)]
        return [int(file.read_text() or 0) if file.exists() else 0 for file in files]

    def state(self) -> str:
        return run(f"squeue -h -t all -j {self.id} -o %T")

    def reach(self, steps: int) -> None:
        wait_until(lambda: min(self.truth()) >= steps, 0.2)

    def finish(self, *expected: str) -> None:
        wait_until(lambda: self.state() not in ["PENDING", "RUNNING", "COMPLETING"], 1)
        assert self.state() in expected, f"{self.state()}\n{self.output()}"

    def output(self) -> str:
        return (LOCAL / f"{self.name}-log").read_text()

    def report(self, options: str = "") -> Report:
        report: Report = json.loads(run(f"rsinst report --json {options} {self.name}"))
        return report

    def check(self, report: Report, truth: list[int], lost: int) -> str:
        """A visit that was open at the end counts in the report, and not in the truth."""
        found, causes = visits(report), report["incomplete_because"]
        outcome = f"{found} visits for {sum(truth)} steps"
        assert (report["ranks"], report["run"]["hosts"]) == (self.ranks, NODES), causes
        assert sum(truth) > 0 and sum(truth) - lost <= found <= sum(truth) + self.ranks, outcome
        assert not report["complete"] and "still running" not in str(causes), causes
        assert "rank_imbalance" not in [finding["kind"] for finding in report["findings"]]
        return outcome

    def check_killed(self) -> str:
        report = self.report()
        assert report["run"]["count"] == 1
        return self.check(report, self.truth(), STEPS_LOST_BY_A_KILL * self.ranks)

    def check_whole(self, report: Report, name: str = "work") -> str:
        assert report["complete"], report["incomplete_because"]
        assert (report["ranks"], visits(report, name)) == (self.ranks, STEPS * self.ranks)
        assert {process["exit_status"] for process in report["process_list"]} == {0}
        return f"{visits(report, name)} visits"


def normal(per_node: int) -> str:
    job = Job("normal", per_node, f"./app {STEPS}")
    job.finish("COMPLETED")
    assert job.output() == "", job.output()
    files = run(f"ls {job.name}/run-*").split()
    assert len(files) == len(NODES), files
    return job.check_whole(job.report())


def failure(mode: str, per_node: int) -> str:
    job = Job(mode, per_node, f"./app {STEPS} {mode}", "--mem=300" if mode == "oom" else "")
    job.finish("FAILED", "OUT_OF_MEMORY", "CANCELLED")
    assert job.truth()[1] >= STEPS, job.output()
    assert mode != "oom" or "memory" in job.output(), job.output()
    return job.check_killed()


def cancel(name: str, options: str, per_node: int) -> str:
    job = Job(name, per_node, f"./app {ENDLESS}")
    job.reach(STEPS)
    run(f"scancel {options} {job.id}")
    job.finish("CANCELLED", "FAILED")
    return job.check_killed()


def requeue(per_node: int) -> str:
    steps = f"$((SLURM_RESTART_COUNT ? {STEPS} : {ENDLESS}))"
    job = Job("requeue", per_node, f"./app {steps}", "--requeue")
    job.reach(STEPS)
    run(f"scontrol requeue {job.id}")
    wait_until(lambda: job.state() == "PENDING", 1)
    # Slurm would hold it for two minutes, and refuses a start in the second of the kill.
    cluster("on", "login", f"scontrol update job={job.id} StartTime=now+2")
    job.finish("COMPLETED")
    first, second = job.report("--run 1"), job.report()
    assert second["run"]["count"] == 2
    outcome = job.check(first, job.truth(), STEPS_LOST_BY_A_KILL * job.ranks)
    return f"{outcome}, then {job.check_whole(second)}"


def top(per_node: int) -> str:
    job = Job("top", per_node, f"./app {ENDLESS}")
    job.reach(1)
    screen = run(f"rsinst top --once {job.name}")
    run(f"scancel {job.id}")
    job.finish("CANCELLED")
    assert f"ranks 0-{job.ranks - 1}: still running" in screen and "work" in screen, screen
    assert "This run has ended" in run(f"rsinst top --once {job.name}")
    return "running, then ended"


def without_rebuilding(per_node: int) -> str:
    job = Job("run", per_node, f"rsinst run ./plain {STEPS}")
    job.finish("COMPLETED")
    assert job.output() == "", job.output()
    return job.check_whole(job.report(), "MPI_Ibarrier")


def analysis(per_node: int) -> str:
    job = Job("traced", per_node, f"env RSINST_TRACE=1 ./app {STEPS}")
    job.finish("COMPLETED")
    alone = job.report()
    launch = f"srun -N{len(NODES)} --ntasks-per-node={per_node} rsinst analyze"
    assert run(f"{launch} {job.name}").count("waits.analysis") == 1
    stored = job.report()
    assert stored["trace"] and stored["metrics"].keys() == alone["metrics"].keys()
    for name, value in alone["metrics"].items():
        assert abs(stored["metrics"][name] - value) <= 1e-6 * max(1, value), name
    refusal = run(f"! {launch} normal-{per_node}")
    assert refusal.count("has no trace") == 1, refusal
    return job.check_whole(stored)


def time_limit(job: Job) -> str:
    job.finish("TIMEOUT")
    return job.check_killed()


def nothing_stays() -> str:
    """A measured run removes what killed ones have left."""
    run(f"RSINST_OUT=sweep srun -N{len(NODES)} ./app 3")
    find = "find /dev/shm /tmp -maxdepth 1 -name 'rsinst*' -printf '%f\\n'"
    # The jobs that are to lose a node still run.
    for node in NODES:
        left = cluster("on", node, find).split()
        assert len(left) <= len(RANKS_PER_NODE), left
    return "nothing"


def prepared_once() -> str:
    """No other run may end meanwhile, since it would remove what the first rank hands on."""
    trace = "strace -e trace=openat -o /srv/local/opened.$SLURM_PROCID"
    run(f"srun -N{len(NODES)} --ntasks-per-node=3 sh -c 'exec {trace} rsinst run ./plain 1'")
    checked = [".checksum" in file.read_text() for file in LOCAL.glob("opened.*")]
    assert (len(checked), sum(checked)) == (3 * len(NODES), len(NODES)), checked
    for node in NODES:
        assert cluster("on", node, "find /dev/shm -name 'rsinst-handout-*'") == ""
    return f"{sum(checked)} of {len(checked)} ranks check the cache"


def half_made_folder() -> str:
    """When nodes make one folder at once, GlusterFS shows it to some as root's for a second."""
    step = "mkdir -m 555 late; (sleep 0.3; chmod 755 late) & RSINST_OUT=late exec ./app 3"
    output = run(f"srun -N1 sh -c '{step}'")
    assert output == "", output
    report = json.loads(run("rsinst report --json late"))
    assert report["complete"] and visits(report) == 3, report["incomplete_because"]
    return "3 visits"


def kill_last_node(jobs: list[Job]) -> None:
    for job in jobs:
        job.reach(STEPS_LOST_WITH_A_NODE + 2 * STEPS)
    cluster("fail", NODES[-1])
    # By itself, Slurm would give the node up after five minutes.
    time.sleep(SILENCE)
    cluster("on", "login", f"scontrol update node={NODES[-1]} state=down reason=dead")


def dead_node(job: Job) -> str:
    job.finish("NODE_FAIL")
    report, dead = job.report(), job.ranks // len(NODES)
    named = [cause for cause in report["incomplete_because"] if "fell silent" in cause]
    assert len(named) == 1 and f"host {NODES[-1]} " in named[0], report["incomplete_because"]
    lost = STEPS_LOST_WITH_A_NODE * dead + STEPS_LOST_BY_A_KILL * (job.ranks - dead)
    return job.check(report, job.truth(), lost)


def passes(name: str, test: Callable[[], str]) -> bool:
    try:
        print(f"ok      {name}: {test()}", flush=True)
    except (AssertionError, subprocess.TimeoutExpired):
        print(f"FAILED  {name}\n{traceback.format_exc()}", flush=True)
        return False
    return True


def short_jobs(per_node: int) -> list[bool]:
    tests: dict[str, Callable[[int], str]] = {
        "a normal end": normal,
        "MPI_Abort": partial(failure, "abort"),
        "a crash": partial(failure, "segv"),
        "out of memory": partial(failure, "oom"),
        "scancel": partial(cancel, "scancel", ""),
        "scancel -s KILL": partial(cancel, "kill", "-s KILL"),
        "requeueing": requeue,
        "top": top,
        "srun rsinst run": without_rebuilding,
        "srun rsinst analyze": analysis,
    }
    return [passes(f"{name}, {per_node} a node", partial(tests[name], per_node)) for name in tests]


def main() -> None:
    limited = [Job("limit", count, f"./app {ENDLESS}", "--time=1") for count in RANKS_PER_NODE]
    doomed = [Job("death", count, f"./app {ENDLESS}") for count in RANKS_PER_NODE]
    with ThreadPoolExecutor() as pool:
        short = pool.map(short_jobs, RANKS_PER_NODE)
        results = [passes(f"time limit, {j.ranks} ranks", partial(time_limit, j)) for j in limited]
        results += [result for some in short for result in some]
    results.append(passes("one rank of a node prepares", prepared_once))
    results.append(passes("a folder that is half made", half_made_folder))
    results.append(passes("what stays on the nodes", nothing_stays))
    kill_last_node(doomed)
    results += [passes(f"a dead node, {j.ranks} ranks", partial(dead_node, j)) for j in doomed]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
