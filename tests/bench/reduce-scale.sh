#!/usr/bin/env bash
# Usage: reduce-scale.sh [RANKS [ROWS [REPEATS]]]
# CPU time and peak memory of `reduce`, reports included and with 8 file descriptors allowed, beside
# Python's csv.DictReader merely reading the same files; and again with a tenth of the rows, and of
# the ranks; and on the table `timings` alone.
# The runs take turns, and each time is the least of its repeats. Needs 1 GB in TMPDIR.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath "${NH_BUILD_DIR:-$root/build}")
ranks=${1:-4096} rows=${2:-1000} repeats=${3:-3}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

yardstick='
import csv, glob, sys
for name in glob.glob(sys.argv[1] + "/raw/*.csv"):
    with open(name, newline="") as file:
        for row in csv.DictReader(file):
            pass'

# measure LABEL COMMAND...
measure() {
    command time -a -o times -f "$1 %U %S %M" bash -c 'ulimit -n 8 && exec "$@"' - "${@:2}" >log
}

"$build/tests/large_run" whole "$ranks" "$rows"
"$build/tests/large_run" fewer_rows "$ranks" $((rows / 10))
"$build/tests/large_run" fewer_ranks $((ranks / 10)) "$rows"
"$build/tests/large_run" timings "$ranks" "$rows" timings
python=$(python3 -c 'import sys; print(sys.executable)')
for ((i = 0; i < repeats; i++)); do
    measure python "$python" -c "$yardstick" whole
    measure python_timings "$python" -c "$yardstick" timings
    for run in whole timings fewer_rows fewer_ranks; do
        measure $run "$build/bin/nccl-harness" reduce $run --out reports
    done
done

awk -v rows=$((ranks * rows)) '
    !($1 in s) || $2 + $3 < s[$1] { s[$1] = $2 + $3 }
    $4 > kib[$1] { kib[$1] = $4 }
    END {
        printf "csv.DictReader        %6.2f s\n", s["python"]
        printf "reduce                %6.2f s  %.3f of that (limit 0.25)\n", s["whole"], s["whole"] / s["python"]
        printf "timings alone         %6.2f s  %.1f times as fast as the %.2f s of csv.DictReader (least 6)\n", s["timings"], s["python_timings"] / s["timings"], s["python_timings"]
        printf "a tenth of the rows   %6.2f s  1/%.1f (limit 1/12)\n", s["fewer_rows"], s["whole"] / s["fewer_rows"]
        printf "a tenth of the ranks  %6.2f s  1/%.1f (limit 1/12)\n", s["fewer_ranks"], s["whole"] / s["fewer_ranks"]
        printf "peak memory           %6.1f MiB  %.1f bytes a row (limit 100)\n", kib["whole"] / 1024, kib["whole"] * 1024 / rows
    }' times
