#!/usr/bin/env bash
# usage: install_test.sh BUILD_DIR
# Installs a build, moves the install, and uses its command and its library from there.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cmake --install "$1" --prefix "$scratch/first" >/dev/null
mv "$scratch/first" "$scratch/prefix"

printf 'x,y\n1,2.1\n2,3.9\n3,6.2\n4,7.8\n' >"$scratch/line.csv"
LD_DEBUG=files "$scratch/prefix/bin/glmsweep" fit "$scratch/line.csv" --target y --folds 2 \
  --out "$scratch/run" 2>"$scratch/loaded"
grep -q "$scratch/prefix/.*libglmsweep.so" "$scratch/loaded"
if grep -i cublas "$scratch/loaded"; then
  echo "a CPU run loaded cuBLAS" >&2
  exit 1
fi

cmake -S "$here/consumer" -B "$scratch/consumer" -G Ninja -DCMAKE_PREFIX_PATH="$scratch/prefix" >/dev/null
cmake --build "$scratch/consumer" >/dev/null
"$scratch/consumer/first_sweep"
echo "the install works"
