#!/usr/bin/env bash
# What the journal adds to a call, and how diagnose grows with the ranks. Needs valgrind and strace.
# Usage: tests/bench/journal.sh [RANKS...]
set -euo pipefail
build=$(realpath "${NH_BUILD:-$(dirname "${BASH_SOURCE[0]}")/../../build}")
harness=$build/bin/nccl-harness
program=$build/tests/bench_journal_calls
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
few=20000 many=120000
traced=("$harness" exec --trace journals --)

# Each figure is a difference between two lengths of run, which takes start-up out of it.
instructions() {
    "$@" 2>&1 | sed -n 's/.*Collected : //p'
}
per_call() {
    local kind=$1 run=(valgrind --tool=callgrind --callgrind-out-file=/dev/null "$program")
    shift
    echo $((($(instructions "$@" "${run[@]}" "$kind" $many) - $(instructions "$@" "${run[@]}" "$kind" $few)) / (many - few)))
}
system_calls() {
    strace -f -o strace.log "${traced[@]}" "$program" "$@" >/dev/null
    wc -l <strace.log
}
allocations() {
    "${traced[@]}" valgrind "$program" "$@" 2>&1 | sed -n 's/.*heap usage: \([0-9,]*\) allocs.*/\1/p' | tr -d ,
}

echo "calls          instructions added to each   system calls and allocations in $((many - few)) more   page faults in the first 4,096"
for kind in collective transfer group communicators; do
    printf '%-14s %26d %14d %15d %39d\n' $kind $(($(per_call $kind "${traced[@]}") - $(per_call $kind))) \
        $(($(system_calls $kind $many) - $(system_calls $kind $few))) $(($(allocations $kind $many) - $(allocations $kind $few))) \
        "$("${traced[@]}" "$program" $kind 4096 | sed 's/.*: //')"
done

echo
echo "ranks   CPU seconds of diagnose, with 4,000 calls for each rank"
(($#)) || set -- 64 256 1024
TIMEFORMAT='%U user, %S system'
for ranks in "$@"; do
    rm -rf journals
    "${traced[@]}" "$program" ranks "$ranks"
    printf '%5d   ' "$ranks"
    { time "$harness" diagnose journals >found || grep -q 'rank 0 never arrived' found; } 2>&1
done
