#!/usr/bin/env bash
# scripts/gpu-report, rehearsed on the simulator.
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
export NH_BUILD_DIR=$build NH_NO_SETUP=1

test_a_rehearsal_packs_every_step() {
    NH_PLANTED=hunter2 expect_exit 0 "$root/scripts/gpu-report" --sim --quick
    mkdir unpacked
    tar -xzf nccl-harness-simulated-report-*.tar.gz -C unpacked --strip-components 1
    [[ $(grep -cE 'exit 0|^same-twice +exit 5' unpacked/steps.txt) == 13 ]] || fail "not every step ran: $(cat unpacked/steps.txt)"
    expect_json '.backend == "sim" and .verdict == "pass"' unpacked/shared-gpu/summary.json
    expect_no_text hunter2 unpacked
}

test_a_failed_step_fails_the_report_and_stops_nothing() {
    expect_exit 1 "$root/scripts/gpu-report" --sim --quick --sim-fault error:call=cudaGetDeviceCount
    expect_text 'exit 3' nccl-harness-simulated-report-*/steps.txt
    expect_text diagnose nccl-harness-simulated-report-*/steps.txt
    compgen -G 'nccl-harness-simulated-report-*.tar.gz' >/dev/null || fail "there is no archive"
}

test_only_a_false_alarm_between_equal_variants_is_no_failure() {
    mkdir -p stub/bin
    # shellcheck disable=SC2016 # for the stub
    printf '#!/bin/sh\ncase "$*" in *"/$STEP "*) exit "$CODE" ;; esac\n' | install /dev/stdin stub/bin/nccl-harness
    local row step code expected
    for row in same-twice,1,1 same-twice,4,1 sweep,5,1 same-twice,5,0; do
        IFS=, read -r step code expected <<<"$row"
        rm -rf nccl-harness-simulated-report-*
        NH_BUILD_DIR=stub STEP=$step CODE=$code expect_exit "$expected" "$root/scripts/gpu-report" --sim
    done
    expect_text 'false alarm' nccl-harness-simulated-report-*/steps.txt
}

"$@"
