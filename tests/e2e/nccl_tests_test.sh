#!/usr/bin/env bash
# What people bring from nccl-tests: its variables, its other programs and its other flags.
source "$(dirname "$0")/lib.sh"

small=(-b 4K -e 4K -n 2)

groups() {
    awk '$2 == "Rank" { print $5 }' out/sweep_all-reduce.txt | xargs
}

refused() {
    expect_exit "$1" env "$3" "$harness" run -g 1 --sim --out none sweep/all-reduce "${@:4}"
    expect_text "$2"
    [[ ! -e none ]] || fail "$2: a run directory was left"
}

test_a_split_makes_groups_that_run_side_by_side() {
    for pair in 'SPLIT=MOD 2:0 1 0 1' 'SPLIT=/ 0b10:0 0 1 1' 'SPLIT=or 0x1:1 1 3 3' 'SPLIT_MASK=2:0 0 2 2'; do
        export "NCCL_TESTS_${pair%:*}"
        sim 0 4 sweep/all-reduce "${small[@]}"
        [[ $(groups) == "${pair#*:}" ]] || fail "${pair%:*} gives the groups $(groups)"
        # Between two ranks, the two bandwidths are equal.
        expect_json '.results[0].out_of_place | (.bus_bw - .alg_bw | fabs) < 1e-5' out/sweep_all-reduce.json
    done
    mv out split
    unset NCCL_TESTS_SPLIT NCCL_TESTS_SPLIT_MASK
    sim 0 4 sweep/all-reduce "${small[@]}"
    expect_exit 2 "$harness" compare split out
    expect_text 'not comparable'
}

test_a_fault_in_a_group_is_blamed_on_its_rank_in_the_job() {
    NCCL_TESTS_SPLIT='MOD 2' sim 1 4 sweep/all-gather "${small[@]}" --sim-fault drop:rank=3
    expect_case sweep/all-gather fail '[3]'
    NCCL_TESTS_SPLIT='MOD 2' sim 4 4 sweep/all-reduce "${small[@]}" -T 2 --sim-fault hang:rank=3,call=ncclAllReduce
    expect_case sweep/all-reduce timeout '[3]'
}

test_the_least_bandwidth_is_a_floor_for_the_mean() {
    NCCL_TESTS_MIN_BW=1e-7 sim 0 2 sweep/all-reduce "${small[@]}"
    grep -qE '^# Avg bus bandwidth .* OK$' log || fail "the footer does not say OK"
    NCCL_TESTS_MIN_BW=1000 sim 1 2 sweep/all-reduce "${small[@]}"
    expect_case sweep/all-reduce fail '[]' 'below 90% of the 1000 of NCCL_TESTS_MIN_BW'
    expect_json '.faults[0].cause == "slow"'
    expect_json '.average_bus_bandwidth.okay == "false"' out/sweep_all-reduce.json
}

test_all_to_all_v_and_the_hypercube() {
    sim 0 4 sweep/all-to-all-v sweep/hypercube -b 12K -e 12K -n 2
    for name in all-to-all-v hypercube; do
        expect_json '.results[0].out_of_place | .nwrong == 0' "out/sweep_$name.json"
    done
    NCCL_TESTS_ALLTOALLV_SPREAD=0.5 sim 0 3 sweep/all-to-all-v sweep/hypercube -b 1000 -e 9K -f 3 -n 1 -d int8
    expect_case sweep/hypercube skip '[]' 'a power of two'
    sim 0 2 sweep "${small[@]}"
    expect_json '[.cases[].name | select(startswith("sweep/"))] | length == 9'
}

test_cpu_time_timestamps_and_memory() {
    sim 0 2 sweep/all-reduce -b 1M -e 1M -n 2 -a 0 -C 1 -S 1 -M 1
    expect_text cputime
    grep -qE '^ +1048576 .* 20[0-9-]{8} [0-9:]{8}$' log || fail "the row has no time of day"
    grep -qE '^# GPU memory usage +: Initialization [0-9.]+ MB \| User-Allocated [0-9.]+ MB' log || fail "no memory line"
    # The column shows the time to issue a call, and the bandwidth is still by the whole time.
    read -r whole issue < <(awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i } NR == 2 { print $at["time_us"], $at["cpu_us"] }' out/raw/rank0_sweep.csv)
    expect_json ".results[0] | .size as \$size | .out_of_place | (.cpu_time - $issue | fabs) < 0.01 and $issue < $whole and
        (\$size / .alg_bw / 1000 / $whole - 1 | fabs) < 0.01" out/sweep_all-reduce.json
    expect_exit 0 "$harness" analyze out/sweep_all-reduce.txt
}

test_what_is_lacking_is_refused() {
    for flag in -p -y -x -D -V; do
        refused 2 "nccl-tests' $flag (--" X=1 "$flag" 1
    done
    refused 2 'NCCL_TESTS_DEVICE is not supported' NCCL_TESTS_DEVICE=0
    refused 2 'NCCL_TESTS_ALLTOALLV_MATRIX_FILE is not supported' NCCL_TESTS_ALLTOALLV_MATRIX_FILE=m
    refused 2 'takes AND, OR, MOD or DIV' 'NCCL_TESTS_SPLIT=MOD 0'
    refused 2 'takes a hexadecimal number' NCCL_TESTS_SPLIT_MASK=seven
    refused 2 'takes a bandwidth in GB/s' NCCL_TESTS_MIN_BW=fast
    refused 3 'groups of 2 and of 1' 'NCCL_TESTS_SPLIT=MOD 2' -g 3
    refused 2 'must be the same in all variants' X=1 --variant 'rails:NCCL_TESTS_SPLIT=MOD 2'
    NCCL_TESTS_SPLIT='MOD 2' sim 0 2 group/empty-group
    expect_text 'NCCL_TESTS_* variables apply only to sweeps'
}

test_a_table_says_when_bus_bandwidth_can_exceed_the_wire() {
    sim 0 4 sweep/all-reduce sweep/all-gather "${small[@]}" --sim-hosts 2
    expect_text '# Note: on two nodes, a tree' out/sweep_all-reduce.txt
    expect_no_text '# Note:' out/sweep_all-gather.txt
    NCCL_ALGO=Ring sim 0 4 sweep/all-reduce "${small[@]}" --sim-hosts 2
    expect_no_text '# Note:'
    write_table alder,alder,alder,alder 4 100 200 >one-node.log
    expect_exit 0 "$harness" analyze one-node.log
    expect_text 'where NCCL uses NVLS'
}

test_a_slow_init_is_a_regression() {
    sim 5 2 sweep/all-reduce "${small[@]}" --launches 3 --margin 50 \
        --variant old:NH_SIM_FAULTS=slow:ms=20 --variant 'new:NH_SIM_FAULTS=slow:ms=20;slow:call=init,ms=1500'
    expect_text 'FAIL: the init of sweep/all-reduce is'
}

"$@"
