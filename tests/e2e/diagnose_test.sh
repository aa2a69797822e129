#!/usr/bin/env bash
# exec --trace and diagnose, on programs that hang in each of the ways that they tell apart.
source "$(dirname "$0")/lib.sh"

programs=$build/tests
job=

stop_job() {
    [[ -z $job ]] || { kill -KILL "$job" && wait "$job"; } 2>/dev/null || true
    job=
}
trap 'stop_job; rm -rf "$scratch"' EXIT

# start SCENARIO [RANKS]: in the background, with its journals in ./journals.
start() {
    rm -rf journals
    "$harness" exec --sim --sim-gpus 32 --trace journals -- "$programs/exec_hangs" "$@" >job.log 2>&1 &
    job=$!
}

says() {
    "$harness" diagnose journals --json --wait 0.2 >found.json || (($? == 1)) || return
    jq -e "$1" found.json >/dev/null
}

# hangs CONDITION SCENARIO [RANKS]: it comes true while the job hangs, and holds after SIGKILL.
hangs() {
    local condition=$1
    shift
    start "$@"
    await 30 says "$condition"
    stop_job
    await 30 says '[.notes[] | select(contains("still there"))] == []'
    expect_exit 1 "$harness" diagnose journals --json
    expect_json "$condition" log
    expect_exit 1 "$harness" diagnose journals
    expect_text SIMULATED
}

# only KIND FIELD SIDES: the condition for one finding, whose sides are [role, ranks] pairs.
only() {
    echo "(.findings | length) == 1 and (.findings[0] | .kind == \"$1\" and .field == $2 and ([.sides[] | [.role, .ranks]] | sort) == ($3 | sort))"
}

