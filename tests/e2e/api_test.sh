#!/usr/bin/env bash
# The public API keeps what releases have published, and its reference follows the headers.
source "$(dirname "$0")/lib.sh"

test_the_reference_is_current() { # offline
    "$root/scripts/api-reference" >api.md
    diff api.md "$root/docs/api.md" || fail "run scripts/api-reference >docs/api.md"
    sed '/^NH_API int nh_rank(/a NH_API int nh_new(void);' "$root/harness/include/nccl_harness/case.h" >case.h
    expect_exit 1 "$root/scripts/api-reference" case.h
    expect_text 'nh_new has no comment'
}

# compile CODE: the released API, against ./include before the build's headers.
compile() {
    # shellcheck source=users_build.sh
    source "$root/tests/e2e/users_build.sh"
    expect_exit "$1" cc -fsyntax-only -Iinclude -I"$root/harness/include" "${headers[@]/#/-I}" "$root/tests/e2e/released_api.c"
}

test_what_is_released_stays() {
    expect_exit 0 "$build/tests/released_api"
    for change in 's/int nh_rank(/long nh_rank(/' 's/^    int min_ranks;/int added; &/' 's/^    NH_FAILED,/NH_ADDED, &/'; do
        mkdir -p include/nccl_harness
        sed "$change" "$root/harness/include/nccl_harness/case.h" >include/nccl_harness/case.h
        compile 1
        expect_text 'has changed'
    done
}

test_an_nccl_with_one_more_operator_changes_no_value() {
    compile 0
    mkdir include
    sed -E 's/ncclNumOps +=  *5/ncclAdded = 5, ncclNumOps = 6/' "${headers[0]}/nccl.h" >include/nccl.h
    expect_text ncclAdded include/nccl.h
    compile 0
}

"$@"
