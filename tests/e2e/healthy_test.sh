#!/usr/bin/env bash
# Healthy runs on the simulator.
source "$(dirname "$0")/lib.sh"

passes_everything() {
    sim 0 "$@"
    expect_json "(.cases | length) > 40 and all(.cases[]; .culprit_ranks == [] and (.name | startswith(\"sweep\") | not))"
    expect_json "[.cases[] | select(.status != \"pass\") | .name] == [${skipped:-}]"
    [[ $(grep -cE '^(PASS|SKIP)  ' log) == $(jq '.cases | length' out/summary.json) ]] || fail "not one line for each case"
}

test_one_rank() {
    sim 0 1
    expect_case group/nested-depth-two skip '[]' 'at least 2 ranks'
    expect_case group/completion pass '[]'
    sim 77 1 group/nested-depth-two
    expect_json '.verdict != "pass"'
    sim 1 1 group/nested-depth-two --no-skip
}

test_two_ranks_as_nccl_2_22() {
    skipped='"collectives/fp8"' passes_everything 2 --sim-nccl 2.22
    expect_case group/nonblocking-group-poll pass '[]' 'ncclGroupEnd=ncclSuccess'
}

test_three_ranks_as_nccl_2_30() {
    passes_everything 3 --sim-nccl 2.30
    expect_case group/nonblocking-group-poll pass '[]' 'ncclGroupEnd=ncclInProgress'
    expect_text '1020,direct,4,' out/timing_summary.csv
}

test_four_ranks() {
    passes_everything 4
    expect_case group/invalid-root-group-cleanup pass '[]' 'ncclBroadcast=ncclInvalidArgument'
    expect_case ordering/guard-count pass '[]' 'sequence 3: count differs: ranks 0-2 called'
    expect_case ordering/guard-absent-rank pass '[]' 'rank 3 absent'
    expect_case ordering/unguarded-skipped-rank pass '[]' 'watchdog-timeout: sequence 3: rank 3 absent'
    for file in out/*.* out/raw/* log; do
        [[ $file != */bad_hosts.txt ]] || continue
        grep -qiwE 'sim|simulated|simulator' "$file" || fail "$file does not say that it is simulated"
    done
    expect_no_text $'\r'
}

test_eight_ranks() {
    passes_everything 8
}

test_isolated_on_exclusive_gpus() {
    passes_everything 2 --isolate --sim-fault exclusive
    sim 0 2 group/empty-group ordering/unguarded-function --sim-fault exclusive
}

test_full_size_memory() {
    expect_exit 0 "$mpiexec" -n 4 "$harness" run --sim --out out memory
    for row in allreduce-full,256.0,256.0 reduce-scatter-shard,64.0,320.0 rs-ag-naive-lifetime,256.0,576.0 \
        rs-ag-optimized-lifetime,256.0,320.0 nccl-after-init,196.0 nccl-after-warmup,484.0 nccl-after-destroy,0.0; do
        expect_text "$row" out/memory_summary.csv
    done
}

test_full_size_timing() {
    expect_exit 0 "$mpiexec" -n 2 "$harness" run --sim --out out decomposition/timing group/completion
    [[ $(cut -d, -f1 out/timing_summary.csv | uniq | xargs) == "size_bytes 1024 65536 1048576 16777216 268435456" ]] || fail sizes
    [[ $(sed -n 2,5p out/raw/rank1_timings.csv | cut -d, -f3 | xargs) == "direct decomposed decomposed direct" ]] || fail order
    [[ $(wc -l <out/raw/rank1_timings.csv) == 101 && $(wc -l <out/completion_cycles.csv) == 11 ]] || fail cycles
    expect_text grouped-256MiB-allreduce out/raw/rank0_group.csv
}

test_sizes_that_round_together_are_timed_once() {
    sim 0 3 decomposition/timing --sizes 1,13,4K --warmups 0 --cycles 1 --progress
    [[ $(cut -d, -f1 out/timing_summary.csv | xargs) == "size_bytes 12 12 4092 4092" ]] || fail sizes
    expect_text $'\r[--------------------] 0/1 decomposition/timing'
}

