#!/usr/bin/env python3
"""Count what the jobs of job_data.py ask of a GPU, with no GPU, and print a table.

The jobs are cut down to suit a small machine.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import drawing
import workloads
from workloads import HOLDOUT, STANDARD, WORKLOADS, Workload


def probe(rows: int, features: int, classes: int, points: int) -> Workload:
    grid = (points, 10 ** (-(points - 1) / 4), HOLDOUT, (0,))
    return Workload("multinomial", rows, features, *grid, classes, drawing.embeddings, 0.1)


def biobank(family: str, min_ratio: float) -> Workload:
    return Workload(family, 4_000, 20_000, 20, min_ratio, 5, (1,), draw=drawing.genotypes)


JOBS = {
    "ridge-tall": STANDARD["ridge-tall"],
    "ridge-targets": STANDARD["ridge-targets"],
    "ridge-wide": STANDARD["ridge-wide"],
    "enet-tall": STANDARD["enet-tall"],
    "lasso-wide": STANDARD["lasso-wide"],
    "enet-large": WORKLOADS["enet-large"]._replace(rows=9_000, features=2_000),
    "logit-l2": STANDARD["logit-l2"]._replace(rows=100_000),
    "logit-l1": STANDARD["logit-l1"]._replace(rows=300_000),
    "softmax-l2": STANDARD["softmax-l2"],
    "softmax-l1": WORKLOADS["softmax-l1"]._replace(rows=6_000, features=784, min_ratio=2e-2),
    "logit-wide": WORKLOADS["logit-wide"],
    "logit-square": Workload("binomial", 4_000, 4_000, 70, 8e-3, 5, (0.5,)),
    "probe-100": probe(10_000, 768, 100, 6),
    "probe-1000": probe(10_000, 128, 1_000, 4),
    "voxels": Workload("gaussian", 900, 1_700, 20, 1e-8, 12, outputs=2_000),
    "biobank": biobank("gaussian", 0.2),
    "biobank-logit": biobank("binomial", 0.2),
    "lasso-targets": Workload("gaussian", 2_000, 500, 50, 1e-2, 5, (1,), 100),
    "text-l2": WORKLOADS["text-l2"]._replace(lambdas=8, min_ratio=1e-3),
    "text-l1": WORKLOADS["text-l1"]._replace(lambdas=20, min_ratio=0.05),
    "text-softmax": WORKLOADS["text-softmax"]._replace(lambdas=4, min_ratio=1e-2),
    "poisson-l1": WORKLOADS["poisson-l1"],
    "cox-wide": WORKLOADS["cox-wide"],
    "group-wide": WORKLOADS["group-wide"]._replace(lambdas=20, min_ratio=0.2, folds=5),
    "shuffles-ridge": Workload("gaussian", 2_000, 500, 30, 1e-6, 5),
    "shuffles-logit": Workload("binomial", 300, 100, 20, 1e-6, 5),
    "stability-lasso": Workload("gaussian", 1_000, 5_000, 20, 0.2, 5, (1,)),
    "bootstrap-logit": STANDARD["logit-l2"]._replace(lambdas=5),
}
RESAMPLING = {
    "shuffles-ridge": "--permutations=1000",
    "shuffles-logit": "--permutations=500",
    "stability-lasso": "--stability=100",
    "bootstrap-logit": "--bootstrap=200",
}
MAX_WEIGHTED = 1.5

# Each count's heading and unit.
COLUMNS = {
    "launches": ("Launches", 1),
    "median_blocks": ("Blocks a launch", 1),
    "calls": ("Library calls", 1),
    "waits": ("Waits", 1),
    "bytes_up": ("MB up", 1e6),
    "bytes_down": ("MB down", 1e6),
    "flops64": ("GFLOP, float64", 1e9),
    "flops32": ("float32", 1e9),
    "flops_tf32": ("TF32", 1e9),
    "operand_bytes": ("GB of operands", 1e9),
    "decompositions": ("Eigen, QR, SVD", 1),
}


def count(glmsweep: str, module: Path, workload: Path, out: Path, *more: str) -> dict[str, Any]:
    # Checkpoints are saved by the clock, so their downloads would count this machine's speed.
    options = ["--device=cuda", "--quiet", "--checkpoint-seconds=1e9", f"--out={out}"]
    done = subprocess.run(
        [glmsweep, *workloads.fit_arguments(workload), *options, *more],
        env=os.environ | {"GLMSWEEP_CUDA_MODULE": str(module.resolve())},
        capture_output=True,
        check=True,
        text=True,
    )
    line = [line for line in done.stderr.splitlines() if line.startswith("{")][-1]
    return {
        "methods": json.loads((out / "run.json").read_text())["plan"]["methods"],
        **json.loads(line),
    }


def describe_fill(counts: dict[str, Any]) -> str:
    """The weighted work over the plain work, and on a miss the kernel that adds the most."""
    ratio = counts["weighted_work"] / counts["work"]
    idle = counts["idle_work"]
    return f"{ratio:.2f}" + (f", missed: {max(idle, key=idle.get)}" if ratio > MAX_WEIGHTED else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=JOBS, help=", ".join(JOBS))
    parser.add_argument("--module", type=Path, required=True, help="libcounting_device.so")
    parser.add_argument("--out", type=Path, required=True, help="for counts.json")
    parser.add_argument("--glmsweep", default="glmsweep", help="the executable")
    parser.add_argument("--data", type=Path, help="keep the jobs' data in this folder")
    args = parser.parse_args()
    if unknown := set(args.jobs) - set(JOBS):
        parser.error(f"there is no job {unknown.pop()}")

    headings = ["Job", *(heading for heading, _ in COLUMNS.values()), "Weighted work"]
    print("|", " | ".join(headings), "|\n" + "|---" * len(headings) + "|")
    found = {}
    for name in args.jobs:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (args.data or Path(scratch)) / f"{name}-cut"
            if not (folder / "grid.json").exists():
                workloads.write(folder, JOBS[name])
            more = RESAMPLING.get(name, "").split()
            found[name] = count(args.glmsweep, args.module, folder, Path(scratch) / "run", *more)
        cells = [f"{found[name].get(key, 0) / unit:,.0f}" for key, (_, unit) in COLUMNS.items()]
        print("|", " | ".join([f"`{name}`", *cells, describe_fill(found[name])]), "|", flush=True)
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / "counts.json").write_text(json.dumps(found, indent=1) + "\n")


if __name__ == "__main__":
    main()
