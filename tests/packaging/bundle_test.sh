#!/usr/bin/env bash
# usage: bundle_test.sh BUNDLE_DIR
# Runs a moved copy of the bundle, which may take only the C and C++ run-time libraries from here.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$1" "$scratch/moved"
bundle=$scratch/moved

for program in "$bundle"/bin/{glmsweep,sweep_tests} "$bundle/lib/engine_tests"; do
  if LD_LIBRARY_PATH=$bundle/lib ldd "$program" | grep '=>' | grep -v "=> $bundle/lib/" |
    grep -Ev 'lib(c|m|mvec|dl|rt|pthread|gcc_s|stdc\+\+)\.so'; then
    echo "$program takes the libraries above from outside the bundle" >&2
    exit 1
  fi
done

"$bundle/run" "$scratch/out" cpu
grep -q "$bundle/lib/libopenblas" "$scratch/out/machine.txt"
test -s "$scratch/out/cpu.json"
