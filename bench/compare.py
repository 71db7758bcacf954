#!/usr/bin/env python3
"""Race glmsweep against the installed peers on the same folds and grid; write JSON and a table.

Beside each time is the worst certificate on the tool's path on all rows, computed here in NumPy.
"""

import argparse
import functools
import importlib.metadata
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import check_run
import numpy as np
import peers
import sweeps
import workloads

HERE = Path(__file__).parent
TIMED_OUT = 124


class Race(NamedTuple):
    workload: str
    peers: tuple[str, ...]  # The one that is expected to be fastest comes first.
    targets: dict[str, float]  # glmsweep's speed over a peer's.
    options: tuple[str, ...] = ()
    rows: float = 1
    max_passes: float | None = None  # A target for the passes a model.


SUITES = {
    "cpu": [
        Race("ridge-tall", ("scikit-learn", "himalaya", "glmnet"), {"glmnet": 80}),
        Race("ridge-tall", ("RidgeCV",), {}, ("--loo",)),
        Race("ridge-targets", ("himalaya",), {"himalaya": 12}),
        Race("ridge-wide", ("himalaya",), {"himalaya": 4}, ("--no-standardize",)),
        Race("ridge-wide", ("himalaya", "glmnet"), {"himalaya": 1.3}),
        Race("ridge-wide", ("RidgeCV",), {"RidgeCV": 2}, ("--loo",)),
        Race("enet-tall", ("glmnet", "scikit-learn"), {"scikit-learn": 80}),
        Race("lasso-wide", ("glmnet", "scikit-learn"), {"glmnet": 3}),
        Race("logit-l2", ("scikit-learn", "glmnet"), {"glmnet": 25}),
        Race("logit-l1", ("glmnet",), {"glmnet": 8}),
        Race("softmax-l2", ("scikit-learn", "glmnet"), {"scikit-learn": 8}),
        Race("mice", ("glmnet", "adelie"), {"glmnet": 6}),
        Race("logit-wide", ("adelie", "glmnet"), {"adelie": 6}),
        Race("logit-square", ("glmnet", "adelie"), {"glmnet": 4}),
        Race("probe", ("scikit-learn",), {"scikit-learn": 6}, max_passes=15),
        Race("softmax-l1", ("glmnet",), {"glmnet": 10}),
        Race("text-sms-l2", ("scikit-learn",), {"scikit-learn": 5}),
        Race("text-sms-l1", ("glmnet",), {"glmnet": 5}),
        Race("text-l2", ("scikit-learn",), {"scikit-learn": 5}),
        Race("text-l1", ("glmnet",), {"glmnet": 4}),
        Race("text-softmax", ("scikit-learn",), {"scikit-learn": 4}),
        Race("poisson-l1", ("glmnet",), {"glmnet": 15}),
        Race("motor", ("glmnet",), {"glmnet": 4}),
        Race("cox-wide", ("adelie", "glmnet"), {"adelie": 3}),
        Race("group-wide", ("adelie",), {"adelie": 5}),
    ],
    "gpu": [
        Race("ridge-tall", ("PyTorch",), {"PyTorch": 2}, rows=10),
        Race("ridge-targets", ("himalaya-torch",), {"himalaya-torch": 2}),
        Race("logit-l2", ("PyTorch",), {"PyTorch": 10}, rows=20),
    ],
}


def worst_certificate(workload: Path, path: peers.Array, standardize: bool = True) -> float:
    """Of a path on all rows, which may be flat and may stop short of the grid's end."""
    grid = json.loads((workload / "grid.json").read_text())
    x, y = check_run.load(workload, grid["family"])
    if grid["family"] == "gaussian":
        y = y[:, : peers.CHECKED_TARGETS]
    outputs = 1 if grid["family"] in ("poisson", "cox") else y.shape[1]
    path = path[:, :outputs] if path.ndim == 3 else path.reshape(-1, outputs, 1 + x.shape[1])
    points = [(value, p["l1_ratio"]) for p in grid["paths"] for value in p["lambdas"]]
    lambdas, ratios = np.array(points[: len(path)]).T
    standardize = standardize and workloads.standardizes(workload)
    groups = workloads.load_extra(workload, "feature_groups")
    return check_run.certificate(grid["family"], x, y, path, lambdas, ratios, standardize, groups)


def is_installed(peer: str) -> bool:
    if peer == "glmnet":
        probe = ["Rscript", "-e", "library(glmnet); library(jsonlite); library(doParallel)"]
        return (
            bool(shutil.which("Rscript"))
            and not subprocess.run(probe, capture_output=True).returncode
        )
    installed = {package.name for package in importlib.metadata.distributions()}
    return installed.issuperset(peers.PEERS[peer][1])


