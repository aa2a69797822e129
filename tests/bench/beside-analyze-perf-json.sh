#!/usr/bin/env bash
# Usage: beside-analyze-perf-json.sh ANALYZE_PERF_JSON_PY [REPEATS]
# Compares `analyze --all` with nccl-tests' Python analyser on 512 processes and 200 iterations, in
# 28 rows and in 280. Prints the least CPU time and the peak memory of interleaved runs.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath "${NH_BUILD_DIR:-$root/build}")
if [[ ! -f ${1:-} ]]; then
    sed -n '2s/^# //p' "$0" >&2
    exit 2
fi
script=$(realpath "$1")
repeats=${2:-3}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# measured WHO COMMAND...: appends user seconds, system seconds and KiB to ./WHO.
measured() {
    /usr/bin/time -a -o "$1" -f '%U %S %M' "${@:2}" input.json --all >/dev/null
}

printf 'rows\tMB\tours s\ttheirs s\tfaster\tours MiB\ttheirs MiB\tsmaller\n'
for rows in 28 280; do
    "$build/tests/per_iteration_json" 512 200 "$rows" >input.json
    rm -f ours theirs
    for ((i = 0; i < repeats; i++)); do
        measured ours "$build/bin/nccl-harness" analyze
        measured theirs python3 "$script"
    done
    awk -v rows="$rows" -v bytes="$(stat -c %s input.json)" '
        FNR == 1 || $1 + $2 < s[FILENAME] { s[FILENAME] = $1 + $2 }
        $3 / 1024 > m[FILENAME] { m[FILENAME] = $3 / 1024 }
        END { printf "%d\t%.0f\t%.2f\t%.2f\t%.1fx\t%.1f\t%.0f\t%.0fx\n", rows, bytes / 1e6, s["ours"], s["theirs"],
              s["theirs"] / s["ours"], m["ours"], m["theirs"], m["theirs"] / m["ours"] }' ours theirs
done
