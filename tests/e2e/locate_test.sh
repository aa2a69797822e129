#!/usr/bin/env bash
# A failure is traced to its source, and never to a rank that only saw it.
source "$(dirname "$0")/lib.sh"

# expect_fault PART CAUSE RANKS BAD_HOSTS [MORE OF JQ]
expect_fault() {
    expect_json "(.faults | length) == 1 and (.faults[0] | .part == \"$1\" and .cause == \"$2\" and .ranks == $3 and ${5:-true})"
    [[ $(<out/bad_hosts.txt) == "$4" ]] || fail "bad_hosts.txt holds '$(<out/bad_hosts.txt)', expected '$4'"
}

test_a_healthy_run_has_no_faults() {
    sim 0 2 group/empty-group
    expect_json '.faults == []'
    [[ -e out/bad_hosts.txt && ! -s out/bad_hosts.txt ]] || fail "bad_hosts.txt is missing, or not empty"
    expect_no_text 'Looking for'
}

test_a_bad_sender_is_named_in_every_case() {
    sim 1 4 collectives/{reduce,gather,send-recv,all-reduce} --sim-hosts 2 --sim-fault drop:rank=2,least-ranks=2
    expect_json 'all(.cases[]; .culprit_ranks == [2])'
    expect_fault gpu wrong-data '[2]' sim-host1 '.direction == "sender" and .confirmed and .victim_ranks == [0,1,3] and (.cases | length) == 4'
    [[ $(grep -c 'Looking for' log) == 1 ]] || fail "not one follow-up"
    local gpu
    gpu=$(jq -r '.faults[0].gpus[0] | "host=\(.host);.*pci=\(.pci); uuid=\(.uuid[4:]);"' out/summary.json)
    grep -q "^rank.2=$gpu" out/manifest.txt || fail "$gpu is not rank 2's GPU"
    for report in log out/{summary.md,report.html,junit.xml}; do
        expect_text 'gpu, wrong-data, on rank 2 (sim-host1, GPU 0), GPU-' "$report"
    done
    expect_exit 1 "$harness" analyze out --json
    expect_json '.faults[0].ranks == [2]' log
}

test_a_bad_receiver_that_shows_on_one_call_in_ten() {
    sim 1 3 collectives/all-gather --sim-hosts 3 --sim-fault corrupt:rank=1,every=10
    expect_fault gpu wrong-data '[1]' sim-host1 '.direction == "receiver"'
}

test_a_link_a_whole_host_and_everybody() {
    sim 1 4 collectives/all-reduce --sim-hosts 4 --sim-fault corrupt:host=1,peer=3
    expect_fault link wrong-data '[1,3]' sim-host1,sim-host3
    sim 1 6 collectives/all-reduce --sim-hosts 3 --sim-fault drop:host=1
    expect_fault node wrong-data '[2,3]' sim-host1
    for fault in corrupt corrupt:least-ranks=2; do
        sim 1 3 collectives/all-reduce --sim-fault $fault
        expect_case collectives/all-reduce fail '[]' 'common to all ranks'
        expect_fault cluster wrong-data '[]' ''
    done
}

test_what_does_not_repeat_blames_nobody() {
    sim 1 3 collectives/all-reduce --sim-fault corrupt:rank=1,least-ranks=3
    expect_case collectives/all-reduce fail '[]' 'seen on rank 1, source unknown: it did not repeat'
    expect_fault unknown wrong-data '[]' '' '.victim_ranks == [1] and (.confirmed | not)'
}

test_trials_that_cannot_be_made_blame_nobody() {
    sim 1 3 collectives/all-reduce --sim-fault corrupt:rank=1 --sim-fault exclusive
    expect_case collectives/all-reduce fail '[]' 'could not be made'
    sim 1 3 collectives/all-reduce --sim-fault corrupt:rank=1 --sim-fault exclusive --isolate
    expect_case collectives/all-reduce fail '[1]'
}

test_without_trials_only_lost_data_names_its_sender() {
    sim 1 4 collectives/{gather,send-recv,reduce} --no-locate --sim-fault drop:rank=2
    expect_case collectives/gather fail '[2]' 'sent by rank 2'
    expect_case collectives/send-recv fail '[2]' 'seen on rank 3'
    expect_case collectives/reduce fail '[]' 'source unknown'
    [[ ! -e out/raw/rank0_gpu_trials.csv ]] || fail "there were trials"
    sim 1 4 collectives/send-recv --no-locate --sim-fault corrupt:rank=3
    expect_case collectives/send-recv fail '[]' 'sent by rank 2'
}