test_unguarded_outcomes_are_told_apart() {
    outcome() { expect_text ",$1," out/failure_summary.csv && expect_no_text fingerprint out/failure_summary.csv; }
    sim 0 3 ordering/unguarded-function
    outcome watchdog-timeout
    sim 0 3 ordering/unguarded-function --sim-fault mismatch-error:rank=1
    outcome nccl-error
    sim 0 3 ordering/unguarded-function --sim-fault mismatch-garbage:rank=1
    outcome wrong-data
}

test_another_user_of_the_gpu_skips_the_memory_check() {
    sim 0 2 memory/allreduce-full group/empty-group --sim-fault neighbour:rank=1
    expect_case memory/allreduce-full skip '[]' 'another process'
}

test_forced_blocking_skips_the_nonblocking_cases() {
    NCCL_COMM_BLOCKING=1 sim 77 2 'group/nonblocking-*'
    expect_case group/nonblocking-init-poll skip '[]' NCCL_COMM_BLOCKING=1
}

test_forced_nonblocking_skips_what_needs_a_blocking_communicator() {
    NCCL_COMM_BLOCKING=0 sim 0 2
    expect_json 'all(.cases[]; .status == "pass" or (.status == "skip" and (.detail | contains("NCCL_COMM_BLOCKING=0"))))'
    expect_case collectives/all-reduce skip '[]'
    expect_case group/nonblocking-group-poll pass '[]'
}

# A thread's default stack follows the limit, and is 2 MiB where there is none.
test_threads_have_stack_enough_whatever_the_limit() {
    ulimit -S -s 2048
    sim 0 2 group/empty-group ordering/unguarded-function --sim-fabric nvswitch
    sim_pairs 0 3 --sim-hosts 3 --sim-fabric nvswitch
}

test_a_skip_that_all_ranks_share_closes_normally() {
    sim 0 3 collectives/{fp8,gather} --sim-fault old-gpu --sim-fault hang:call=ncclCommAbort
    expect_case collectives/fp8 skip '[]' 'compute capability'
    expect_case collectives/gather pass '[]'
    sim 1 3 collectives/fp8 --sim-fault old-gpu --sim-fault error:rank=1,call=ncclCommDestroy
    expect_case collectives/fp8 fail '[1]' ncclCommDestroy
    sim 4 3 collectives/fp8 --timeout 3 --sim-fault old-gpu --sim-fault hang:rank=1,call=ncclCommDestroy
    expect_case collectives/fp8 timeout '[1]'
}

test_each_communicator_of_the_leak_case_has_its_own_deadline() {
    sim 0 2 'memory/*leak*' --timeout 4 --sim-fault slow:call=init,ms=1500
    expect_case memory/communicator-leak pass '[]'
}

test_uneven_nodes_deadlock_2_31_in_one_isolated_case() {
    sim 0 6 'group/split-*' --sim-hosts 2 --sim-fabric nvls --sim-nccl 2.31 --timeout 8
    expect_case group/split-nocolor pass '[]' '4 of 6 ranks'
    expect_case group/split-uneven skip '[]' 'known deadlock'
    expect_json '.warnings | any(contains("NCCL_NVLS_ENABLE=0"))'
    NCCL_NVLS_ENABLE=0 sim 0 6 group/split-uneven --sim-hosts 2 --sim-fabric nvls --sim-nccl 2.31
    sim 0 6 'group/split-*' --no-skip --sim-hosts 2 --sim-fabric nvls
    sim 0 3 'group/split-*' --no-skip --sim-hosts 3
    sim 4 4 group/split-uneven --sim-hosts 2 --timeout 3 --sim-fault hang:rank=1,call=ncclCommSplit
    expect_case group/split-uneven timeout '[1]'
}

"$@"
