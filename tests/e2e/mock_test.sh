#!/usr/bin/env bash
# Each check that the mocks make can fail a test.
source "$(dirname "$0")/lib.sh"
# shellcheck source=users_build.sh
source "$root/tests/e2e/users_build.sh"

test_the_mocks_fail_what_is_wrong() {
    while read -r name message; do
        expect_exit 1 "$build/tests/bad_mocks" "$name"
        expect_text "[  FAILED  ] $name"
        expect_text "$message"
    done <<'EOF'
unused_return       remaining item was declared here
unused_always       remaining item was declared here
unused_output       remaining item was declared here
wrong_argument      Check of parameter device
misspelt_parameter  remaining item was declared here
missing_call        remaining item was declared here
wrong_order         Expected call to __wrap_ncclCommAbort
use_after_abort     after ncclCommAbort released it
overrun             cudaMemset touches 9 bytes where the allocation has 8
no_such_mock        ncclAllreduce has no mock
nothing_to_pass_to  ncclGroupStart cannot pass through
EOF
}

# Each of these bugs in the example's routine must be caught by the example's tests.
test_the_example_tests_catch_bugs() {
    expect_exit 0 "$cmake" --install "$build" --prefix "$PWD/prefix"
    read -ra flags < <(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs nccl_harness_mock)
    try() {
        sed "$2" "$root/examples/retry.c" >retry.c
        expect_exit 0 cc -I"$root/examples" "$root/examples/test_retry.c" retry.c "${flags[@]}" -o test_retry
        ./test_retry >log 2>&1 && verdict=PASSED || verdict=FAILED
        [[ $verdict == "$1" ]] || fail "$verdict with: $2"
    }
    try PASSED ''
    try FAILED 's/ncclCommAbort(comm)/ncclCommDestroy(comm)/'
    try FAILED '/ncclCommAbort/d'
    try FAILED 's/ && is_transient(result)/ \&\& result/'
    try FAILED 's/made = 1/made = 0/'
}

"$@"