test_device_progress_names_a_rank_whose_kernel_never_started() {
    "$harness" exec --sim --trace journals --device-progress -- "$programs/exec_hangs" stuck_stream >job.log 2>&1 &
    job=$!
    local condition='[.faults[] | [.cause, .ranks, .victim_ranks]] == [["hang", [2], [0, 1, 3]]]'
    await 5 says "$condition"
    stop_job
    expect_exit 1 "$harness" diagnose journals
    expect_text "its kernel never started"
    rm journals/*.progress
    expect_exit 0 "$harness" diagnose journals
    expect_text "add --device-progress"

    expect_exit 0 "$harness" exec --sim --trace healthy --device-progress -- "$programs/exec_models" init-all
    expect_exit 0 "$harness" diagnose healthy
}

test_device_progress_leaves_a_sites_profiler_in_place() {
    local traced=("$harness" exec --sim --trace journals --device-progress -- true)
    expect_exit 2 env NCCL_PROFILER_PLUGIN=inspector "${traced[@]}"
    expect_text "would replace the profiler plugin inspector"
    echo NCCL_PROFILER_PLUGIN=inspector >nccl.conf
    expect_exit 2 env NCCL_CONF_FILE=nccl.conf "${traced[@]}"
    for name in profiler net; do
        mkdir $name
        cp "$build/lib/nccl-harness/libnccl_harness_profiler.so" "$name/libnccl-$name.so"
        expect_exit 2 env LD_LIBRARY_PATH="$PWD/$name" "${traced[@]}"
        expect_text "libnccl-$name.so"
    done
    expect_exit 0 env NCCL_PROFILER_PLUGIN=none LD_LIBRARY_PATH="$PWD/profiler" "${traced[@]}"
}

test_the_first_differing_call_is_named_with_its_field_and_site() {
    hangs "$(only mismatch '"count"' '[["called", [0,1,3]], ["called", [2]]]') and .findings[0].sequence == 3" count
    expect_text "the count differs at collective 3"
    expect_text "rank 2: called ncclAllReduce(count 5, int32, sum)"
    expect_text "at sum_too_much, $root/tests/e2e/exec/hangs.c:$(grep -n 'the odd call' "$root/tests/e2e/exec/hangs.c" | cut -d: -f1), $(realpath "$programs")/exec_hangs+0x"
    expect_exit 1 env PATH=/nowhere "$harness" diagnose journals
    expect_text "at sum_too_much, $(realpath "$programs")/exec_hangs+0x"
    hangs "$(only mismatch '"function"' '[["called", [0,2]], ["called", [1,3]]]')" function
    hangs "$(only mismatch '"order"' '[["called", [0,2,3]], ["called", [1]]]')" group_order
}

test_thirty_ranks_lag_and_two_lead() {
    hangs "$(only never-arrived null '[["called", [0,1]], ["absent", [range(2; 32)]]]') and .findings[0].sequence == 3" two_lead 32
    expect_text "ranks 2-31 never arrived at collective 3"
}

test_a_wrapped_ring_loses_no_finding() {
    hangs "$(only never-arrived null '[["ahead", [0,1]], ["absent", [range(2; 32)]]]') and .findings[0].sequence == 3" two_lead_far 32
    hangs "$(only mismatch '"count"' '[["called", [0,2,3]], ["called", [1]]]') and .findings[0].sequence == 5003" mismatch_after_wrap
    hangs "$(only mismatch null '[["called", [0,1,3]], ["called", [2]]]') and .findings[0].sequence == 908" mismatch_before_wrap
    expect_text "the calls differed before collective 908"
    hangs "$(only mismatch '"count"' '[["called", [0,1,3]], ["called", [2]]]') and any(.notes[]; contains(\"oldest calls: 4\"))" quiet_communicator
    hangs "$(only mismatch '"count"' '[["called", [0,2,3]], ["called", [1]]]') and .findings[0].sequence == 701" churn
}

test_a_rank_that_never_joined_or_disagrees_on_the_size() {
    hangs "$(only never-joined null '[["called", [0,1,3]], ["absent", [2]]]')" never_joins
    start wrong_size
    await 30 says '.findings[0] | .field == "size" and [.sides[].ranks] == [[0,1,2], [3]]'
}

test_a_rank_that_never_arrived_is_placed() {
    hangs "$(only never-arrived null '[["called", [0,2,3]], ["absent", [1]]]') and .findings[0].sides[1].state == \"exited\"" exits
    expect_text "rank 1: exited with status 7"
    hangs "$(only never-arrived null '[["called", [0,1,3]], ["absent", [2]]]') and .findings[0].sides[0].call.function == \"ncclCommDestroy\"" teardown
    hangs "$(only open-group null '[["called", [1]]]')" open_group
    hangs "$(only never-arrived null '[["called", [0]], ["absent", [1]]]')" ungrouped 1
    expect_text "must group their calls"
}

test_unmatched_sends_and_receives() {
    hangs "$(only unmatched '"send"' '[["called", [1]], ["absent", [2]]]') and .findings[0].sequence == 1 and any(.notes[]; contains(\"oldest calls: 4\"))" unreceived
    hangs "$(only unmatched '"receive"' '[["called", [3]], ["absent", [0]]]')" unsent
}

test_order_cycles() {
    hangs "$(only cycle null '[["late", [0,1,2]], ["late", [3]]]')" cycle_on_host
    expect_text "order cycle across communicators"
    hangs "$(only cycle null '[["queued", [0,1,2]], ["queued", [3]]]')" cycle_on_stream
    hangs "$(only cycle null '[range(4) | ["queued", [.]]]')" receive_first
}

test_splits_are_matched_and_the_cause_comes_first() {
    hangs "$(only mismatch '"count"' '[["called", [0]], ["called", [1]]]') and ([.findings[0].sides[] | .ranks + .job_ranks] | sort) == [[0,3], [1,1]]" split
    expect_text "split with colour 1"
    hangs '[.findings[] | [.secondary, (.sides[] | select(.role == "absent") | .job_ranks, .state)]] == [[false, [3], "outside"], [true, [1], "inside"]]' chain
}

test_ranks_that_agree_are_no_finding() {
    start agree
    await 30 says '.verdict == "cannot-localise" and [.positions[] | [.ranks, .call.sequence]] == [[[0,1,2,3], 2]]'
    expect_exit 0 "$harness" diagnose journals
    expect_text "cannot localise"
    stop_job
    rm -rf journals
    expect_exit 0 "$harness" exec --sim --trace journals -- "$programs/exec_hangs" untidy
    says '.verdict == "finished" and (.notes[0] | test("an error: 2, first ncclBroadcast on rank 1 .* code 4"))' || fail "$(cat found.json)"
    LINGER=1 start untidy
    await 30 awk '/done/ { n++ } END { exit n != 4 }' job.log
    says '.verdict == "cannot-localise" and any(.notes[]; contains("different streams"))' || fail "$(cat found.json)"
}

test_a_running_job_is_no_finding() {
    start running
    await 30 says '.verdict == "running" and .journals == 5'
    for _ in $(seq 20); do
        expect_exit 0 "$harness" diagnose journals --wait 60
        expect_text "still making calls"
    done
}

test_nccl_that_comes_through_a_local_dlopen_is_journalled() {
    local simulator=$build/lib/nccl-harness/sim
    # As on a GPU node: only the journal is preloaded, and the loader finds NCCL later.
    LD_LIBRARY_PATH=$simulator "$harness" exec --trace journals -- "$programs/exec_late_loader" module "$programs/libexec_hangs_module.so" count 2>job.log &
    job=$!
    await 30 says "$(only mismatch '"count"' '[["called", [0,1,3]], ["called", [2]]]')"
    expect_json '.backend == "sim" and (.findings[0].sides[1].call.site | .function == "sum_too_much" and (.module | endswith("module.so")))' found.json
    stop_job
    rm -r journals
    expect_exit 0 "$harness" exec --trace journals -- "$programs/exec_late_loader" handle "$simulator/libnccl.so.2"
    says "$(only never-arrived null '[["called", [0]], ["absent", [1]]]')" || fail "$(cat found.json)"
    # The journal has this call, but that NCCL does not.
    expect_exit 6 "$harness" exec --trace journals -- "$programs/exec_late_loader" handle "$simulator/libnccl.so.2" ncclCommShrink
}

test_other_hosts_and_missing_journals() {
    hangs "$(only never-arrived null '[["called", [0,1]], ["absent", [2,3]]]')" two_lead
    "$harness" diagnose journals --json >log || true
    local pid
    pid=$(jq '.findings[0].sides[1].processes[0].pid' log)
    # Give rank 2 another host's name and boot id.
    printf 'far<b>\033\0' | dd of="$(echo journals/*-"$pid"-0.journal)" bs=1 seek=64 conv=notrunc status=none
    printf 'elsewhere' | dd of="$(echo journals/*-"$pid"-0.journal)" bs=1 seek=135 conv=notrunc status=none
    expect_exit 1 "$harness" diagnose journals --wait 0.2
    expect_text "in far<b> pid $pid"
    expect_no_text $'\033'
    rm journals/*-"$pid"-0.journal
    says "$(only never-arrived null '[["called", [0,1]], ["absent", [3]]]') and any(.notes[]; contains(\"no journal\"))" || fail "$(cat found.json)"
}

test_a_torn_entry_is_passed_over() {
    hangs "$(only never-arrived null '[["called", [0,1]], ["absent", [2,3]]]')" two_lead
    "$harness" diagnose journals --json >log || true
    local journal entry=$((786624 - 4096 * 96 + 2 * 96))
    journal=$(echo journals/*-"$(jq '.findings[0].sides[1].processes[0].pid' log)"-0.journal)
    # Half of another call over rank 2's third: with its stamp it counts, and without it does not.
    printf '\11' | dd of="$journal" bs=1 seek=$((entry + 24)) conv=notrunc status=none
    says '.findings[0].field == "count"' || fail "$(cat found.json)"
    printf '\0' | dd of="$journal" bs=1 seek=$entry conv=notrunc status=none
    says "$(only never-arrived null '[["called", [0,1]], ["absent", [2,3]]]')" || fail "$(cat found.json)"
}

test_a_run_directory_is_diagnosed() {
    sim 4 3 group/nested-depth-two --sim-fault hang:rank=1,call=ncclGroupStart --timeout 10
    expect_exit 1 "$harness" diagnose out --json
    expect_json '.findings[0] | .kind == "never-arrived" and .sides[-1].ranks == [1]' log
    sim 0 3 group ordering
    expect_exit 0 "$harness" diagnose out/journal
}

test_bad_input_is_refused_by_name() {
    expect_exit 2 "$harness" diagnose
    expect_exit 2 "$harness" diagnose nowhere
    expect_text "cannot read nowhere"
    expect_exit 2 "$harness" diagnose .
    expect_text "holds no journal"
    expect_exit 0 "$harness" exec --sim --trace 'a b' -- "$programs/exec_models" threads
    local journal=('a b'/*.journal)
    touch 'a b/new.journal'
    expect_exit 0 "$harness" diagnose 'a b'
    expect_text "still blank: 1"
    head -c 5000 "${journal[0]}" >'a b/new.journal'
    expect_exit 2 "$harness" diagnose 'a b'
    expect_text "new.journal is not a whole journal"
    echo "some text, long enough to be taken for a header" >'a b/new.journal'
    expect_exit 2 "$harness" diagnose 'a b'
    expect_text "new.journal is not a journal"
    rm 'a b/new.journal'
    printf '\2' | dd of="${journal[0]}" bs=1 seek=8 conv=notrunc status=none
    expect_exit 2 "$harness" diagnose 'a b'
    expect_text "has version 2"
}

"$@"
