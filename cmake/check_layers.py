#!/usr/bin/env python3
"""Check the layout that docs/design.md describes: the layers, the seams and the folders' sizes."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

MAX_FILES = 30
SOURCE_SUFFIXES = {".h", ".hpp", ".cpp", ".cu", ".cuh"}

# A folder may include only itself and the folders before it in its list.
SHARED = ["include/glmsweep", "host/base", "host/families", "host/comm"]
ENGINE = [
    *SHARED,
    "host/reference/model",
    "host/reference",
    "kernels/families",
    *(f"kernels/ops/{group}" for group in ("core", "iterative", "lasso", "gram", "dual", "select")),
    "kernels",
    "kernels/cpu",
    "kernels/cuda",
    "host/arrays",
    "host/spec",
    "host/checkpoint",
    "host/data",
    *(
        f"host/solvers/{group}"
        for group in ("core", "iterative", "continuation", "lasso", "gram", "dual")
    ),
    "host/solvers",
    "host/select",
    "host/inference",
    "host/search",
    "host/resampling",
    "host/driver",
]
# These reach the engine through the public API alone.
FRONT_ENDS = [
    *SHARED,
    *(f"host/io/{part}" for part in ("text", "formats", "input", "run", "report")),
    "host/io",
    "host/c_api",
    "host/cli",
    "host/python",
]
# The few definitions on which all kernels are built come before the families.
KERNEL_BASICS = {"kernels/portable.hpp", "kernels/matrix.hpp", "kernels/double_double.hpp"}

# A seam is a pattern, the paths in which it is looked for, and what to use in its place.
SEAMS = [
    (
        r"Family::\w|\b(Gaussian|Binomial)(::|\{)",
        r"(host|kernels)/(?!.*families)",
        "the family's traits",
    ),
    (
        r"l1_ratio\s*(>|==|!=)\s*0|\blasso\s*(>|==|!=)\s*0",
        r"(kernels|host/(spec|solvers|select|inference|search|resampling|driver))/(?!.*(penalty|lasso|class_shift))",
        "the penalty",
    ),
    (r"\bGatherRows\s*[<{]", r"host/(?!data/)", "the design matrix"),
]


def may_include(source: Path, header: str) -> bool:
    own = source.parent.as_posix()
    other = Path(
        f"include/{header}" if header.startswith("glmsweep/") else header
    ).parent.as_posix()
    if source.as_posix() in KERNEL_BASICS:
        return header in KERNEL_BASICS or other in SHARED
    if header in KERNEL_BASICS:
        other = "kernels/families"
    layers = ENGINE if own in ENGINE else FRONT_ENDS
    return own in layers and other in layers[: layers.index(own) + 1]


def find_faults(root: Path) -> Iterator[str]:
    tops = [root / top for top in ("include", "host", "kernels", "tests", "bench", "docs")]
    for folder in (path for top in tops for path in (top, *top.rglob("*")) if path.is_dir()):
        if (count := sum(path.is_file() for path in folder.iterdir())) > MAX_FILES:
            yield f"{folder.relative_to(root)} has {count} files; the limit is {MAX_FILES}"
    for path in (path for top in tops[:3] for path in top.rglob("*")):
        if path.suffix not in SOURCE_SUFFIXES:
            continue
        source = path.relative_to(root)
        code = re.sub(r"//.*", "", path.read_text(encoding="utf-8"))
        for header in re.findall(r'#include "(.*)"', code):
            if not may_include(source, header):
                yield f"{source} includes {header}, which is not in a layer before it"
        for pattern, scope, instead in SEAMS:
            if re.match(scope, source.as_posix()) and (found := re.search(pattern, code)):
                yield f"{source} has `{found[0]}`; use {instead}"


if __name__ == "__main__":
    faults = sorted(find_faults(Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parents[1])))
    print(*faults or ["the layers and seams are in order"], sep="\n")
    sys.exit(1 if faults else 0)
