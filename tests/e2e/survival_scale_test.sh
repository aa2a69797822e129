#!/usr/bin/env bash
# More ranks than the machine has cores.
# shellcheck source=survival.sh
source "$(dirname "${BASH_SOURCE[0]}")/survival.sh"

test_sixty_four_ranks() { # busy
    local cases=(group/nested-depth-two ordering/guard-count decomposition/exact-sum-equivalence)
    ! $everything || cases=()
    limit_s=850
    launch 64 "${cases[@]}" --timeout 400
    conclude
    [[ $code == 0 ]] || fail "exit $code"
    expect_json '.ranks == 64 and all(.cases[]; .status == "pass")'
    expect_same_offline 0
}

"$@"
