#!/usr/bin/env bash
# Usage: diagnose-scale.sh [RANKS]
# Peak memory and CPU time of `diagnose` on full journals, beside `cat` of the same files. Each takes
# 768 KiB in $TMPDIR. RANKS must be above 1,024.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath "${NH_BUILD_DIR:-$root/build}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

printf '%12s %9s %11s %6s\n' calls peak_MiB diagnose_s cat_s
for calls in collectives transfers; do
    mkdir journals
    "$build/tests/many_journals" journals "${1:-16384}" "$calls"
    command time -f '%U %S' -o cat.time cat journals/* >/dev/null
    command time -qf '%M %U %S' -o diagnose.time "$build/bin/nccl-harness" diagnose journals --json >out || (($? == 1))
    jq -e '[.faults[].ranks] == [[77]]' out >/dev/null
    echo "$calls $(<diagnose.time) $(<cat.time)" | awk '{ printf "%12s %9d %11.1f %6.1f\n", $1, $2 / 1024, $3 + $4, $5 + $6 }'
    rm -r journals
done
