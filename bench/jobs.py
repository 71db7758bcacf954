#!/usr/bin/env python3
"""Time the jobs of job_data.py through the Python package, and give each kernel's share.

Each job has a new process, in which a small sweep starts the GPU. A quick job then runs three
times: first, again, and under the profiler. A long one runs once, under the profiler.
"""

import argparse
import ast
import hashlib
import json
import multiprocessing
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import job_data
import numpy as np
import timeline
import torch

import glmsweep

MOST_QUICK_SECONDS = 1
SECONDS_TO_DRAW = 90


class OutOfTime(Exception):
    pass


def sweep(x: Any, y: Any, options: dict[str, Any], limit: float) -> dict[str, Any]:
    began = time.perf_counter()

    def progress(done: int, models: int) -> None:
        if done < models and time.perf_counter() - began > limit:
            raise OutOfTime(f"{done} of {models} models after {time.perf_counter() - began:.0f} s")

    try:
        result = glmsweep.sweep(x, y, progress=progress, **options)
    except OutOfTime as error:
        return {"stopped": str(error)}
    call = time.perf_counter() - began
    seconds, table = result.run["seconds"], result.cv_table
    bits = hashlib.sha256(table["cv_mean"].tobytes())
    # The coefficients may take gigabytes, so they are hashed a target or class at a time.
    for row in np.atleast_2d(result.coef):
        bits.update(row.tobytes())
    return {
        "sweep": round(seconds["sweep"], 4),
        "call": round(call, 4),
        "device_start": round(seconds["device_start"], 4),
        "phases": {name: round(value, 4) for name, value in seconds["phases"].items()},
        "models": result.run["models"],
        "not_converged": int((~table["converged"]).sum()),
        "best_score": float(table["cv_mean"].min()),
        "most_terms": int(table["nonzero"].max()),
        "bits": bits.hexdigest()[:12],
        "plan": result.run["plan"],
    }


def measure(case: str, args: argparse.Namespace) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each run with its name, as soon as it ends."""
    name, *settings = case.split(",")
    job = job_data.miniature(job_data.JOBS[name]) if args.miniature else job_data.JOBS[name]
    x, y, options = job_data.draw(job, args.scale, args.device)
    options |= {key: ast.literal_eval(value) for key, value in (s.split("=") for s in settings)}
    torch.cuda.empty_cache()
    glmsweep.sweep(
        np.random.default_rng(0).random((3000, 20)), np.arange(3000) % 2, device=args.device
    )

    def run() -> dict[str, Any]:
        return sweep(x, y, options | {"device": args.device}, args.limit)

    if (job.target or 0) <= MOST_QUICK_SECONDS:
        first = run()
        yield "first", first
        if first.get("sweep", np.inf) <= MOST_QUICK_SECONDS:
            yield "again", run()
    yield "traced", timeline.trace(run) if args.device != "cpu" else run()


def describe(title: str, run: dict[str, Any]) -> str:
    lines = [f"{title}: {run.get('sweep', run.get('stopped'))}"]
    if "sweep" in run:
        lines[0] += f" s ({', '.join(f'{name} {s:.3f}' for name, s in run['phases'].items())})"
    if "kernels" in run:
        lines.append(f"GPU busy {run['gpu_busy']:.3f} s in {run['launches']} kernels and copies")
        largest = list(run["kernels"].items())[:3]
        lines += [f"{seconds:8.3f} s {count:6} x {name}" for name, (count, seconds) in largest]
    return "\n    ".join(lines)


def report(case: str, args: argparse.Namespace) -> None:
    """Exits with 1 unless every run finishes, converges and gives the same bits."""
    warnings.simplefilter("ignore")
    size = "miniature" if args.miniature else args.scale
    target = job_data.JOBS[case.split(",")[0]].target
    runs = []
    for name, run in measure(case, args):
        runs.append(run)
        print(describe(f"{case}, target {target}, {name}", run), flush=True)
        if args.json:
            with args.json.open("a") as lines:
                print(json.dumps({"job": case, "scale": size, "run": name} | run), file=lines)
    if any(run.get("not_converged") != 0 for run in runs):
        sys.exit(f"{case}: FAILED, since it stopped or a model did not converge")
    if len({run["bits"] for run in runs}) > 1:
        sys.exit(f"{case}: FAILED, since the runs gave different bits")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    with_targets = [name for name, job in job_data.JOBS.items() if job.target]
    parser.add_argument(
        "jobs", nargs="*", default=with_targets, help="NAME, or NAME,option=value,..."
    )
    parser.add_argument("--limit", type=float, default=60, help="stop a sweep after these seconds")
    parser.add_argument("--scale", type=float, default=1, help="multiply the row counts")
    parser.add_argument("--miniature", action="store_true", help="tiny jobs, for a rehearsal")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--json", type=Path, help="append a line for each run to this file")
    args = parser.parse_args()
    if unknown := {case.split(",")[0] for case in args.jobs} - set(job_data.JOBS):
        parser.error(f"there is no job {unknown.pop()}; there are {', '.join(job_data.JOBS)}")

    has_failed = False
    for case in args.jobs:
        child = multiprocessing.get_context("fork").Process(target=report, args=(case, args))
        child.start()
        # A sweep can be stopped only between kernels, and one kernel may run for minutes.
        child.join(SECONDS_TO_DRAW + 2 * args.limit)
        if child.is_alive():
            child.kill()
            child.join()
            print(f"{case}: killed", flush=True)
        has_failed |= child.exitcode != 0
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
