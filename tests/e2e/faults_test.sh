#!/usr/bin/env bash
# Faults on one rank: each ends with the right exit code and culprit, and keeps the earlier rows.
source "$(dirname "$0")/lib.sh"

# The first case makes no collective, init or teardown, and so passes before any of those faults.
before=group/group-end-without-start
victim=group/async-error-after-success
after=group/empty-group

expect_rows_kept() {
    expect_case $before pass '[]'
    for rank in 0 1 2; do
        expect_text "$rank,semantic,group-end-without-start" "out/raw/rank${rank}_group.csv"
    done
}

# strike CODE STATUS CULPRITS DETAIL FAULT [OPTION...]
strike() {
    sim "$1" 3 $before $victim $after --timeout 5 --sim-fault "${@:5}"
    expect_case $victim "$2" "$3" "$4"
    expect_json '.verdict == "fail"'
    expect_rows_kept
}

test_corrupt_element() {
    strike 1 fail '[]' '1 of 12289 float32 elements wrong, first at [6144]' corrupt:rank=2,nth=1
    expect_case $victim fail '[]' 'seen on rank 2, source unknown'
    expect_case $after pass '[]'
    expect_text '2,semantic,async-error-after-success,-1,0.0,0.0,-1,false' out/raw/rank2_group.csv
    expect_text "repeat: mpirun -np 3 nccl-harness run $victim --seed 1"
}

test_each_failure_of_a_mixed_run_can_be_repeated() {
    local -A own=([$victim]='' [collectives/broadcast]=--full [pairs/nodes]='--margin 900' [sweep/all-reduce]='--maxbytes 64')
    local name repeat
    sim 1 2 "${!own[@]}" --full --margin 900 -b 64 -e 64 --sim-hosts 2 --sim-fault corrupt:rank=1
    mv out/summary.json mixed.json
    for name in "${!own[@]}"; do
        read -ra repeat < <(jq -r --arg name "$name" '.cases[] | select(.name == $name) | .repeat' mixed.json)
        [[ ${repeat[*]} == *"${own[$name]}"* ]] || fail "no ${own[$name]} in: ${repeat[*]}"
        sim 1 "${repeat[2]}" "${repeat[@]:5}"
        expect_case "$name" fail '[1]'
    done
}

test_every_case_that_moves_data_sees_corruption() {
    sim 1 3 --sim-fault corrupt:rank=1
    expect_json '[.cases[] | select(.status != "fail" or .culprit_ranks != [1]) | .name]
        == ["group/group-end-without-start", "group/invalid-root-group-cleanup", "group/nonblocking-init-poll"]'
}

test_corruption_of_one_timed_sample() {
    sim 1 2 decomposition/timing --sim-fault corrupt:rank=1,call=ncclAllGather,nth=3
    expect_case decomposition/timing fail '[]' 'GPU 1): AllGather output'
    grep -q '^1,1024,decomposed,1,[^,]*,false' out/raw/rank1_timings.csv || fail "no false row"
    expect_text 1024,decomposed,1, out/timing_summary.csv
}

test_wrong_return_code() {
    strike 1 fail '[1]' 'ncclAllReduce gave ncclSystemError (2)' error:rank=1,code=2
    strike 1 fail '[]' 'ncclAllReduce gave ncclRemoteError (6)' error:rank=1,code=6
    strike 1 fail '[0]' 'ncclCommInitRank gave ncclInternalError' error:rank=0,call=init
    strike 1 fail '[2]' 'ncclCommDestroy gave ncclInternalError' error:rank=2,call=teardown
}

test_peers_that_wait_on_the_gpu_are_released_and_the_run_goes_on() {
    sim 1 3 group/completion decomposition/exact-sum-equivalence --sim-fault error:rank=1,nth=3
    expect_case group/completion fail '[1]'
    expect_case decomposition/exact-sum-equivalence pass '[]'
}

test_swallowed_errors() {
    sim 1 2 group --sim-fault swallow:rank=1
    for name in group-end-without-start invalid-root-group-cleanup invalid-type invalid-communicator nonblocking-error-abort; do
        expect_case group/$name fail '[1]' 'ncclGroupEnd gave ncclSuccess'
    done
    sim 1 2 'group/invalid-*' --sim-fault swallow:rank=0,call=collective
    expect_case group/invalid-root-group-cleanup fail '[0]' 'ncclBroadcast gave ncclSuccess'
}

test_early_launch() {
    sim 1 2 group/nested-depth-two --sim-fault early-launch
    expect_case group/nested-depth-two fail '[0,1]'
}

test_leaks() {
    sim 1 2 memory --sim-fault leak:rank=1,mib=1
    expect_case memory/communicator-leak fail '[1]' 'leak device memory'
    sim 1 2 memory --sim-fault leak:rank=0,call=collective
    expect_json 'all(.cases[]; .status == "fail" and .culprit_ranks == [0])'
}

