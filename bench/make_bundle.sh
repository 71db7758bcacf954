#!/usr/bin/env bash
# usage: make_bundle.sh BUILD_DIR BUNDLE_DIR
# Copies the programs, and every library that a bare GPU node may lack, into a relocatable folder.
set -euo pipefail
bench=$(dirname "$(readlink -f "$0")")
build=$1
bundle=$2
most_mib=50

rm -rf "${bundle:?}"/{bin,lib,bench,tests}
mkdir -p "$bundle"/{bin,lib,bench,tests,python/any/glmsweep}
cp "$build"/bin/{glmsweep,sweep_tests,cuda_choices} "$bundle/bin"
cp "$build"/lib/{engine_tests,engine_bench,libglmsweep_cuda.so} "$bundle/lib"
cp -r "$bench"/*.py "$bench/r" "$bench/sanitized_tests.txt" "$bundle/bench"
cp "$build"/python/glmsweep/*.{py,so} "$bundle/python/any/glmsweep"
cp "$bench"/../tests/python/{conftest,test_answers,test_gpu_arrays}.py "$bundle/tests"
install "$bench/run_bundle.sh" "$bundle/run"
git -C "$bench" describe --always --dirty >"$bundle/COMMIT" || echo unknown >"$bundle/COMMIT"

# The C and C++ run-time libraries and NVIDIA's come from the node.
ldd "$bundle"/bin/* "$bundle"/lib/* | awk '$2 == "=>" { print $1, $3 }' | sort -u |
  grep -Ev '^lib(c|m|mvec|dl|rt|pthread|gcc_s|stdc\+\+|cu[a-zA-Z]+|nvJitLink)\.so' |
  while read -r name path; do cp -L "$path" "$bundle/lib/$name"; done
strip --strip-unneeded "$bundle"/bin/* "$bundle"/lib/*
find "$bundle/lib" \( -name "lib*blas*" -o -name "libgfortran*" \) -exec gzip -3 {} +  # `run` unpacks them.

size=$(du -sm --apparent-size "$bundle" | cut -f1)
echo "$bundle: $size MiB"
[[ $size -le $most_mib ]] || { echo "the bundle is larger than $most_mib MiB" >&2; exit 1; }
