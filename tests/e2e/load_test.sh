#!/usr/bin/env bash
# Healthy runs on a machine that is busy with other work.
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# A run for each release, unless NH_CLEAN_RUNS says otherwise.
test_clean_runs_raise_no_alarm() { # alone
    local runs=${NH_CLEAN_RUNS:-3}
    local releases=(2.22 2.28 2.30)
    for _ in 1 2; do
        # shellcheck disable=SC2016 # each ends with this script
        sh -c 'while kill -0 "$1" 2>/dev/null; do :; done' sh $$ >/dev/null &
    done
    for ((run = 0; run < runs; run++)); do
        sim 0 4 group ordering decomposition memory collectives pairs 'offload/[fmp]*' --seed "$run" \
            --sim-nccl "${releases[run % 3]}" --sim-hosts 4
        expect_json 'all(.cases[]; .culprit_ranks == []) and .problems == []'
        expect_case pairs/nodes pass '[]'
    done
}

"$@"
