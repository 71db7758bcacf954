#!/usr/bin/env bash
# usage: install_test.sh BUILD_DIR [--fetch]
# Packs a build, unpacks it elsewhere, and uses its command and its library in every way offered.
# A project that fetches glmsweep is only configured, unless --fetch asks to build it too.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
prefix=$scratch/prefix

fail() {
  echo "$1" >&2
  exit 1
}

cpack --config "$1/CPackConfig.cmake" -B "$scratch/package" >/dev/null
mkdir "$prefix"
tar -xf "$scratch"/package/glmsweep-*.tar.gz -C "$prefix" --strip-components=1
libraries=$(dirname "$(find "$prefix" -name libglmsweep.so)")

printf 'x,y\n1,2.1\n2,3.9\n3,6.2\n4,7.8\n' >"$scratch/line.csv"
LD_DEBUG=files "$prefix/bin/glmsweep" fit "$scratch/line.csv" --target y --folds 2 \
  --out "$scratch/run" 2>"$scratch/loaded"
grep -q "$prefix/.*libglmsweep.so" "$scratch/loaded"
if grep -E 'libcublas|libmpi' "$scratch/loaded"; then fail "a plain run loaded cuBLAS or MPI"; fi

nm -DC --defined-only "$libraries/libglmsweep.so" | cut -d' ' -f3- >"$scratch/exports"
if grep -Ev '^((typeinfo( name)?|vtable) for )?glmsweep(_|::)' "$scratch/exports" ||
  grep detail "$scratch/exports"; then
  fail "the library exports more than its API"
fi

cp -r "$here/consumer" "$scratch/source"
configure_consumer() { # FOLDER CMAKE_OPTION...
  cmake -S "$scratch/source" -B "$scratch/$1" -G Ninja "${@:2}" >/dev/null
}
configure_consumer found -DCMAKE_PREFIX_PATH="$prefix"
cmake --build "$scratch/found" >/dev/null
expected=$("$scratch/found/first_sweep_cpp")

mkdir "$scratch/pkg-config"
read -ra flags < <(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs glmsweep)
cc -std=c99 -pedantic -Wall -Wextra -Werror "$scratch/source/first_sweep.c" "${flags[@]}" \
  -Wl,-rpath,"$libraries" -o "$scratch/pkg-config/first_sweep_c"

# FetchContent clones the last commit and calls add_subdirectory. Unoptimised, it builds sooner.
configure_consumer fetched -DGLMSWEEP_URL="file://$(git -C "$here" rev-parse --show-toplevel)" \
  -DGLMSWEEP_TAG="$(git -C "$here" rev-parse HEAD)" -DGLMSWEEP_CUDA=OFF -DBUILD_TESTING=ON \
  -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0 -DCMAKE_UNITY_BUILD=ON \
  -DCMAKE_UNITY_BUILD_BATCH_SIZE=64
programs=("$scratch"/found/first_sweep_{cpp,c,f90} "$scratch/pkg-config/first_sweep_c")
if [[ ${2:-} == --fetch ]]; then
  cmake --build "$scratch/fetched" >/dev/null
  programs+=("$scratch"/fetched/first_sweep_{cpp,c,f90})
fi

for program in "${programs[@]}"; do
  [[ $("$program") == "$expected" ]] || fail "$program does not print: $expected"
done
if [[ -e $libraries/libglmsweep_mpi.so ]]; then
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  [[ $(mpiexec -n 2 "$scratch/found/on_ranks") == "$expected" ]] || fail "two ranks do not print: $expected"
fi
echo "the install works: $expected"
