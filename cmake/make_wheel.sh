#!/usr/bin/env bash
# usage: make_wheel.sh WORK_DIR OUT_DIR
# Builds a manylinux wheel that holds the Python package, the command, a current OpenBLAS, and the
# CUDA module if there is an nvcc.
set -euo pipefail
source=$(dirname "$(dirname "$(readlink -f "$0")")")
mkdir -p "$1" "$2"
work=$(readlink -f "$1")
out=$(readlink -f "$2")

python3 -m venv "$work/tools"
export PATH=$work/tools/bin:$PATH
pip install -q 'auditwheel>=6.2' patchelf 'scipy-openblas32>=0.3.30' 'scikit-build-core>=0.11' 'nanobind==3.*'
blas=$(python -c 'import scipy_openblas32 as blas; print(blas.get_lib_dir())')

# The wheel passes other projects' code on, so it carries their licences.
rm -rf "$work/licences" "$work/raw"
mkdir "$work/licences"
cp "$(find "$blas"/../../scipy_openblas32-*.dist-info -name LICENSE.txt)" "$work/licences/openblas.txt"
cp /usr/share/common-licenses/{LGPL-2.1,GPL-3,Apache-2.0} "$work/licences" || true
for package in libcsv3 libfmt-dev libgomp1 libeigen3-dev libcli11-dev nlohmann-json3-dev \
  libfast-float-dev libxxhash-dev libminizip1 libutf8proc2; do
  cp "/usr/share/doc/$package/copyright" "$work/licences/${package%-dev}.txt" ||
    echo "make_wheel: add the licence of $package before you publish this wheel" >&2
done

# hypot is the one function whose newest version needs glibc 2.35, which RHEL 9 lacks.
[[ -f $work/older_glibc.h ]] || cat >"$work/older_glibc.h" <<'END'
#ifdef __x86_64__
asm(".symver hypot,hypot@GLIBC_2.2.5");
#endif
END

pip wheel -q --no-deps --no-build-isolation --wheel-dir "$work/raw" "$source" \
  -Cbuild-dir="$work/tree" -Ccmake.define.CMAKE_CXX_FLAGS="-include $work/older_glibc.h" \
  -Ccmake.define.GLMSWEEP_COMMAND=ON \
  -Ccmake.define.GLMSWEEP_SCIPY_OPENBLAS="$blas/libscipy_openblas.so" \
  -Ccmake.define.GLMSWEEP_WHEEL_LICENCES="$work/licences"

# NVIDIA's libraries are over a gigabyte, and have wheels of their own.
rm -f "$out"/glmsweep-*.whl
LD_LIBRARY_PATH=$blas${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} auditwheel repair --wheel-dir "$out" \
  --exclude 'libcublas*' --exclude 'libcusolver*' "$work"/raw/*.whl
