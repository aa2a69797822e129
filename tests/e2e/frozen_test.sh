#!/usr/bin/env bash
# The offline commands still give, byte for byte, what is in frozen/. After a change that is meant,
# run these with NH_REFREEZE=1, and read the diff.
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
seeds=$root/tests/fuzz/seeds

# unpack SEED: it holds files, each after a line "==> PATH <==".
unpack() {
    awk '/^==> .* <==$/ { path = $2; folder = path; if (sub(/\/[^\/]*$/, "", folder)) system("mkdir -p " folder); next }
        { print >path }' "$seeds/$1"
}

show() {
    local code=0
    echo "\$ nccl-harness $*"
    "$harness" "$@" 2>&1 || code=$?
    echo "exit $code"
} >>shown

show_run() {
    show reduce "$1" --out reports
    show analyze "$1" --all
    show compare "$1${2:-}" "$1${3:-}"
    sed -i '/^<style>$/,/^<\/style>$/d' reports/report.html
    tail -v -n +1 reports/* >>shown
}

expect_frozen() {
    local frozen=$root/tests/e2e/frozen/$1.txt
    [[ -z ${NH_REFREEZE:-} ]] || cp shown "$frozen"
    diff -u "$frozen" shown >log || fail "the output is no longer that of $frozen"
}
export LC_ALL=C

test_the_default_suites() { # offline
    cp -r "$root/tests/e2e/format-1" run
    show_run run
    expect_frozen default-suites
}

test_offload_and_pairs() { # offline
    cp -r "$root/tests/e2e/format-1-more/path" run
    show_run run
    expect_frozen offload-and-pairs
}

test_a_regression() { # offline
    cp -r "$root/tests/e2e/format-1-more/gated" run
    show_run run
    expect_frozen regression
}

test_variants() { # offline
    unpack reduce/two-variants
    IFS=, read -r first second < <(sed -n 's/^variants=//p' run/manifest.txt)
    show_run run "@$first" "@$second"
    expect_frozen variants
}

test_a_failed_case() { # offline
    unpack reduce/failed-case
    show_run run
    expect_frozen failed-case
}

test_a_recorded_run() { # offline
    unpack reduce/recorded
    show_run run
    expect_frozen recorded
}

test_other_tools_files() { # offline
    cp "$seeds"/{analyze,audit,nsys}/* .
    show analyze per-iteration.json --json
    for file in launcher.txt per-iteration.json per-iteration.txt reduce.json; do
        show analyze "$file" --all
        show analyze "$file" --in-place
    done
    show compare per-iteration.txt per-iteration.json --json
    show audit offload-and-plugins --json --expect-nvls
    show audit one-host-on-sockets --expect-net IB
    show nsys four-reports ranges
    show nsys ranges --csv
    unpack ncu/wide-and-long
    show ncu --input metrics.csv --traffic traffic.csv --contract contract.json --output -
    expect_frozen other-tools
}

"$@"
