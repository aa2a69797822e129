#!/usr/bin/env bash
# check on the simulator's model, and analyze on folders of logs.
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

clusters=$root/../shared/data/public/clusters
model=(--sim --sim-model nvswitch-ib --quick --out out)

# check CODE RANKS HOSTS OPTION...
check() {
    rm -rf out
    expect_exit "$1" "$mpiexec" -n "$2" "$harness" check "${model[@]}" --sim-hosts "$3" "${@:4}"
    expect_same_offline "$1"
}

# expect_faults JSON: a list of [part, cause, ranks].
expect_faults() {
    expect_json "[.faults[] | [.part, .cause, .ranks]] == $1"
}

test_one_node_needs_no_launcher() {
    expect_exit 0 "$harness" check "${model[@]}" --sim-gpus 4
    expect_json '.ranks == 4 and .faults == [] and .warnings == []'
    expect_text 'of an expected 0.3771 GB/s (18 NVLinks, Ring)'
    expect_text 'between hosts,not covered' out/check_coverage.csv
    expect_text '"mlx5_3, 0.4 Gb/s"' out/check_hardware.csv
}

test_a_healthy_cluster_passes_and_says_what_it_measured() { # busy
    check 0 8 8 --expect-gpudirect
    expect_json '.faults == [] and .warnings == []'
    expect_text 'Round 4 of 4'
    expect_no_text 'to follow up'
    expect_text '12 of 28 pairs of hosts; --all-pairs covers the rest'
    expect_text 'of an expected 0.048 GB/s (1 x 0.4 Gb/s, Ring)' out/report.html
    expect_text 'Host by host' out/report.html
    [[ $(tr , '\n' <out/good_hosts.txt | sort -u | wc -l) == 8 && ! -e out/drain_reasons.txt ]] || fail "the host lists are wrong"
}

test_a_nic_a_rail_and_an_nvlink_are_named_at_once() { # busy
    check 1 12 3 --sim-fault slow-nic:rank=6 --sim-fault slow-rail:rail=1 --sim-fault slow-nvlink:rank=11
    expect_faults '[["nvlink","slow",[11]], ["rail","slow",[]], ["nic","slow",[6]]]'
    expect_json '.faults[2] | .hosts == ["sim-host1"] and .devices == ["mlx5_2"] and .confirmed'
    expect_text $'sim-host1\tnccl-harness: nic, slow, mlx5_2: 0.023' out/drain_reasons.txt
    [[ $(<out/bad_hosts.txt) == sim-host2,sim-host1 && $(<out/good_hosts.txt) == sim-host0 ]] || fail "the host lists are wrong"
}

test_a_link_and_a_boundary_are_told_from_their_hosts() { # busy
    check 1 4 4 --sim-fault slow-link:host=1,peer=2
    expect_faults '[["link","slow",[1,2]]]'
    check 1 7 7 --sim-leaves 2 --sim-fault slow-uplink:leaf=1,percent=25
    expect_faults '[["boundary","slow",[]]]'
    expect_json '.faults[0].groups == ([[0,2,4,6],[1,3,5]] | map(map("sim-host\(.)")))'
    [[ ! -s out/bad_hosts.txt ]] || fail "a host is blamed for a boundary"
}

test_without_quick_all_to_all_runs_longer_and_finds_the_same() { # busy
    model=(--sim --sim-model nvswitch-ib --out out)
    check 1 3 3 --sim-leaves 2 --sim-fault slow-uplink:leaf=1
    expect_faults '[["boundary","slow",[]]]'
}

test_what_is_slow_for_all_fails_against_the_ceiling() { # busy
    check 1 4 2 --sim-fault slow-nic:percent=65 # a tree would hide this
    expect_faults '[["cluster","slow",[]]]'
    check 0 2 2 --sim-fault slow-nic:percent=80
    expect_json '.warnings[0] | contains("under 85%")'
    check 1 2 1 --expect-busbw 0.5
    expect_faults '[["cluster","slow",[]]]'
}