@functools.cache
def run_peer(peer: str, workload: Path, device: str, limit: float | None) -> dict[str, Any]:
    """Its time and certificate, or the reason why it has none."""
    if not is_installed(peer):
        return {"reason": "not installed"}
    with tempfile.NamedTemporaryFile() as path_file:
        command: list[str | Path] = (
            ["Rscript", HERE / "r/cv_glmnet.R"]
            if peer == "glmnet"
            else [sys.executable, HERE / "peers.py", "--device", device, peer]
        )
        # timeout also stops the peer's own worker processes.
        done = subprocess.run(
            ["timeout", str(limit or 0), *command, workload, path_file.name], stdout=subprocess.PIPE
        )
        if done.returncode == TIMED_OUT:
            return {"reason": f"stopped after {limit:.0f} s"}
        if done.returncode != 0:
            return {"reason": "failed"}
        result = json.loads(done.stdout)
        return {**result, "kkt": worst_certificate(workload, np.fromfile(path_file.name))}


def run_own(args: argparse.Namespace, race: Race, workload: Path, out: Path) -> dict[str, Any]:
    options = ["--device", args.device, *race.options]
    runs = [sweeps.fit(args.glmsweep, workload, out, options) for _ in range(args.repeats)]
    seconds = [run["seconds"]["sweep"] for run in runs]
    converged = sweeps.has_converged(out)
    sweeps.fit(args.glmsweep, workload, out, [*options, "--keep", "path"])
    path = np.load(out / "path.npy", mmap_mode="r")
    return {
        "version": runs[0]["version"],
        "plan": runs[0]["plan"],
        "models": runs[0]["models"],
        "seconds": statistics.median(seconds),
        "all_seconds": seconds,
        "converged": converged,
        "kkt": worst_certificate(workload, path, "--no-standardize" not in race.options),
    }


def run_peers(args: argparse.Namespace, race: Race, workload: Path) -> dict[str, dict[str, Any]]:
    """Unless --finish is given, a peer is stopped once it cannot be the fastest.

    The margin allows for loading the data, and for the untimed fit that gives its certificate.
    """
    results: dict[str, dict[str, Any]] = {}
    for peer in race.peers:
        times = [result["seconds"] for result in results.values() if "seconds" in result]
        limit = 1.3 * min(times) + 10 if times and not args.finish else None
        results[peer] = run_peer(peer, workload, args.device, limit)
    return results


def table_row(race: Race, own: dict[str, Any], name: str, peer: dict[str, Any]) -> str:
    cells = [" ".join([race.workload, *race.options]), f"{own['seconds']:.2f}"]
    cells.append(f"{own['kkt']:.0e}" if own["converged"] else "not converged")
    target = f"{race.targets[name]:g}" if name in race.targets else ""
    if "seconds" in peer:
        ratio = peer["seconds"] / own["seconds"]
        cells += [peer["version"], f"{peer['seconds']:.1f}", f"{peer['kkt']:.0e}", f"{ratio:.1f}"]
        cells.append(target + (", missed" if ratio < race.targets.get(name, 0) else ""))
        if race.max_passes:
            passes = own["plan"]["passes_per_model"]
            cells[-1] += f"; {passes:.1f} of {race.max_passes:g} passes a model"
            cells[-1] += ", missed" if passes > race.max_passes else ""
    else:
        cells += [name, peer["reason"], "", "", target]
    return f"| {' | '.join(cells)} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help="only these")
    parser.add_argument("--out", type=Path, required=True, help="for peers.json and peers.md")
    parser.add_argument("--glmsweep", default="glmsweep", help="the executable")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--suite", choices=SUITES, help="by default, the device's")
    parser.add_argument("--rows", type=float, default=1, help="multiply the row counts")
    parser.add_argument("--finish", action="store_true", help="let slower peers run to the end")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=3, help="of glmsweep; a peer runs once")
    parser.add_argument(
        "--data", type=Path, help="keep the workloads here; any that it has are used"
    )
    args = parser.parse_args()
    races = SUITES[args.suite or ("cpu" if args.device == "cpu" else "gpu")]
    if unknown := set(args.workloads) - {race.workload for race in races}:
        parser.error(f"the suite has no workload {', '.join(sorted(unknown))}")

    args.out.mkdir(parents=True, exist_ok=True)
    table = [
        "| Workload | Seconds | kkt | Peer | Seconds | kkt | Ratio | Target |",
        "|---" * 8 + "|",
    ]
    print(*table, sep="\n", flush=True)
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        for race in races:
            if args.workloads and race.workload not in args.workloads:
                continue
            rows = race.rows * args.rows
            try:
                workload = workloads.prepare(
                    args.data or Path(scratch), f"{race.workload}:{rows:g}", args.seed
                )
            except FileNotFoundError as error:
                print(f"{race.workload} is left out: there is no {error.filename}", file=sys.stderr)
                continue
            own = run_own(args, race, workload, Path(scratch) / "run")
            rivals = run_peers(args, race, workload)
            results.append({**race._asdict(), "rows": rows, "glmsweep": own, "peers": rivals})
            for name, peer in rivals.items():
                table.append(table_row(race, own, name, peer))
                print(table[-1], flush=True)
            (args.out / "peers.json").write_text(json.dumps(results, indent=1) + "\n")
            (args.out / "peers.md").write_text("\n".join(table) + "\n")
    return 0 if all(result["glmsweep"]["converged"] for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
