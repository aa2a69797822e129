#!/usr/bin/env bash
# The pairs suite.
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

expect_bad_hosts() {
    [[ $(<out/bad_hosts.txt) == "$1" ]] || fail "bad_hosts.txt holds '$(<out/bad_hosts.txt)', expected '$1'"
}

test_healthy_hosts_are_not_accused() {
    sim 0 8 pairs --sim-hosts 8 --sim-model nvswitch-ib
    expect_case pairs/nodes pass '[]' '8 hosts'
    expect_bad_hosts ''
    expect_text "$(echo sim-host{0..7} | tr ' ' ,)" out/good_hosts.txt
}

test_one_slow_host_is_found() {
    sim_pairs 1 8 --sim-hosts 8 --sim-fault slow-net:host=5,ms=200
    expect_case pairs/nodes fail '[5]' 'node: sim-host5 (slow)'
    expect_bad_hosts sim-host5
    expect_no_text sim-host5 out/good_hosts.txt
}

test_a_host_that_is_bad_alone_is_found() {
    sim_pairs 1 8 --sim-hosts 4 --sim-fault corrupt:rank=3,every=5
    expect_case pairs/nodes fail '[3]' 'node: sim-host1 (wrong data alone)'
    expect_text 'on rank 3 (sim-host1, GPU 1)'
    expect_no_text 'GPU 0'
}

test_a_host_that_stalls_on_every_third_call_is_found() {
    sim_pairs 1 4 --sim-hosts 4 --sim-fault slow-net:host=1,every=3,ms=600
    expect_case pairs/nodes fail '[1]' 'node: sim-host1 (unsteady)'
    expect_no_text sim-host1 out/good_hosts.txt
}

test_a_crash_does_not_end_the_search() {
    sim_pairs 4 5 --sim-hosts 5 --sim-fault crash:rank=0
    expect_case pairs/nodes crash '[0]' 'node: sim-host0 (crashed alone)'
    expect_bad_hosts sim-host0
    expect_text "$(echo sim-host{1..4} | tr ' ' ,)" out/good_hosts.txt
}

test_each_of_the_sizes_is_tried() {
    sim 0 3 pairs --sim-hosts 3 --sim-model nvswitch-ib --sizes 4K,64K
    [[ $(cut -d , -f 5 out/pair_trials.csv | sort -u | paste -sd ' ') == '4096 65536 size_bytes' ]] || fail "$(<out/pair_trials.csv)"
}

test_a_link_is_found() {
    sim_pairs 1 6 --sim-hosts 6 --sim-fault slow-net:host=2,peer=3,ms=200
    expect_case pairs/nodes fail '[2,3]' 'link: sim-host2 with sim-host3 (slow)'
    expect_bad_hosts sim-host2,sim-host3
}

test_a_hung_pair_does_not_stop_the_others() {
    sim_pairs 1 6 --sim-hosts 6 --timeout 12 --sim-fault slow-net:host=0,ms=1000000
    expect_case pairs/nodes fail '[0]' 'node: sim-host0 (hung)'
    expect_text '2,sim-host2,sim-host3,2,262144,' out/pair_trials.csv
    expect_text sim-host1,passed out/pair_verdicts.csv
}

test_two_hosts_cannot_be_told_apart() {
    sim_pairs 1 2 --sim-hosts 2 --timeout 12 --sim-fault slow-net:host=1,ms=1000000
    expect_case pairs/nodes fail '[]' 'not localised: sim-host0 with sim-host1 (hung)'
    expect_bad_hosts ''
    sim_pairs 77 2 --sim-hosts 2
}

"$@"
