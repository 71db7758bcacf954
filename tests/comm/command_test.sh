#!/usr/bin/env bash
# usage: command_test.sh GLMSWEEP MPIEXEC RANKS_FLAG
# The command under an MPI launcher, beside the same command alone.
set -euo pipefail
glmsweep=$1
launch=("${@:2}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "$1" >&2
  exit 1
}

awk 'BEGIN { print "a,b,kind,y"
  for (i = 0; i < 200; i++) { a = sin(i); b = cos(2.3 * i)
    print a "," b "," (i % 3 ? "p" : "q") "," (a + sin(1.7 * i * i) > 0 ? "yes" : "no") } }' >data.csv
options=(--target y --n-lambdas 9 --tol 1e-10 --verify --quiet)
"$glmsweep" fit data.csv "${options[@]}" --keep path --out alone >/dev/null 2>&1
"${launch[@]}" 3 "$glmsweep" fit data.csv "${options[@]}" --out three >printed 2>&1
[[ $(grep -c '3, dividing the rows' printed) == 1 ]] || fail "not one summary: $(cat printed)"
paste -d, alone/cv.csv three/cv.csv |
  awk -F, 'NR > 1 && ($5 - $15) ^ 2 > 1e-16 { exit 1 } END { if (NR != 10) exit 1 }' ||
  fail "the scores differ"

# An array is mapped, and each rank checks a share of it.
"$glmsweep" predict alone data.csv --out X.npy >/dev/null
cut -d, -f1 data.csv >y.csv
"${launch[@]}" 2 "$glmsweep" fit X.npy --y y.csv --out mapped >/dev/null 2>&1
cp X.npy other.npy
printf '\x01\x02' | dd of=other.npy bs=1 seek=136 conv=notrunc status=none
status=0
"${launch[@]}" 1 "$glmsweep" fit X.npy --y y.csv --out refused \
  : "${launch[1]}" 1 "$glmsweep" fit other.npy --y y.csv --out refused >printed 2>&1 || status=$?
[[ $status == 2 && $(grep -c 'differ on ranks' printed) == 1 ]] || fail "status $status: $(cat printed)"
printf '\xff\xff\xff\xff\xff\xff\xff\x7f' |
  dd of=X.npy bs=1 seek=$(($(stat -c%s X.npy) - 8)) conv=notrunc status=none

expect_refusal() { # WORDS ARGUMENT...
  local status=0
  "${launch[@]}" 2 "$glmsweep" fit "${@:2}" >printed 2>&1 || status=$?
  [[ $status == 2 && $(grep -c -e "$1" printed) == 1 ]] || fail "status $status: $(cat printed)"
}
expect_refusal 'the first on row 200' X.npy --y y.csv --out refused
expect_refusal 'this is a file' data.csv --target y --out y.csv
expect_refusal '--folds: ' data.csv --target y --folds 1 --out refused
# Only the third rank has the bad argument.
expect_refusal 'rank 2: .*--bogus' data.csv --target y --out refused \
  : "${launch[1]}" 1 "$glmsweep" fit data.csv --target y --out refused --bogus

# Another MPI's launcher announces two processes, which this MPI does not join.
status=0
PMI_SIZE=2 "$glmsweep" fit data.csv --target y --out foreign >printed 2>&1 || status=$?
[[ $status == 1 && ! -e foreign ]] || fail "status $status: $(cat printed)"
grep -q 'started 2 processes, but MPI joined 1' printed || fail "$(cat printed)"
