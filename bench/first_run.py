#!/usr/bin/env python3
"""Test and time glmsweep on a GPU within a fixed time, with the most valuable work first.

The bundle's `first` stage runs this. Every line is written as it comes, so a run that is cut off
keeps what it has: tests.txt has the output of the tests, and jobs.jsonl the times and profiles.
"""

import argparse
import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

BUNDLE = Path(__file__).parents[1]
# Between them these suites reach every method, family and form of x.
KEY_SUITES = ("Agreement", "Families", "Penalties", "Methods", "Sparse", "Metrics", "Resampling")
QUICK_JOBS = ("logit-l2", "ridge-tall", "lasso-wide", "softmax-l2", "logit-l1", "ridge-targets")
LONG_JOBS = ("enet-large", "voxels", "biobank", "probe-1000", "biobank-logit", "text-l2")
# The share of the time by which each of the four steps must have ended.
ENDS = (0.2, 0.4, 0.55, 1)
# How GoogleTest, pytest and jobs.py report a failure.
FAILURE = re.compile("FAILED[ ,]")
# The process groups of the tasks under way.
running: set[int] = set()


class Task(NamedTuple):
    name: str
    command: list[str]


def verifications(folder: Path, device: str) -> list[Task]:
    """A ridge and a lasso path of each family. The command fails unless --verify agrees."""
    random = np.random.default_rng(0)
    x = random.normal(size=(20_000, 30))
    z = x[:, :5] @ random.normal(size=(5, 4)) / 3
    mean = np.exp(z[:, 0])
    counts = random.poisson(mean)
    targets = {
        "gaussian": z[:, 0] + random.normal(size=len(x)),
        "binomial": z[:, 0] + random.logistic(size=len(x)) > 0,
        "multinomial": (z + random.gumbel(size=z.shape)).argmax(axis=1),
        "poisson": counts,
        "gamma": random.gamma(2, mean / 2),
        "tweedie": random.gamma(counts, 1.0),
        "negative-binomial --theta 2": random.poisson(random.gamma(2, mean / 2)),
        "cox": np.column_stack([random.exponential(1 / mean), random.random(len(x)) < 0.7]),
    }
    np.save(folder / "x.npy", x)
    tasks = []
    for k, (family, y) in enumerate(targets.items()):
        np.save(folder / f"y{k}.npy", y)
        files = [f"{folder}/x.npy", "--y", f"{folder}/y{k}.npy", "--out", f"{folder}/run{k}"]
        options = f"--family {family} --l1-ratio 0,1 --n-lambdas 20 --folds 3 --device {device}"
        command = ["glmsweep", "fit", *files, *options.split(), "--verify", "--quiet"]
        tasks.append(Task(f"verify {family.split()[0]}", command))
    return tasks


def suites(program: Path, device: str) -> list[Task]:
    """A process for each, so that a fault which spoils a CUDA context loses only one suite."""
    arguments = [str(program), f"--gtest_filter=*/{device}", "--gtest_list_tests"]
    listed = subprocess.run(arguments, check=True, capture_output=True, text=True).stdout
    return [
        Task(suite, [str(program), f"--gtest_filter={suite}.*/{device}"])
        for suite in re.findall(r"^(\S+)\.$", listed, re.MULTILINE)
    ]


def kill(group: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)


def end_at_once(number: int, _frame: object) -> None:
    """A task left behind would hold the GPU, and spoil the next run's times."""
    for group in running.copy():
        kill(group)
    os._exit(128 + number)


def run(task: Task, deadline: float, log: TextIO, settings: dict[str, str]) -> str:
    """Returns how it ended. At the deadline it is killed, with any processes that it started."""
    if time.monotonic() >= deadline:
        return "not started"
    with subprocess.Popen(
        task.command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        env=os.environ | settings,
        start_new_session=True,
    ) as process:
        running.add(process.pid)
        timer = threading.Timer(deadline - time.monotonic(), kill, [process.pid])
        timer.start()
        has_failed = False
        for line in process.stdout or ():
            log.write(f"{task.name}| {line}")
            log.flush()
            has_failed |= bool(FAILURE.search(line))
        timer.cancel()
    running.remove(process.pid)
    if process.returncode == 0:
        return "passed"
    return "cut off" if time.monotonic() >= deadline and not has_failed else "FAILED"


def run_tests(tasks: list[Task], deadline: float, log: TextIO, device: str) -> dict[str, str]:
    """Several at a time, because most of a test's time goes on the host's own checks."""
    settings = {
        "GLMSWEEP_REQUIRE_GPU": "1",
        "GLMSWEEP_TEST_DEVICE": device,
        "OMP_NUM_THREADS": "2",
        "OMP_WAIT_POLICY": "passive",
    }
    if device == "cpu":
        del settings["GLMSWEEP_REQUIRE_GPU"]

    def report(task: Task) -> str:
        ending = run(task, deadline, log, settings)
        if ending not in ("passed", "not started"):
            print(f"{task.name}: {ending}", flush=True)
        return ending

    with ThreadPoolExecutor(min(max(len(os.sched_getaffinity(0)) // 2, 2), 8)) as pool:
        endings = dict(zip((task.name for task in tasks), pool.map(report, tasks), strict=True))
    print(f"{list(endings.values()).count('passed')} of {len(tasks)} passed", flush=True)
    return endings


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seconds", type=float, default=510)
    parser.add_argument("--rehearse", action="store_true", help="on the CPU, with tiny jobs")
    args = parser.parse_args()
    device = "cpu" if args.rehearse else "cuda"
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, end_at_once)
    began = time.monotonic()
    ends = [began + share * args.seconds for share in ENDS]

    def time_jobs(name: str, jobs: tuple[str, ...], limit: int, deadline: float) -> dict[str, str]:
        """Nothing else runs meanwhile."""
        options = ["--limit", str(limit), "--device", device, *["--miniature"] * args.rehearse]
        script = [sys.executable, str(BUNDLE / "bench/jobs.py"), "--json", f"{args.out}/jobs.jsonl"]
        return {name: run(Task(name, [*script, *options, *jobs]), deadline, sys.stdout, {})}

    with tempfile.TemporaryDirectory() as folder, (args.out / "tests.txt").open("w") as log:
        sweeps = suites(BUNDLE / "bin/sweep_tests", device)
        pytest = [sys.executable, "-m", "pytest", "-v", "-p", "no:cacheprovider", f"{BUNDLE}/tests"]
        first = [
            *verifications(Path(folder), device),
            *suites(BUNDLE / "lib/engine_tests", device),
            *(task for task in sweeps if task.name in KEY_SUITES),
            Task("python", pytest),
        ]
        endings = run_tests(first, ends[0], log, device)
        endings |= time_jobs("quick jobs", QUICK_JOBS, 10, ends[1])
        # What the first step could not finish comes before the other suites.
        others = [task for task in sweeps if task not in first]
        rest = [task for task in first if endings[task.name] in ("cut off", "not started")]
        endings |= run_tests(rest + others, ends[2], log, device)
        endings |= time_jobs("long jobs", LONG_JOBS, 70, ends[3])

    for ending in ("FAILED", "cut off", "not started"):
        if names := [name for name, own in endings.items() if own == ending]:
            print(f"{ending}: {', '.join(names)}")
    return int(any(ending != "passed" for ending in endings.values()))


if __name__ == "__main__":
    sys.exit(main())