test_a_rank_that_lost_its_peer_is_not_blamed_beside_one_that_failed() {
    for ranks in '0 2' '2 0'; do
        read -r own remote <<<"$ranks"
        sim 1 3 group/empty-group --isolate --sim-fault "error:rank=$own" --sim-fault "error:rank=$remote,code=6"
        expect_case group/empty-group fail "[$own]"
    done
}

test_a_stalled_kernel_is_found_by_trials() {
    sim 4 3 group/empty-group collectives/gather --isolate --timeout 4 --sim-hosts 3 --sim-fault stall:rank=2
    expect_json 'all(.cases[]; .status == "timeout" and .culprit_ranks == [2])'
    expect_json '.faults[0] | .part == "gpu" and .cause == "hang" and .confirmed'
    sim 4 3 group/empty-group --timeout 4 --no-locate --sim-fault stall:rank=2
    expect_fault unknown hang '[]' ''
}

test_a_gpu_that_runs_nothing_and_a_stream_that_is_behind() {
    sim 4 3 group/empty-group --timeout 4 --no-locate --sim-hosts 3 --sim-fault freeze:rank=2
    expect_case group/empty-group timeout '[2]' 'runs no work on any stream'
    expect_fault gpu hang '[2]' sim-host2
    sim 4 3 collectives/all-reduce --timeout 4 --no-locate --sim-fault stall-stream:rank=1,nth=6
    expect_case collectives/all-reduce timeout '[1]' 'has not reached the collective'
}

test_a_signal_during_the_follow_up_keeps_the_failure() {
    "$mpiexec" -n 3 "$harness" run --sim --quick --out out group/empty-group --timeout 3 --sim-fault stall:rank=2 >log 2>&1 &
    await 60 grep -q 'Looking for' log
    kill -TERM $!
    wait $! || true
    expect_case group/empty-group timeout '[]' 'source unknown'
}

# Plants each kind of fault on a random rank of 3 to 16, and prints the table of docs/faults.md.
# NH_TRIALS is the number of trials in each of its rows, and NH_SEED picks others.
test_planted_faults() { # busy
    local trials=${NH_TRIALS:-1} kind every trial all=0 all_named=0
    local cases=(all-reduce reduce-scatter all-gather all-to-all send-recv reduce gather)
    RANDOM=${NH_SEED:-1}
    for kind in drop corrupt swap stale clobber overrun link stall; do
        for every in 1 10; do
            local failed=0 named=0
            for ((trial = 0; trial < trials; trial++)); do
                local ranks=$((3 + RANDOM % 14)) per_host=$((1 << RANDOM % 3)) case=${cases[RANDOM % 7]} timeout=60
                local source=$((RANDOM % ranks)) least=$((1 + RANDOM % 2)) step=$((1 + RANDOM % (ranks - 1)))
                local fault=$kind:rank=$source,least-ranks=$least expected=[$source]
                if [[ $kind == link ]]; then
                    per_host=1 case=all-reduce fault=corrupt:host=$source,peer=$(((source + step) % ranks))
                    expected=$(jq -cn "[$source, ${fault##*=}] | sort")
                fi
                [[ $kind != stall ]] || timeout=5
                rm -rf out
                "$mpiexec" -n $ranks "$harness" run --sim --quick --out out "collectives/$case" --seed "$RANDOM" --timeout $timeout \
                    --sim-hosts $(((ranks + per_host - 1) / per_host)) --sim-fault "$fault,every=$every" >log 2>&1 && continue
                failed=$((failed + 1))
                expect_json "[.cases[].culprit_ranks[], .faults[].ranks[]] - $expected == []"
                if jq -e ".cases[0].culprit_ranks == $expected" out/summary.json >/dev/null; then
                    named=$((named + 1))
                else
                    grep -m 1 -B 1 repeat: log >&2
                fi
            done
            echo "| $kind | $every | $trials | $failed | $named | 0 |"
            all=$((all + failed)) all_named=$((all_named + named))
        done
    done
    ((all >= 12 * trials && 100 * all_named >= 95 * all)) || fail "the source was named in $all_named of $all"
}

"$@"
