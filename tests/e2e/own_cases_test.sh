#!/usr/bin/env bash
# A program with its own cases, linked to the library. They misbehave on the last rank.
source "$(dirname "$0")/lib.sh"

launch_own() {
    local code=$1
    shift
    rm -rf out
    expect_exit "$code" "$mpiexec" -n 3 "$build/tests/misbehaving" --sim --out out "$@"
}

own() {
    launch_own "$@"
    expect_same_offline "$1"
}

test_a_careless_case_cannot_pass() {
    own 1 own/{ignores_failure,gives_no_reason,leaves_group_open,skips_alone,records_false,fine}
    expect_case own/ignores_failure fail '[2]' '=1+1 <b>"bad"</b> second line'
    expect_case own/gives_no_reason fail '[2]' 'without a reason'
    expect_case own/leaves_group_open fail '[2]' 'group still open'
    expect_case own/skips_alone skip '[]' 'only here'
    expect_case own/records_false fail '[2]' 'false contracts row'
    expect_case own/fine pass '[]'
    for report in report.html junit.xml summary.md; do
        expect_no_text '<b>' out/$report
    done
}

test_exit_is_a_crash() {
    own 4 own/exits
    expect_case own/exits crash '[2]' 'exit()'
    own 4 own/exits own/fine --isolate
    expect_case own/exits crash '[2]' 'exited with status 0'
    expect_case own/fine pass '[]'
}

test_device_memory_faults_on_the_host() {
    own 4 own/reads_device_memory
    expect_case own/reads_device_memory crash '[2]' SIGSEGV
}

test_ranks_that_can_never_meet() {
    own 4 own/meets_elsewhere
    expect_case own/meets_elsewhere timeout '[]' 'different points'
}

# mpirun wakes the stopped rank in order to end it, and the rank may then add a row that rank 0's
# report could not hold. So the two reductions must agree on the verdict, but not on every byte.
test_a_stopped_rank_is_named() {
    launch_own 4 own/stops own/fine --timeout 2
    expect_case own/stops timeout '[2]' 'rank 2 did not answer'
    expect_case own/fine not-run '[]'
    rm out/summary.json
    expect_exit 4 "$harness" reduce out
    expect_case own/stops timeout '[2]' 'rank 2 did not answer'
    expect_case own/fine not-run '[]'
}

test_the_guard_gives_up_on_a_busy_rank() {
    own 0 own/guard_deadline
    expect_case own/guard_deadline pass '[]' 'rank 2 absent'
}

test_an_own_table_is_summarised_drawn_and_compared() {
    local launch=("$mpiexec" -n 2 "$build/tests/own_table" --sim --launches 4 --cycles 2 --warmups 0)
    expect_exit 0 "${launch[@]}" --out old --sim-fault slow:ms=5,call=ncclAllReduce
    expect_text 'Gradients, by size' old/summary.md
    expect_text 'size_bytes,median_us,GBs,' old/gradient_summary.csv
    [[ $(grep -c '^32768,' old/gradient_summary.csv) == 4 ]] || fail "not a row for each launch"
    expect_text '<h2>Averaging gradients' old/report.html
    expect_text 'time by rank and cycle at 256 KiB' old/report.html

    expect_exit 5 "${launch[@]}" --out out --baseline old --sim-fault slow:ms=100,call=ncclAllReduce
    [[ $(grep -c 'gradients/average,time_us,[0-9]*,us,.*,regressed,' out/comparison.csv) == 3 ]] || fail "$(cat out/comparison.csv)"
    expect_text 'ratio of times' out/report.html
    # The command has never seen the declarations.
    expect_same_offline 5
    expect_exit 5 "$harness" compare old out
    expect_text 'REGRESSED: gradients/average is'
    expect_text '; 3 cells, 3 regressed;'
    expect_exit 0 "$harness" analyze old
    expect_text 'Rows: 3'
}

"$@"
