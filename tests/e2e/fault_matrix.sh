#!/usr/bin/env bash
# Runs the rows of fault_matrix.txt, and checks that every case is in one.
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
matrix=$root/tests/e2e/fault_matrix.txt

# The cases of the named row, or of all, with a line each.
cases_of() {
    awk -v row="${1:-}" '/^[a-z]/ { name = $1 } /^ / && (row == "" || row == name) { for (i = 1; i <= NF; i++) print $i }' "$matrix"
}

check_coverage() {
    local lacking
    lacking=$(comm -23 <("$harness" list | cut -d' ' -f1 | sort) <(cases_of | cut -d@ -f1 | sort -u))
    [[ -z $lacking ]] || fail "no row of tests/e2e/fault_matrix.txt shows that these cases can fail: $lacking"
}

run_row() {
    local ranks code status culprits detail options cases
    IFS='|' read -r _ ranks code status culprits detail options < <(grep "^$1 " "$matrix" | sed 's/ *| */|/g')
    read -ra options <<<"$options"
    mapfile -t cases < <(cases_of "$1")
    ((${#cases[@]})) || fail "row $1 has no case"
    sim "$code" "$ranks" "${cases[@]%@*}" "${options[@]}"
    expect_json '.verdict == "fail"'
    for name in "${cases[@]}"; do
        expect_case "$name" "$status" "[$culprits]" "$detail"
    done
}

"$@"
