#!/usr/bin/env python3
"""Run clang-tidy on every source that g++ compiles in a configured build folder.

CUDA sources are checked as the emulator compiles them: clang's own CUDA mode lags the toolkit.
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Older versions also search the system's headers, which takes four times as long.
TIDY = "clang-tidy-22"
# g++ options that clang does not take, and -Werror, which would overrule .clang-tidy.
GCC_ONLY = ("--param", "-fsanitize", "-fno-sanitize", "-fmodules", "-fdeps", "-fno-tree", "-Werror")
# nanobind defines it as a name with a hyphen, which the checks take for a subtraction.
MISREAD = "-DNB_BACKEND_PYPI"


def tidy(entry: dict[str, str]) -> bool:
    words = shlex.split(entry["command"])[1:]
    options = words[: words.index("-o")]
    command = [TIDY, "--quiet", f"--config-file={Path(__file__).parents[1]}/.clang-tidy"]
    command += [
        entry["file"],
        "--",
        "-x",
        "c++",
        *(o for o in options if not o.startswith((*GCC_ONLY, MISREAD))),
    ]
    done = subprocess.run(command, cwd=entry["directory"], capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


if __name__ == "__main__":
    commands = json.loads((Path(sys.argv[1]) / "compile_commands.json").read_text())
    entries = {
        entry["file"]: entry
        for entry in commands
        if "nvcc" not in entry["command"].split()[0]
        and "/_deps/" not in entry["file"]
        and all(part in entry["file"] for part in sys.argv[2:])
    }
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        clean = list(pool.map(tidy, entries.values()))
    print(f"clang-tidy: {sum(clean)} of {len(clean)} translation units are clean")
    sys.exit(0 if clean and all(clean) else 1)
