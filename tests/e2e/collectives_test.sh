#!/usr/bin/env bash
# The collectives suite, and kernel attribution.
source "$(dirname "$0")/lib.sh"

test_a_failure_says_where_and_its_command_repeats_it() {
    sim 1 3 collectives/reduce-scatter --seed 7 --sim-hosts 3 --sim-fault corrupt:rank=2,every=9
    expect_case collectives/reduce-scatter fail '[2]' 'rank 2 (sim-host2, GPU 0): ReduceScatter int8 '
    detail=$(jq -r '.cases[0].detail' out/summary.json)
    [[ $detail =~ output:\ 1\ of\ [0-9]+\ int8\ elements\ wrong,\ first\ at\ \[[0-9]+\]:\ expected\ -?[0-9]+.*,\ got\ -?[0-9]+ ]] || fail "$detail"
    read -ra repeat < <(jq -r '.cases[0].repeat' out/summary.json)
    sim 1 "${repeat[2]}" "${repeat[@]:5}"
    expect_case collectives/reduce-scatter fail '[2]' "$detail"
}

test_a_write_past_the_end_is_seen() {
    sim 1 2 collectives --sim-fault overrun:rank=1
    expect_json 'all(.cases[]; .status == "fail" and .culprit_ranks == [1])'
    expect_case collectives/all-gather fail '[1]' 'guard band after the output'
}

test_a_changed_input_is_seen() {
    sim 1 2 collectives --sim-fault clobber:rank=0
    expect_json 'all(.cases[]; .status == "fail" and .culprit_ranks == [0])'
    expect_case collectives/all-to-all fail '[0]' ': input: '
}

test_an_older_release_goes_through_send_and_receive() {
    sim 1 3 collectives/{all-to-all,gather,scatter,fp8} --sim-nccl 2.22 --sim-fault corrupt:rank=1,call=ncclRecv
    expect_json '[.cases[].status] == ["fail", "fail", "fail", "skip"]'
    expect_case collectives/fp8 skip '[]' 'FP8 needs NCCL 2.24'
    sim 0 3 collectives/{all-to-all,gather,scatter} --sim-fault corrupt:rank=1,call=ncclRecv
}

test_one_old_gpu_skips_fp8_reductions() {
    sim 77 2 collectives/fp8 --sim-fault old-gpu:rank=1
    expect_case collectives/fp8 skip '[]' 'compute capability 9.0'
    sim 1 2 collectives/fp8 --sim-fault old-gpu:rank=1 --sim-fault corrupt:rank=0,call=ncclAllGather
}

test_the_full_product() {
    sim 0 2 collectives/{reduce,scatter,send-recv} --full
    # Types, operators, roots, counts, placements and alignments, then one more call for each root.
    expect_case collectives/reduce pass '[]' "$((10 * 6 * 2 * 5 * 2 * 3 + 2)) calls"
    expect_case collectives/scatter pass '[]' "$((10 * 2 * 5 * 2 * 3 + 2)) calls"
    expect_case collectives/send-recv pass '[]' "$((10 * 5 * 3)) calls"
}

test_a_soak_outlasts_the_timeout_and_names_the_failing_seed() {
    sim 0 3 collectives/all-gather --soak 12 --timeout 10
    [[ $(cut -d, -f3,7 out/raw/rank?_cases.csv | grep ^pass | sort -u | wc -l) == 1 ]] || fail "the ranks made different numbers of passes"
    expect_json '.cases[0].detail | endswith("passes")'
    sim 1 2 collectives/all-reduce --soak 500 --seed 40 --sim-fault corrupt:rank=1,nth=330
    expect_json '.cases[0].repeat | contains("--seed 42 ") and (contains("soak") | not)'
    expect_exit 2 "$mpiexec" -n 1 "$harness" run --sim --out refused group --soak 5
}

test_a_count_above_2_to_the_31() { # busy
    sim 77 2 collectives/large-count --sim-mib 3000
    expect_case collectives/large-count skip '[]' 'device memory'
    (($(getconf _PHYS_PAGES) * $(getconf PAGE_SIZE) > 10 << 30)) || skip "needs 10 GiB of host memory"
    sim 1 2 collectives/large-count --sim-mib 5000 --no-locate --sim-fault overrun:rank=1
    expect_case collectives/large-count fail '[]' 'count 2147549187, in place, misaligned by 0 and 0: guard band after'
    expect_text 0,collectives/large-count,cancelled out/raw/rank0_cases.csv
}

test_kernels_are_counted() {
    sim 0 3 decomposition/kernels
    [[ $(cut -d, -f1-3 out/kernel_summary.csv | xargs) == "mode,nvtx_instances,kernel_instances direct,1,15 decomposed,1,15 decomposed,1,15" ]] ||
        fail "$(cat out/kernel_summary.csv)"
    sim 1 3 decomposition/kernels --sim-fault extra-kernel:rank=2,call=ncclAllGather,nth=4
    expect_case decomposition/kernels fail '[2]' 'launched 11 NCCL kernels, expected 10'
}

test_kernels_skip_with_a_reason() {
    sim 77 2 decomposition/kernels --sim-fault error:call=cuptiSubscribe,code=39
    expect_case decomposition/kernels skip '[]' 'another profiler'
    NH_CUPTI=$PWD/missing.so sim 77 2 decomposition/kernels
    expect_case decomposition/kernels skip '[]' 'CUPTI was not found'
}

test_a_lone_rank_meets_known_defects_of_nccl() {
    sim 0 1 collectives/{all-reduce,reduce-scatter,reduce,fp8} --full
    expect_case collectives/fp8 pass '[]' 'refuses FP8 avg and pre-multiplied sum'
    expect_case collectives/all-reduce pass '[]' 'known defect'
    expect_json '.warnings | map(select(contains("known defect"))) | length == 1'
    sim 0 1 collectives/all-reduce --full --sim-nccl 2.30
    expect_no_text 'known defect'
    sim 1 1 collectives/all-reduce --sim-fault stale
    sim 0 1 sweep/all-reduce -b 16417 -e 16417 -d all -o all
    expect_case sweep/all-reduce pass '[]' 'known defect'
    sim 77 1 sweep/all-reduce -b 1K -e 1K -d f8e4m3 -o avg
    expect_case sweep/all-reduce skip '[]' 'refuses FP8 avg'
}

"$@"
