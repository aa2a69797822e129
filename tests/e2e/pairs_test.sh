#!/usr/bin/env bash
# The pairs suite.
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

expect_bad_hosts() {
    [[ $(<out/bad_hosts.txt) == "$1" ]] || fail "bad_hosts.txt holds '$(<out/bad_hosts.txt)', expected '$1'"
}

test_healthy_hosts_are_not_accused() {
    sim 0 8 pairs --sim-hosts 8
    expect_case pairs/nodes pass '[]' '8 hosts'
    expect_bad_hosts ''
    expect_text "$(echo sim-host{0..7} | tr ' ' ,)" out/good_hosts.txt
}

test_one_slow_host_is_found() {
    sim 1 8 pairs --sim-hosts 8 --sim-fault slow-net:host=5,ms=100
    expect_case pairs/nodes fail '[5]' 'node: sim-host5 (slow)'
    expect_bad_hosts sim-host5
    expect_no_text sim-host5 out/good_hosts.txt
}

test_a_host_that_is_bad_alone_is_found() {
    sim 1 8 pairs --sim-hosts 4 --sim-fault corrupt:rank=3
    expect_case pairs/nodes fail '[2,3]' 'node: sim-host1 (wrong data alone)'
}

test_a_link_is_found() {
    sim 1 6 pairs --sim-hosts 6 --sim-fault slow-net:host=2,peer=3,ms=100
    expect_case pairs/nodes fail '[2,3]' 'link: sim-host2 with sim-host3 (slow)'
    expect_bad_hosts sim-host2,sim-host3
}

test_a_hung_pair_does_not_stop_the_others() {
    sim 1 6 pairs --sim-hosts 6 --timeout 12 --sim-fault slow-net:host=0,ms=1000000
    expect_case pairs/nodes fail '[0]' 'node: sim-host0 (hung)'
    expect_text '2,sim-host2,sim-host3,2,262144,' out/pair_trials.csv
    expect_text sim-host1,passed out/pair_verdicts.csv
}

test_two_hosts_cannot_be_told_apart() {
    sim 1 2 pairs --sim-hosts 2 --timeout 12 --sim-fault slow-net:host=1,ms=1000000
    expect_case pairs/nodes fail '[]' 'not localised: sim-host0 with sim-host1 (hung)'
    expect_bad_hosts ''
    sim 77 2 pairs --sim-hosts 2
}

"$@"
