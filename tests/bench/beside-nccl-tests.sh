#!/usr/bin/env bash
# Usage: beside-nccl-tests.sh [--sim] ALL_REDUCE_PERF [LAUNCHES]
# Compares sweep/all-reduce with an all_reduce_perf that was built with MPI and the shared CUDA
# runtime: 2 ranks, the same libraries, checks off, launches interleaved.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath "${NH_BUILD_DIR:-$root/build}")

backend=()
if [[ ${1:-} == --sim ]]; then
    backend=(--sim)
    shift
fi
if [[ ! -x ${1:-} ]]; then
    sed -n '2s/^# //p' "$0" >&2
    exit 2
fi
program=$(realpath "$1")
launches=${2:-12}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# On two cores the simulator's times fall into two groups, 2.5 times apart, by whether the cores
# share a cache; in a virtual machine that changes from second to second. So it gets one core.
launch=(mpirun -np 2 --bind-to none)
if ((${#backend[@]})); then
    export OMPI_MCA_mpi_yield_when_idle=1
    launch=(taskset -c "$(taskset -pc $$ | grep -o '[0-9]*$')" "${launch[@]}" --oversubscribe)
fi
ours=("$build/bin/nccl-harness" run "${backend[@]}" sweep/all-reduce -c 0)
"${launch[@]}" "${ours[@]}" -b 8 -e 8 --out first >/dev/null
libraries=$(sed -n 's/^\(nccl\|cuda\)_library=//p' first/manifest.txt | paste -sd:)
# shellcheck disable=SC2034 # used by name
theirs=(env LD_PRELOAD="$libraries" "$program" -c 0)

# timed WHO NUMBER: one whole sweep, into WHO.NUMBER.json and WHO.NUMBER.seconds.
timed() {
    local -n command=$1
    local start=$EPOCHREALTIME
    "${launch[@]}" "${command[@]}" -b 8 -e 32M -f 2 -J "$1.$2.json" >/dev/null
    jq -n "$EPOCHREALTIME - $start" >"$1.$2.seconds"
}
for ((i = 0; i < launches; i++)); do
    order=(ours theirs)
    ((i % 2 == 0)) || order=(theirs ours)
    for who in "${order[@]}"; do
        timed "$who" "$i"
    done
done

# shellcheck disable=SC2016 # jq's variables
jq -rn --slurpfile a <(cat ours.*.json) --slurpfile b <(cat theirs.*.json) \
    --slurpfile wall_a <(cat ours.*.seconds) --slurpfile wall_b <(cat theirs.*.seconds) '
    def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
    def mean: add / length;
    def three: . * 1000 | round / 1000;
    def times($runs; $i): [$runs[].results[$i] | (.out_of_place.time + .in_place.time) / 2];
    # The geometric mean of the ratios of neighbouring launches, with twice its standard error.
    def ratio($x; $y): [range($x | length) | $x[.] / $y[.] | log] | mean as $m
        | "\($m | exp | three) +- \(map(pow(. - $m; 2)) | (add / (length - 1) / length) | sqrt * 2 | three)";
    "size\tours us\ttheirs us\tours / theirs",
    (range($a[0].results | length) as $i | select($a[0].results[$i].size >= 1048576)
        | "\($a[0].results[$i].size / 1048576) MiB\t\(times($a; $i) | median | round)\t\(times($b; $i) | median | round)\t\(ratio(times($a; $i); times($b; $i)))"),
    "whole sweep\t\($wall_a | median | three) s\t\($wall_b | median | three) s\t\(ratio($wall_a; $wall_b))"'

if ! command -v callgrind_annotate >/dev/null; then
    echo "Install valgrind for the instruction counts."
    exit
fi
# own_instructions WHO ITERATIONS: on rank 0, in the program's own code, which is all that our
# loop runs. NCCL, the journal and the waits, whose length is chance, are left out.
own_instructions() {
    local -n command=$1
    # shellcheck disable=SC2016 # for the ranks' shells
    "${launch[@]}" sh -c 'exec valgrind -q --tool=callgrind --trace-children=yes --callgrind-out-file=counts.${OMPI_COMM_WORLD_RANK:-$PMI_RANK} "$@"' sh \
        "${command[@]}" -b 8 -e 8 -n "$2" >/dev/null 2>&1
    awk -v own="/(nccl-harness-runner|$(basename "$program"))\$" '
        function named(kind, line,  id) { id = line; sub(/\).*/, "", id); sub(/^[^(]*\(/, "", id)
            if (sub(/^[^)]*\) /, "", line)) names[kind, id] = line
            return names[kind, id] }
        /^c?ob=/ { name = named("ob", $0); if (/^ob/) object = name }
        /^c?fn=/ { name = named("fn", $0); if (/^fn/) function_ = name }
        /^calls=/ { getline; next }
        /^[-+*0-9]/ && object ~ own && function_ !~ /testStreamSynchronize/ { total += $2 }
        END { print total }' counts.0
}
for who in ours theirs; do
    few=$(own_instructions "$who" 1000)
    many=$(own_instructions "$who" 3000)
    # Each iteration is made twice: out of place and in place.
    echo "instructions for each call, $who: $(((many - few + 2000) / 4000))"
done
