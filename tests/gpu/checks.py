"""Checks rsinst's figures for CUDA on a real GPU. `run` says how to start it."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

SOURCES = Path(__file__).resolve().parent
PROGRAMS = {
    "work": "",
    "guest": "",
    "solver": "",
    "libraries": "-lnccl -lcublas",
    "own_cupti": "-lcupti",
}
BYTES = 4 << 20
# The two ways to measure a program.
WAYS = ["./{}.probed", "rsinst run -cuda ./{}"]


def attempt(line: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        line, shell=True, capture_output=True, text=True, timeout=200, check=False
    )


def run(line: str) -> str:
    result = attempt(line)
    assert result.returncode == 0, f"{line}: {result}"
    return result.stdout


def expect(found: object, expected: object, what: str) -> None:
    assert found == expected, f"{what}: {found}, not {expected}"


class Measurement:
    """A measured run, and its report."""

    def __init__(self, line: str) -> None:
        self.folder = tempfile.mkdtemp(dir=".")
        self.result = attempt(f"RSINST_OUT={self.folder} {line}")
        self.report: dict[str, Any] = json.loads(run(f"rsinst report --json {self.folder}"))

    def paths(self, tail: str) -> list[dict[str, Any]]:
        """The call paths that end in `a > b > c`."""
        paths, regions = self.report["call_paths"], self.report["regions"]

        def ends_in(index: int | None, names: list[str]) -> bool:
            if not names or index is None:
                return not names
            path = paths[index]
            return regions[path["region"]]["short_name"] == names[-1] and ends_in(
                path["parent"], names[:-1]
            )

        return [path for index, path in enumerate(paths) if ends_in(index, tail.split(" > "))]

    def sum(self, tail: str, key: str = "visits") -> Any:
        return sum(path.get(key, 0) for path in self.paths(tail))


def build() -> None:
    lines = [
        f"{wrapper} nvcc -O2 -arch=native {SOURCES}/{name}.cu {flags} -o {name}{suffix}"
        for name, flags in PROGRAMS.items()
        for wrapper, suffix in [("", ""), ("rsinst -strict -cuda", ".probed")]
    ]
    # A program that does not build fails the checks that need it.
    with ThreadPoolExecutor() as pool:
        for failure in (result for result in pool.map(attempt, lines) if result.returncode):
            print(failure.args, failure.stderr, sep="\n")


def device_code_is_unchanged() -> None:
    for name in ["work", "solver"]:
        expect(run(f"cuobjdump -sass {name}.probed"), run(f"cuobjdump -sass {name}"), name)


def counts_and_bytes_are_exact() -> None:
    result = run("./work").splitlines()[0]
    for way in WAYS:
        measured = Measurement(way.format("work"))
        expect((measured.result.stdout.splitlines()[0], measured.result.stderr), (result, ""), way)
        for path, visits in {
            "main > cudaMalloc": 2,
            "main > cudaMemcpy": 5,
            "main > cudaMemcpy > copy to device": 3,
            "main > cudaMemcpy > copy from device": 1,
            "main > cudaMemset > fill": 1,
            "time_long_kernels > cudaLaunchKernel > iterate": 10,
            "use_streams > cudaLaunchKernel": 5000,
            "use_streams > cudaLaunchKernel > add": 5000,
            "replay_graph > cudaGraphLaunch": 7,
            "replay_graph > cudaGraphLaunch > in_graph": 21,
            "in_graph": 21,
            "launch_and_leave > cudaLaunchKernel > from_thread": 5,
        }.items():
            expect(measured.sum(path), visits, f"{way}: {path}")
        moved = [
            measured.report["metrics"][f"bytes_{key}"]
            for key in ["to_device", "from_device", "copied"]
        ]
        expect(moved, [3 * BYTES, BYTES // 2, 8 * BYTES], f"{way}: bytes")
        expect(measured.report["complete"], True, f"{way}: complete")


def kernel_times_agree_with_events() -> None:
    for way in WAYS:
        measured = Measurement(way.format("work"))
        ratio = measured.sum("iterate", "device_time") / float(
            measured.result.stdout.splitlines()[1]
        )
        print(f"  {way.format('work')}: {ratio:.4f} of the events' time")
        assert abs(ratio - 1) <= 0.05


def a_trace_has_a_row_for_each_stream() -> None:
    for way in WAYS:
        measured = Measurement("RSINST_TRACE=1 " + way.format("work"))
        run(f"rsinst export --format perfetto -o {measured.folder}/trace {measured.folder}")
        trace = Path(measured.folder, "trace").read_bytes()
        # The default stream, two more, and the graph's.
        expect([f"queue {row}".encode() in trace for row in range(4)], [True] * 4, way)
        expect(measured.sum("add"), 5001, way)


def libraries_kernels_have_their_names() -> None:
    for way in WAYS:
        measured = Measurement(way.format("libraries"))
        expect(measured.result.stdout, "cudaSuccess\n", way)
        kernels = [region for region in measured.report["regions"] if region.get("device_time")]
        for part in ["ncclDevKernel", "gemm"]:
            expect(
                sum(kernel["visits"] for kernel in kernels if part in kernel["name"]),
                4,
                f"{way}: {part}",
            )


def the_program_notices_nothing() -> None:
    for what, launches in {
        "hide": 0,
        "fork": 20,
        "fork-late": 10,
        "destructor": 10,
        "reset": 21,
        "unfinished": 11,
        "kill": 10,
    }.items():
        plain = attempt(f"./guest {what}")
        for way in WAYS:
            measured = Measurement(f"{way.format('guest')} {what}")
            found = measured.result
            expect(
                (found.returncode, found.stdout, found.stderr),
                (plain.returncode, plain.stdout, plain.stderr),
                what,
            )
            expect(measured.sum("spin"), launches, f"{way} {what}")


def other_tools_go_first() -> None:
    for way in WAYS:
        measured = Measurement(way.format("own_cupti")).result
        expect(measured.stdout, run("./own_cupti"), way)
        expect(
            [line.endswith("goes first") for line in measured.stderr.splitlines()],
            [True],
            measured.stderr,
        )
    if shutil.which("compute-sanitizer"):
        plain = attempt("compute-sanitizer ./guest nothing").stdout
        expect(
            attempt("compute-sanitizer ./guest.probed nothing").stdout, plain, "compute-sanitizer"
        )


def overhead_ratios(arguments: str) -> list[float]:
    """For each way, the median over interleaved rounds of its time for the solver's steps over the plain time."""
    rounds = [
        [run(f"{way.format('solver')} {arguments}").split() for way in ["./{}", *WAYS]]
        for _ in range(7)
    ]
    expect(len({result for outputs in rounds for result, _ in outputs}), 1, "different results")
    times = [[float(seconds) for _, seconds in outputs] for outputs in rounds]
    ratios = [statistics.median(seconds[way] / seconds[0] for seconds in times) for way in (1, 2)]
    step = statistics.median(seconds[0] for seconds in times) / int(arguments.split()[1]) * 1e6
    print(
        f"  {step:.1f} us a step: {ratios[0]:.3f} x with probes, {ratios[1]:.3f} x under rsinst run"
    )
    return ratios


