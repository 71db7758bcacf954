#!/usr/bin/env bash
# usage: wheel_test.sh WHEEL
# Installs the manylinux wheel in a new environment, and uses its command and its package.
set -euo pipefail
wheel=$(readlink -f "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH OPENBLAS_CORETYPE

fail() {
  echo "$1" >&2
  exit 1
}

[[ $wheel == *manylinux* ]] || fail "$wheel is not a manylinux wheel"
python3 -m venv environment
environment/bin/pip install -q --no-compile "$wheel"
PATH=$scratch/environment/bin:$PATH
package=$(echo "$scratch"/environment/lib/python3*/site-packages/glmsweep)

# Every Linux has the C and C++ run-time libraries, and manylinux promises zlib.
# The extra "cuda" brings NVIDIA's.
if ldd "$package"/{glmsweep,*.so} | grep '=>' | grep -v "=> $scratch/" |
  grep -Ev 'lib(c|m|mvec|dl|rt|pthread|z|gcc_s|stdc\+\+|cu[a-zA-Z]+|nvJitLink)\.so'; then
  fail "the wheel takes the libraries above from the machine"
fi
if command -v nvcc >/dev/null; then
  readelf -d "$package/libglmsweep_cuda.so" | grep -q 'ORIGIN/../nvidia/cu' ||
    fail "the CUDA module would not find the libraries of NVIDIA's wheels"
fi
glmsweep devices >devices.txt 2>warnings.txt
grep -q "glmsweep.libs/libscipy_openblas" devices.txt || fail "not the wheel's BLAS: $(cat devices.txt)"
[[ ! -s warnings.txt ]] || fail "$(cat warnings.txt)"

printf 'x,y\n1,3\n2,5\n3,7\n4,9\n' >line.csv
glmsweep fit line.csv --target y --lambdas 0 --folds 2 --verify --quiet --out run >/dev/null
if [[ -n ${GLMSWEEP_DATA_DIR:-} ]]; then
  glmsweep fit "$GLMSWEEP_DATA_DIR/wild/Hitters.csv" --target Salary --drop-na --verify --quiet \
    --out hitters >/dev/null
fi
python -c 'from pyarrow import csv, parquet; parquet.write_table(csv.read_csv("line.csv"), "line.parquet")'
glmsweep fit line.parquet --target y --test line.parquet --lambdas 0 --folds 2 --out parquet >/dev/null
cmp run/coef.npy parquet/coef.npy || fail "a Parquet file gives another model than its CSV file"
python - <<'END'
import numpy as np

import glmsweep

assert abs(glmsweep.load("run").predict([[10]])[0] - 21) < 1e-9
x = np.random.default_rng(0).normal(size=(5000, 40))
result = glmsweep.sweep(x, x[:, 0] + np.roll(x[:, 1], 1) > 0, threads=-1, device="cpu", verify=True)
assert result.converged and result.run["verification"]["passed"]
END
echo "the manylinux wheel works"
