#!/usr/bin/env bash
# Usage: real-error-rates.sh FOLDER
# The regression check's error rates on a folder of nccl-tests' text output, a file for each healthy node.
# Prints a line for each test: its name, how often it came out so, and of how many.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
harness=$(realpath "${NH_BUILD:-$root/build}")/bin/nccl-harness
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
logs=("$1"/*)

# count NAME VERDICT ARGUMENT...
count() {
    local last
    last=$("$harness" compare "${@:3}" | tail -n 1) || true
    [[ $last == "$2":* ]] && echo "$1 1" || echo "$1 0"
}

for i in "${!logs[@]}"; do
    others=("${logs[@]:0:i}" "${logs[@]:i+1}")
    slow=$scratch/slow.log
    awk 'NF == 13 && $1 + 0 > 0 { for (f = 6; f <= 10; f += 4) { $f *= 1.1; $(f + 1) /= 1.1; $(f + 2) /= 1.1 } } 1' "${logs[i]}" >"$slow"
    for other in "${others[@]}"; do
        count one-against-one-alarms REGRESSED --margin 3 "$other" "${logs[i]}"
        count one-against-one-caught REGRESSED "$other" "$slow"
    done
    count against-two-caught REGRESSED "${others[@]:0:2}" vs "$slow"
    count against-the-rest-alarms REGRESSED "${others[@]}" vs "${logs[i]}"
    count against-the-rest-unchanged UNCHANGED "${others[@]}" vs "${logs[i]}"
    count against-the-rest-caught REGRESSED "${others[@]}" vs "$slow"
done | awk '{ hits[$1] += $2; all[$1]++ } END { for (name in all) print name, hits[name], all[name] }' | sort
