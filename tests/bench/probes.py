"""The cost of single events, of starting, and in memory."""

import os
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from timing import REPOSITORY, Bench, Timing, interleave, shell, show

PROGRAMS = REPOSITORY / "tests/programs"
UFTRACE = "uftrace record --no-event --no-sched -d uftrace.data"


def build(bench: Bench, source: Path, compiler: str) -> None:
    """Makes NAME.plain, NAME.probed and NAME.pg."""
    for suffix, command in [
        ("plain", compiler),
        ("probed", f"rsinst -functions=all {compiler}"),
        ("pg", f"{compiler} -pg"),
    ]:
        shell(
            f'{command} -O2 "$SOURCE" -o {source.stem}.{suffix}', bench.folder, SOURCE=str(source)
        )


def rounds_of(bench: Bench, lines: Mapping[str, str]) -> list[dict[str, Timing]]:
    """Interleaves shell lines, and with them the program that prints the floor."""
    if not (bench.folder / "call_cost.plain").exists():
        build(bench, PROGRAMS / "bench/call_cost.c", "gcc")
    tidy = "status=$?; rm -rf uftrace.data* *.rsinst; exit $status"
    lines = {"floor": "./call_cost.plain", **lines}
    return interleave(
        bench.rounds,
        {name: partial(shell, f"{line}; {tidy}", bench.folder) for name, line in lines.items()},
    )


def floors(
    rounds: list[dict[str, Timing]], contender: str, figure: str, plain: str = "plain"
) -> list[float]:
    return [
        (r[contender].figure(figure) - r[plain].figure(figure)) / r["floor"].figure("clocks")
        for r in rounds
    ]


def calls(bench: Bench) -> None:
    targets = {"off": 1.3, "count": 0.3, "auto": 0.08}
    lines = {setting: f"RSINST_ADAPT={setting} ./call_cost.probed" for setting in targets}
    rounds = rounds_of(bench, {**lines, "uftrace": f"{UFTRACE} --no-libcall ./call_cost.pg"})
    show(
        "floor: two reads of the cycle counter", (r["floor"].figure("clocks") for r in rounds), "ns"
    )
    for setting, target in targets.items():
        show(
            f"visit, RSINST_ADAPT={setting}",
            floors(rounds, setting, "call", "floor"),
            "floors",
            target,
        )
    show("visit, uftrace", floors(rounds, "uftrace", "call", "floor"), "floors")


def nvtx(bench: Bench) -> None:
    (headers,) = (REPOSITORY / "target/venv").glob("lib/*/site-packages/nvidia/cu13/include")
    for suffix, compiler in [("plain", "gcc"), ("probed", "rsinst -user gcc")]:
        shell(
            f'{compiler} -O2 -I "$HEADERS" "$SOURCE" -o nvtx_cost.{suffix}',
            bench.folder,
            HEADERS=str(headers),
            SOURCE=str(PROGRAMS / "bench/nvtx_cost.c"),
        )
    lines = {setting: f"RSINST_ADAPT={setting} ./nvtx_cost.probed" for setting in ["auto", "off"]}
    rounds = rounds_of(bench, {**lines, "plain": "./nvtx_cost.plain"})
    for setting in lines:
        show(f"NVTX range, RSINST_ADAPT={setting}", floors(rounds, setting, "range"), "floors", 2)


def mpi(bench: Bench) -> None:
    build(bench, PROGRAMS / "bench/mpi_cost.c", "mpicc")
    lines = {
        "plain": "./mpi_cost.plain",
        "rsinst": "./mpi_cost.probed",
        "uftrace": f"{UFTRACE} ./mpi_cost.pg",
    }
    rounds = rounds_of(bench, {name: f"mpirun -np 1 {line}" for name, line in lines.items()})
    show("MPI call", floors(rounds, "rsinst", "mpi_call"), "floors", 2)
    show("MPI call, uftrace", floors(rounds, "uftrace", "mpi_call"), "floors")


def openmp(bench: Bench) -> None:
    build(bench, PROGRAMS / "bench/omp_cost.c", "gcc -fopenmp")
    lines = {
        "plain": "./omp_cost.plain",
        "rsinst": "./omp_cost.probed",
        "uftrace": f"{UFTRACE} ./omp_cost.pg",
    }
    rounds = rounds_of(bench, {name: f"OMP_PROC_BIND=true {line}" for name, line in lines.items()})
    for name, label, targets in [("rsinst", "", (4, 1.25)), ("uftrace", ", uftrace", (None, None))]:
        show(f"OpenMP task{label}", floors(rounds, name, "task"), "floors", targets[0])
        ratios = (
            r[name].figure("parallel_for") / r["plain"].figure("parallel_for") for r in rounds
        )
        show(f"small parallel for{label}", ratios, "x plain", targets[1])


def spawn_time(program: Path, environment: Mapping[str, str]) -> float:
    start = time.perf_counter()
    os.waitpid(os.posix_spawn(program, [program.name], environment), 0)
    return time.perf_counter() - start


def startup(bench: Bench) -> None:
    source = bench.folder / "empty.c"
    source.write_text("int main(void) { return 0; }\n")
    build(bench, source, "gcc")
    environment = {**os.environ, "RSINST_OUT": str(bench.folder / "empty.rsinst")}
    contenders: dict[str, Callable[[], float]] = {
        name: partial(spawn_time, source.with_suffix(f".{name}"), environment)
        for name in ["plain", "probed"]
    }
    rounds = interleave(30 * bench.rounds, contenders)
    show(
        "start and exit of an empty program",
        (1e3 * (r["probed"] - r["plain"]) for r in rounds),
        "ms more",
        1,
    )


def footprint(bench: Bench, command: str) -> tuple[int, int]:
    """Bytes of resident memory beyond the plain program's, and of the profile."""
    peaks = [
        int(shell(f"env time -f %M ./sizes.{kind} {command} 2>&1", bench.folder).output)
        for kind in ["plain", "probed"]
    ]
    size = int(
        shell("cat sizes.probed.rsinst/*/* | wc -c; rm -r sizes.probed.rsinst", bench.folder).output
    )
    return 1024 * (peaks[1] - peaks[0]), size


def memory(bench: Bench) -> None:
    threads, paths = 1000, 150_000
    build(bench, PROGRAMS / "runtime/sizes.c", "gcc -pthread")
    base = footprint(bench, "deep 1")
    for index, what in enumerate(["memory", "file"]):
        show(f"{what} of a process with one thread", [base[index] / 2**20], "MiB", 1)
        show(
            f"{what} for each further thread",
            [(footprint(bench, f"threads {threads}")[index] - base[index]) / threads / 2**20],
            "MiB",
            1,
        )
        show(
            f"{what} for each call path",
            [(footprint(bench, f"deep {paths}")[index] - base[index]) / paths],
            "bytes",
            200,
        )