def overhead_is_small() -> None:
    assert max(overhead_ratios("4096 5000")) <= 1.05
    # Kernels that are shorter than their launch show the cost of each; there is no target for it.
    overhead_ratios("256 50000")


CHECKS: list[Callable[[], None]] = [
    device_code_is_unchanged,
    counts_and_bytes_are_exact,
    kernel_times_agree_with_events,
    a_trace_has_a_row_for_each_stream,
    libraries_kernels_have_their_names,
    the_program_notices_nothing,
    other_tools_go_first,
    overhead_is_small,
]


def passes(check: Callable[[], None]) -> bool:
    print(check.__name__, flush=True)
    try:
        check()
    except (AssertionError, subprocess.TimeoutExpired):
        traceback.print_exc(file=sys.stdout)
        return False
    return True


def main() -> int:
    rsinst, *names = sys.argv[1:]
    checks = [check for check in CHECKS if not names or check.__name__ in names]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rsinst").symlink_to(Path(rsinst).resolve(strict=True))
        os.environ.update(PATH=f"{folder}:{os.environ['PATH']}", RSINST_CACHE=f"{folder}/cache")
        os.chdir(folder)
        print(run("nvidia-smi -L; nvcc --version | grep release"), end="")
        build()
        passed = sum(map(passes, checks))
    print(f"{passed} passed, {len(checks) - passed} failed")
    return int(passed < len(checks) or not checks)


if __name__ == "__main__":
    sys.exit(main())
