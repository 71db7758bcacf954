#!/usr/bin/env bash
# Tests and measures glmsweep on a GPU node with no network. `./dev bundle` installs this as
# build/bundle/run.
set -euo pipefail

usage() {
  cat <<'END'
usage: run OUT_DIR [STAGE...]
       run --with COMMAND...    runs any command with the bundle's programs and Python package

Stages (default: all but first, rehearse and cpu):
  first      in under 9 minutes: --verify on each family, the tests and the jobs, the most valuable
             first; it keeps what it has if it is cut off; needs PyTorch, scikit-learn and pytest
  rehearse   the same on the CPU, with tiny jobs; needs no GPU
  tests      the GPU tests; a missing GPU is a failure
  python     the Python package on the GPU, with PyTorch's and CuPy's arrays
  memcheck   \
  racecheck   > the GPU tests that reach every kernel, under compute-sanitizer
  initcheck  /
  check      the standard workloads, checked in NumPy and by --verify
  sweeps     the times of the large workloads
  jobs       the jobs of bench/job_data.py that have targets, with each kernel's share; needs PyTorch
  peers      the race with PyTorch and himalaya
  engine     the back end's primitives, and whole sweeps against the GPU's ceilings
  choices    the GPU's ceilings, and the library calls that the back end chooses between
  cpu        needs no GPU: some CPU tests, and the benchmarks on a fraction of two workloads

Set GLMSWEEP_DATA_DIR to include the tests on public data. Workloads (up to 14 GB) are written
under TMPDIR.
END
}

[[ $# -ge 1 && ($1 != -* || $1 == --with) ]] || { usage >&2; exit 2; }
here=$(dirname "$(readlink -f "$0")")

# cuBLAS and cuSOLVER are too large to carry: take those of PyTorch, or else the toolkit's.
cuda_library_folders() {
  local nvcc
  nvcc=$(command -v nvcc || echo /usr/local/cuda/bin/nvcc)
  python3 -c 'import glob, sys; [print(d) for p in sys.path for d in glob.glob(p + "/nvidia/*/lib")]' || true
  echo "${CUDA_HOME:-$(dirname "$(dirname "$(readlink -f "$nvcc")")")}/lib64"
}
data=$(mktemp -d)
trap 'rm -rf "$data"' EXIT
mkdir "$data/unpacked"
cp "$here"/lib/*.gz "$data/unpacked"
gunzip "$data"/unpacked/*
LD_LIBRARY_PATH=$here/lib:$data/unpacked:${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$(cuda_library_folders | paste -sd:)
export LD_LIBRARY_PATH PATH=$here/bin:$PATH PYTHONDONTWRITEBYTECODE=1
python_version=$(python3 -c 'import sysconfig; print(sysconfig.get_python_version())')
export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$here/python/any:$here/python/$python_version

if [[ $1 == --with ]]; then
  "${@:2}"
  exit
fi
mkdir -p "$1"
out=$(readlink -f "$1")
shift
stages=("$@")
[[ $# -gt 0 ]] || stages=(tests python check jobs memcheck racecheck initcheck sweeps peers engine choices)

run_tests() { # FILTER [WRAPPER...]
  local program status=0
  for program in "$here/lib/engine_tests" "$here/bin/sweep_tests"; do
    GLMSWEEP_REQUIRE_GPU=1 "${@:2}" "$program" --gtest_filter="$1" || status=1
  done
  return $status
}

sanitize() {
  GLMSWEEP_CUDA_NO_POOL=1 run_tests "$(paste -sd: "$here/bench/sanitized_tests.txt")" \
    compute-sanitizer --tool "$1" --error-exitcode 1 --report-api-errors no --print-limit 10
}

python_tests() { # DEVICE [PYTEST_OPTION...]
  GLMSWEEP_TEST_DEVICE=$1 python3 -m pytest -q -rs -p no:cacheprovider "$here/tests" "${@:2}"
}

sweeps() { python3 "$here/bench/sweeps.py" --data "$data" "$@"; }

stage_first() { python3 "$here/bench/first_run.py" "$out"; }
stage_rehearse() { python3 "$here/bench/first_run.py" "$out" --rehearse; }
stage_tests() { run_tests '*/cuda'; }
stage_python() { python_tests cuda; }
stage_memcheck() { sanitize memcheck; }
stage_racecheck() { sanitize racecheck; }
stage_initcheck() { sanitize initcheck; }
stage_check() {
  sweeps --device cuda --check --repeats 2 --json "$out/check.json" ridge-tall:0.25 ridge-targets:0.25 \
    ridge-wide:0.25 enet-tall:0.1 lasso-wide:0.25 logit-l2:0.25 logit-l1:0.25 softmax-l2:0.25
}
stage_sweeps() {
  sweeps --device cuda --json "$out/sweeps.json" ridge-tall:10 logit-l2:20 logit-l1:20 softmax-l2:20 \
    ridge-targets ridge-wide enet-tall lasso-wide
}
stage_jobs() { python3 "$here/bench/jobs.py" --json "$out/jobs.jsonl"; }
stage_peers() { python3 "$here/bench/compare.py" --data "$data" --out "$out" --device cuda; }
engine() { # DEVICE [CASE...]
  python3 "$here/bench/workloads.py" "$data/engine" "${@:2}" &&
    "$here/lib/engine_bench" "$1" --benchmark_out="$out/engine.json" "$data"/engine/* 2>&1
}
stage_engine() { engine cuda; }
stage_choices() { cuda_choices 2>&1; }
stage_cpu() {
  run_tests '*Outside*/cpu:UnformedModels.*/cpu:Algebra.Chol*/cpu' &&
    python_tests cpu -k regression_matches &&
    sweeps --check --repeats 2 --json "$out/cpu.json" ridge-tall:0.05 logit-l2:0.1 &&
    python3 "$here/bench/compare.py" --data "$data" --out "$out" --suite gpu --rows 0.005 --repeats 1 \
      ridge-tall logit-l2 &&
    BENCHMARK_FILTER='sweep|residuals|gather' engine cpu logit-l2:0.05
}

for stage in "${stages[@]}"; do
  declare -F "stage_$stage" >/dev/null || { echo "run: no stage '$stage'" >&2; usage >&2; exit 2; }
done
{
  echo "commit $(cat "$here/COMMIT")"
  grep -m1 'model name' /proc/cpuinfo || true
  nvidia-smi --query-gpu=name,driver_version --format=csv,noheader || true
  glmsweep devices
} 2>&1 | tee "$out/machine.txt"

failed=()
for stage in "${stages[@]}"; do
  echo "== $stage"
  began=$SECONDS
  "stage_$stage" 2>&1 | tee "$out/$stage.txt" || failed+=("$stage")
  echo "== $stage took $((SECONDS - began)) s"
done
[[ ${#failed[@]} -eq 0 ]] || { echo "FAILED: ${failed[*]}"; exit 1; }
echo "all stages passed"
