#!/usr/bin/env python3
"""Run one workload on the GPU under Nsight Compute, and print the time of each kernel."""

import argparse
import csv
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import workloads


def profile(glmsweep: str, workload: Path, scratch: Path) -> dict[str, list[float]]:
    """The nanoseconds of each launch, by kernel."""
    log = scratch / "ncu.csv"
    ncu = ["ncu", "--clock-control=none", "--cache-control=none", "--csv", "--print-units=base"]
    ncu += ["--metrics=gpu__time_duration.sum", f"--log-file={log}"]
    fit = [*workloads.fit_arguments(workload), "--device=cuda", "--quiet", f"--out={scratch}/run"]
    subprocess.run([*ncu, glmsweep, *fit], check=True, stdout=subprocess.DEVNULL)
    times = defaultdict(list)
    for row in csv.DictReader(line for line in log.read_text().splitlines() if line[:1] == '"'):
        times[row["Kernel Name"]].append(float(row["Metric Value"].replace(",", "")))
    return times


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", help="NAME or NAME:ROW_FACTOR")
    parser.add_argument("--glmsweep", default="glmsweep", help="the executable")
    parser.add_argument("--data", type=Path, help="keep the workload in this folder")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data = workloads.prepare(args.data or Path(folder), args.case)
        kernels = profile(args.glmsweep, data, Path(folder))
    print(f"{args.case}: {sum(map(sum, kernels.values())) / 1e6:.1f} ms in kernels")
    for name, launches in sorted(kernels.items(), key=lambda item: -sum(item[1]))[:15]:
        short = name.replace("glmsweep::detail::", "")[:100]
        print(f"{sum(launches) / 1e6:8.2f} ms {len(launches):6} launches  {short}")
