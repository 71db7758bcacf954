#!/usr/bin/env bash
# usage: bundle_test.sh BUNDLE_DIR
# Runs a moved copy of the bundle, which may take only the C and C++ run-time libraries from here.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$1" "$scratch/moved"
bundle=$scratch/moved
# For ldd; `run` unpacks a copy of its own.
mkdir "$scratch/unpacked"
cp "$bundle"/lib/*.gz "$scratch/unpacked"
gunzip "$scratch"/unpacked/*

for program in "$bundle"/bin/* "$bundle"/lib/{engine_tests,engine_bench,libglmsweep_cuda.so}; do
  if LD_LIBRARY_PATH=$bundle/lib:$scratch/unpacked ldd "$program" | grep '=>' | grep -v "=> $scratch/" |
    grep -Ev 'lib(c|m|mvec|dl|rt|pthread|gcc_s|stdc\+\+|cu[a-zA-Z]+|nvJitLink)\.so'; then
    echo "$program takes the libraries above from outside the bundle" >&2
    exit 1
  fi
done

# Covers this machine's own copy of each library that the bundle carries, and then runs it.
run_with_libraries_hidden() {
  local own
  for own in $(ldd "$1"/bin/* "$1"/lib/*[^z] | awk '$2 == "=>" && $3 ~ /^\// { print $3 }' | sort -u); do
    if [[ $own != "$1"/* ]] && compgen -G "$1/lib/$(basename "$own")*" >/dev/null; then
      mount --bind /dev/null "$own"
    fi
  done
  "$1/run" "$2" cpu
}
if unshare --map-root-user --mount true; then
  export -f run_with_libraries_hidden
  unshare --map-root-user --mount bash -ec 'run_with_libraries_hidden "$@"' - "$bundle" "$scratch/out"
else
  echo "there are no mount namespaces here, so the machine's libraries stay visible" >&2
  "$bundle/run" "$scratch/out" cpu
fi
grep -q /unpacked/libopenblas "$scratch/out/machine.txt"
test -s "$scratch/out/cpu.json"