test_a_wrong_path_and_a_rising_counter_are_faults() { # busy
    NCCL_IB_DISABLE=1 check 1 2 2
    expect_faults '[["cluster","sockets",[]]]'
    NCCL_NET_GDR_LEVEL=LOC check 1 2 2
    expect_faults '[["cluster","no-gpudirect",[]]]'
    NCCL_NET_GDR_LEVEL=LOC sim 1 2 offload/path --sim-model nvswitch-ib --sim-hosts 2 --expect-gpudirect
    expect_text 'without GPUDirect RDMA'
    expect_exit 1 "$harness" audit out/nccl-logs/offload/path/* --expect-gpudirect
    check 1 2 1 --sim-fault flapping-port:rank=1
    expect_faults '[["nic","counters",[1]]]'
    expect_text 'link_downed rose by'
}

test_wrong_data_a_crash_and_a_hang_are_trial_results() { # busy
    check 1 6 3 --sim-fault corrupt:rank=3,every=7
    expect_faults '[["gpu","wrong-data",[3]]]'
    check 1 4 4 --timeout 20 --sim-fault crash:rank=0 --sim-fault stall:host=2,peer=3
    expect_faults '[["node","crash",[0]], ["link","hang",[2,3]]]'
    check 1 2 2 --sim-fault error:rank=1,call=ncclReduce
    expect_case check/cluster fail '[1]' 'the first error was on rank 1: Reduce gave'
}

test_what_was_not_judged_is_no_pass() {
    check 77 4 4 --budget 0.01
    expect_text 'not covered'
    expect_text '4 of 4 hosts were not tested'
    rm -r out
    expect_exit 77 "$harness" check --sim -g 2 --out out
    expect_text 'speed was not judged'
    expect_text '| unknown ' out/summary.md
    expect_exit 2 "$harness" check --sim group
    expect_exit 2 "$harness" run --sim --all-pairs
    expect_exit 2 "$harness" check --sim --sim-fault slow-nic
}

test_a_floor_holds_for_sweeps_and_their_files() {
    sim 0 2 sweep/all-reduce --expect-busbw 0.000001
    expect_exit 0 "$harness" analyze out/sweep_all-reduce.json --expect-busbw 0.000001
    expect_exit 1 "$harness" analyze out/sweep_all-reduce.txt --expect-busbw 100000
    expect_text 'below the 100000 of --expect-busbw'
    sim 1 2 sweep/all-reduce --expect-busbw 100000
    expect_faults '[["unknown","slow",[]]]'
}

# write_log HOST HOST GB/S
write_log() {
    printf '%s\n' '# Collective test starting: alltoall_perf' '# Using devices' \
        "#  Rank  0 Group  0 Pid 1 on $1 device  0 [0x07] GPU" "#  Rank  1 Group  0 Pid 2 on $2 device  0 [0x07] GPU" \
        '#   size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong' \
        "  2000000  250000  float  none  -1  $((1000 / $3))  $((2 * $3))  $3  0  $((1000 / $3))  $((2 * $3))  $3  0" \
        '# Out of bounds values : 0 OK' "# Avg bus bandwidth    : $3" >"logs/$1_$2.log"
}

test_a_folder_of_pair_logs_gives_a_matrix() { # offline
    mkdir logs
    local a b
    for a in 1 2 3 4; do
        for ((b = a + 1; b <= 5; b++)); do
            write_log "n<$a>" "n<$b>" $((a == 2 || b == 2 ? 10 : 20))
        done
    done
    echo 'notes' >logs/README
    expect_exit 1 "$harness" analyze logs --json --html page.html
    expect_json '[.faults[] | [.part, .hosts]] == [["node", ["n<2>"]]] and (.trials | length) == 10 and (.warnings | length) == 1' log
    expect_text 'n&lt;2&gt;</text>' page.html
    expect_exit 2 "$harness" analyze logs --expect-busbw 5
}

test_real_clusters() { # offline
    [[ -d $clusters ]] || skip "the recorded clusters are not here"
    expect_exit 1 "$harness" analyze "$clusters/17-nodes-pairs" --json
    expect_json '[.faults[] | [.part, .hosts, (.groups | map(length))]] == [["boundary", [], [9, 8]]]' log
    expect_json '.faults[0].groups[0] | sort == (["01","02","03","04","06","09","12","16","17"] | map("node" + .))' log
    expect_exit 0 "$harness" analyze "$clusters/10-nodes-pairs"
    expect_exit 0 "$harness" analyze "$clusters/10-nodes-alone"
    local folder file
    for folder in 10-nodes-pairs 17-nodes-pairs; do
        cp -r --no-preserve=mode "$clusters/$folder" .
        for file in "$folder"/*node07*; do
            awk 'NF == 13 && $1 ~ /^[0-9]+$/ { for (i = 6; i <= 10; i += 4) { $i *= 1.3; $(i + 1) /= 1.3; $(i + 2) /= 1.3 } } 1' \
                "$clusters/$file" >"$file"
        done
        expect_exit 1 "$harness" analyze "$folder" --json
        expect_json '[.faults[].hosts[]] == ["node07"]' log
    done
}

"$@"
