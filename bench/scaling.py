#!/usr/bin/env python3
"""Measure small jobs, memory, the binding, and the growth of time with rows, threads and ranks."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import sweeps
import workloads

TALL = ("ridge-tall", "enet-tall", "logit-l2", "logit-l1", "softmax-l2")


class Figure(NamedTuple):
    what: str
    workload: str
    value: float
    target: float | None = None
    is_ceiling: bool = True

    def row(self) -> str:
        if self.target is None:
            return f"| {self.what} | {self.workload} | {self.value:.3g} | |"
        missed = self.value > self.target if self.is_ceiling else self.value < self.target
        bound = f"{'at most' if self.is_ceiling else 'at least'} {self.target:.3g}"
        return (
            f"| {self.what} | {self.workload} | {self.value:.3g} | {bound}{', missed' * missed} |"
        )


class Bench(NamedTuple):
    glmsweep: str
    data: Path
    out: Path
    repeats: int

    def fit(self, case: str, options: list[str], launcher: Sequence[str] = ()) -> dict[str, Any]:
        workload = workloads.prepare(self.data, case)
        return sweeps.fit(self.glmsweep, workload, self.out, ["--device=cpu", *options], launcher)

    def ratio(
        self, slow: tuple[str, list[str]], fast: tuple[str, list[str]], launcher: Sequence[str] = ()
    ) -> float:
        """Of the median times of two cases with their options, run in turn to share any drift."""
        pairs = [(self.fit(*slow), self.fit(*fast, launcher)) for _ in range(self.repeats)]
        first, second = (
            statistics.median(run["seconds"]["sweep"] for run in runs)
            for runs in zip(*pairs, strict=True)
        )
        return float(first / second)

    def peak_bytes(self, case: str, options: list[str], launcher: Sequence[str] = ()) -> int:
        """Resident, with mapped files, in the largest process."""
        report = self.out.with_name("peak")
        # A child of this process would start with its peak.
        self.fit(case, options, ["time", "-f%M", f"-o{report}", *launcher])
        return 1024 * int(report.read_text().split()[-1])

    def x_bytes(self, case: str) -> int:
        return os.path.getsize(workloads.prepare(self.data, case) / "X.npy")

    def scores(self) -> Any:
        return np.genfromtxt(self.out / "cv.csv", delimiter=",", names=True)["cv_mean"]


def small_jobs(bench: Bench) -> Iterator[Figure]:
    for family in ("gaussian", "binomial"):
        folder = bench.out.with_name("small")
        workloads.write(folder, workloads.Workload(family, 500, 30))
        table = np.column_stack([np.load(folder / "X.npy"), np.load(folder / "y.npy")])
        np.savetxt(folder / "data.csv", table, delimiter=",")
        command = [bench.glmsweep, "fit", f"{folder}/data.csv", "--target=31", f"--out={bench.out}"]
        times = []
        for _ in range(15):
            began = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            times.append(1000 * (time.perf_counter() - began))
        plan = json.loads((bench.out / "run.json").read_text())["plan"]
        if "too small" not in plan["device_reason"]:
            raise RuntimeError(f"a small job went to {plan['device']}: {plan['device_reason']}")
        yield Figure("Whole process, ms", f"500 × 30 {family}", statistics.median(times), 100)


def peak_memory(bench: Bench) -> Iterator[Figure]:
    for name in TALL:
        most = 1.6 * bench.x_bytes(name) / 1e6 + 200
        yield Figure("Peak memory, MB", name, bench.peak_bytes(name, []) / 1e6, most)


def streaming(bench: Bench) -> Iterator[Figure]:
    for name in ("ridge-tall", "logit-l2:4"):
        budget = bench.x_bytes(name) // 4
        within = [f"--memory={budget}"]
        what = "With a budget of X / 4: "
        yield Figure(what + "time", name, bench.ratio((name, within), (name, [])))
        expected = bench.scores()
        yield Figure(
            what + "peak memory, MB", name, bench.peak_bytes(name, within) / 1e6, budget / 1e6
        )
        yield Figure(
            what + "change of cv_mean",
            name,
            float(np.abs(bench.scores() / expected - 1).max()),
            1e-6,
        )


def ranks(bench: Bench) -> Iterator[Figure]:
    if shutil.which("mpiexec") is None:
        return
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    two = ["mpiexec", "-n", "2"]
    for name in ("logit-l2", "ridge-tall", "ridge-targets", "lasso-wide"):
        case = (name, ["--threads=1"])
        target = 1.7 if name == "logit-l2" else None
        yield Figure(
            "Speed of 2 ranks", name, bench.ratio(case, case, two), target, is_ceiling=False
        )
    share = bench.peak_bytes("ridge-tall", [], two) / bench.x_bytes("ridge-tall")
    yield Figure("Peak memory of 1 rank of 2, over X", "ridge-tall", share)


def rows(bench: Bench) -> Iterator[Figure]:
    for name in TALL:
        yield Figure(
            "Time of 10 × the rows", name, bench.ratio((name, []), (f"{name}:0.1", [])), 11
        )


def sparse_data(bench: Bench) -> Iterator[Figure]:
    yield Figure(
        "Peak memory, MB", "hashed", bench.peak_bytes("hashed", ["--keep=path"]) / 1e6, 2000
    )
    for name in ("text-l2", "text-l1"):
        tenth = f"{name}:0.1"
        yield Figure("Time of 10 × the entries", name, bench.ratio((name, []), (tenth, [])), 11)
        growth = bench.peak_bytes(name, []) / bench.peak_bytes(tenth, [])
        yield Figure("Memory of 10 × the entries", name, growth, 11)


def product_seconds(count: int) -> float:
    """A control, since two cores that share a host with others may not be twice one."""
    code = (
        "import numpy, timeit; a = numpy.ones((2000, 2000)); a @ a;"
        "print(timeit.timeit(lambda: a @ a, number=4))"
    )
    environment = os.environ | {"OMP_NUM_THREADS": str(count), "OPENBLAS_NUM_THREADS": str(count)}
    return float(subprocess.check_output([sys.executable, "-c", code], env=environment))


def threads(bench: Bench) -> Iterator[Figure]:
    products = []
    for name in workloads.STANDARD:
        gain = bench.ratio((name, ["--threads=1"]), (name, ["--threads=2"]))
        yield Figure("Speed of 2 threads", name, gain, 1.7, is_ceiling=False)
        products.append(product_seconds(1) / product_seconds(2))
    for what, pick in (("least", min), ("median", statistics.median), ("most", max)):
        yield Figure("Speed of 2 threads", f"NumPy's product, {what}", pick(products), 1.7, False)


def binding(bench: Bench) -> Iterator[Figure]:
    name = "logit-l2"
    script = [Path(__file__).with_name("binding.py"), workloads.prepare(bench.data, name)]
    over_own, over_command = [], []
    for _ in range(3 * bench.repeats):
        call, sweep = map(float, subprocess.check_output([sys.executable, *script]).split())
        over_own.append(call / sweep)
        over_command.append(call / bench.fit(name, [])["seconds"]["sweep"])
    yield Figure("Python's call, over its sweep", name, statistics.median(over_own), 1.05)
    yield Figure("Python's call, over the command's", name, statistics.median(over_command), 1.05)


MEASURES = {
    own.__name__: own
    for own in (small_jobs, peak_memory, streaming, rows, sparse_data, threads, ranks, binding)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="for scaling.json and scaling.md")
    parser.add_argument("--glmsweep", default="glmsweep", help="the executable")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--data", type=Path, help="keep the workloads in this folder")
    parser.add_argument("--measures", default=",".join(MEASURES), help="some of %(default)s")
    args = parser.parse_args()

    table = ["| Measure | Workload | Value | Target |", "|---" * 4 + "|"]
    print(*table, sep="\n", flush=True)
    figures = []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            args.glmsweep, args.data or Path(scratch), Path(scratch) / "run", args.repeats
        )
        for name in args.measures.split(","):
            for figure in MEASURES[name](bench):
                figures.append(figure._asdict())
                table.append(figure.row())
                print(table[-1], flush=True)
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / "scaling.json").write_text(json.dumps(figures, indent=1) + "\n")
    (args.out / "scaling.md").write_text("\n".join(table) + "\n")


if __name__ == "__main__":
    main()
