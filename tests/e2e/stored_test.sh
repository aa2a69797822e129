#!/usr/bin/env bash
# What was stored in format 1 must open in every later release. Never regenerate the fixtures.
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
stored=$root/tests/e2e/format-1-more

# Later releases may append columns.
expect_stored_tables() {
    local table columns
    for table in "$stored/$1"/*.csv; do
        [[ $table != */baseline.csv ]] || continue
        columns=$(head -n 1 "$table" | tr -cd , | wc -c)
        paste -d '\n' "$table" "out/${table##*/}" | awk -F, -v n="$((columns + 1))" '
            NR % 2 { split($0, old, ","); next }
            { for (i = 1; i <= n; i++) if ($i != old[i] && (old[i] !~ /^[0-9.]+$/ || ($i - old[i]) ^ 2 > 1e-12 * old[i] ^ 2)) exit 1 }' ||
            fail "${table##*/} is no longer as it was stored"
    done
}

test_a_run_with_launches_and_a_baseline() { # offline
    expect_exit 5 "$harness" reduce "$stored/gated" --out out
    expect_json '.problems == [] and (.comparisons[0].cells | length) == 2'
    expect_stored_tables gated
}

test_a_run_of_offload_and_pairs() { # offline
    expect_exit 0 "$harness" reduce "$stored/path" --out out
    expect_json '.problems == [] and (.cases | length) == 12'
    expect_stored_tables path
}

test_journals() { # offline
    [[ $(printf '\1\0' | od -An -td2) == *' 1' ]] || skip "they were stored on a little-endian host"
    tar -xzf "$stored/journals.tar.gz"
    expect_exit 1 "$harness" diagnose journals --json --wait 0
    expect_json '.findings[0] | .kind == "mismatch" and .field == "count" and ([.sides[].ranks] | sort) == [[0,1,3],[2]]' log
}

"$@"