test_hang_in_init() {
    strike 4 timeout '[2]' 'never returned from ncclCommInitRank' hang:rank=2,call=init
    expect_case $after not-run '[]' "could not go on after $victim"
}

test_hang_in_a_collective() {
    strike 4 timeout '[0]' 'never returned from ncclAllReduce' hang:rank=0
    sim 4 3 decomposition/timing --timeout 5 --sim-fault hang:rank=1,call=ncclAllGather,nth=3
    expect_case decomposition/timing timeout '[1]' 'rank 1 never returned from ncclAllGather'
    expect_text 1,1020,decomposed,0, out/raw/rank1_timings.csv
}

test_hang_in_teardown() {
    strike 4 timeout '[1]' 'never returned from ncclCommDestroy' hang:rank=1,call=teardown
    strike 4 timeout '[1]' 'never returned from ncclCommDestroy' hang:rank=1,call=teardown --sim-nccl 2.22
}

test_hang_outside_nccl() {
    strike 4 timeout '[1]' 'rank 1 stuck outside NCCL' hang:rank=1,call=cudaMalloc,nth=3
}

test_a_hang_on_the_gpu_is_traced() {
    strike 4 timeout '[2]' 'the source is rank 2' stall:rank=2
}

test_a_slow_case_is_not_pinned_on_anyone() {
    sim 4 2 group/completion --cycles 1000 --timeout 1 --sim-fault slow:rank=1,ms=100
    expect_case group/completion timeout '[]' 'slow, not hung'
}

test_crash_in_process() {
    strike 4 crash '[2]' 'crashed with SIGSEGV' crash:rank=2
    expect_case $after not-run '[]'
    strike 4 crash '[0]' 'crashed with SIGSEGV' crash:rank=0,call=init
}

test_isolation_outlasts_hangs_and_crashes() {
    for fault in hang:timeout:ncclSend crash:crash:'SIGSEGV in ncclSend' kill:crash:SIGKILL; do
        IFS=: read -r kind status detail <<<"$fault"
        sim 4 3 $before group/send-recv-ring group/split-nocolor --isolate --timeout 5 --sim-fault "$kind:rank=1,call=ncclSend"
        expect_case group/send-recv-ring "$status" '[1]' "$detail"
        expect_case group/split-nocolor pass '[]'
        expect_rows_kept
    done
}

test_a_rank_killed_outright() {
    if timeout 120 "$mpiexec" -n 3 "$harness" run --sim --out out $before $victim --sim-fault kill:rank=1 >log 2>&1; then
        fail "the launcher reports success"
    fi
    expect_json '.exit_code == 4 and .verdict != "pass"'
    expect_exit 4 "$harness" reduce out
    expect_rows_kept
    expect_json 'all(.cases[]; .culprit_ranks == [] or .culprit_ranks == [1])'
}

# Each rank leaves its process id in pid.RANK.
start_stalled_job() {
    # shellcheck disable=SC2016 # for the ranks' shells
    "$mpiexec" -n 3 sh -c 'echo $$ >pid.${OMPI_COMM_WORLD_RANK:-$PMI_RANK}; exec "$@"' sh \
        "$harness" run --sim --out out $before $victim $after --sim-fault stall:rank=1 "$@" >log 2>&1 &
    launcher=$!
    for rank in 0 1 2; do
        await 60 grep -q "$victim,started" "out/raw/rank${rank}_cases.csv"
    done
}

test_sigterm_leaves_a_true_summary() {
    start_stalled_job --isolate
    expect_json '.verdict == "incomplete" and .exit_code == 4'
    kill -TERM "$(cat pid.2)"
    wait "$launcher" || true
    expect_json '.verdict == "incomplete" and .exit_code == 4'
    expect_case $victim not-run '[]' 'interrupted by SIGTERM'
    expect_rows_kept
    expect_same_offline 4
}

test_workers_die_with_their_rank() {
    start_stalled_job --isolate
    worker=$(grep -ls "^PPid:.$(cat pid.0)\$" /proc/[0-9]*/status | cut -d/ -f3 || true)
    [[ -n $worker ]] || fail "rank 0 has no worker"
    kill -KILL "$(cat pid.0)"
    await 30 is_gone "$worker"
    wait "$launcher" || true
    expect_exit 4 "$harness" reduce out
    expect_rows_kept
}

test_the_users_preload_comes_first() {
    expect_exit 4 "$mpiexec" -n 3 env LD_PRELOAD="$build/tests/libinterposer.so" "$harness" run --sim --out out $victim --timeout 5
    expect_case $victim timeout '[1]' 'sequence 1: rank 1 absent; ranks 0,2 called ncclAllReduce'
}

test_an_earlier_cases_warning_is_not_given_as_the_cause() {
    sim 1 2 group/{invalid-type,completion} --sim-fault error:rank=1,call=ncclCommCount
    expect_case group/completion fail '[1]' 'ncclCommCount gave ncclInternalError'
    expect_no_text 'last warning'
}

"$@"
