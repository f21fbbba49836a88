#!/usr/bin/env bash
# Lays out the code of cuda-tidy by a profile of its own work, in place. Clang's
# time is spread over much code, which then fits the processor's caches better.
#
# usage: bolt.sh LLVM_BOLT PROGRAM
set -euo pipefail
bolt=$1 program=$2
tests=$(dirname "$0")/../test/checks
scratch=$(mktemp -d)
# The program finds its headers from where it lies.
trap 'rm -rf "$scratch" "$program.counting"' EXIT

"$bolt" "$program" -o "$program.counting" -instrument \
  --instrumentation-file="$scratch/profile" >/dev/null
# These files have faults, so the exit code is 1.
"$program.counting" --quiet --cache-dir="$scratch/cache" \
  "$tests"/{shared-race,global-race,out-of-bounds,divergent-barrier,memory-space,stream-mismatch}.cu \
  -- -std=c++17 -arch=sm_90 --extended-lambda >/dev/null || [ $? = 1 ]
"$bolt" "$program" -o "$scratch/program" -data "$scratch/profile" -use-old-text \
  -reorder-blocks=ext-tsp -reorder-functions=cdsort -split-functions -split-all-cold >/dev/null
mv "$scratch/program" "$program"
