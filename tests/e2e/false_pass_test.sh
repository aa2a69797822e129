#!/usr/bin/env bash
# What was not checked, or was dropped, is never a plain pass.
source "$(dirname "$0")/lib.sh"

table() {
    cat <<END
# Collective test starting: all_reduce_perf
#  Rank  0 Group  0 Pid 10 on node0 device  0 [0000:18:00] H100
#  Rank  1 Group  0 Pid 11 on node0 device  1 [0000:28:00] H100
#       size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong
        1024    256 float    sum    -1  10.0   0.10   0.10      0  10.0   0.10   0.10      0
        2048    512 float    sum    -1  10.0   0.20   0.20      0  10.0   0.20   0.20      0
# Out of bounds values : 0 OK
# Avg bus bandwidth    : 0.15
END
}

# expect_refused_table PART OF THE FINDING: the file is on standard input.
expect_refused_table() {
    cat >new.txt
    expect_exit 1 "$harness" analyze new.txt
    expect_text "$1"
    expect_no_text 'no data was wrong'
    expect_exit 1 "$harness" analyze new.txt --json
    expect_json '.faults != []' log
    ! "$harness" compare good.txt new.txt >log 2>&1 || fail "compare passes it"
}

test_no_table_is_dropped() { # offline
    table >good.txt
    expect_exit 0 "$harness" analyze good.txt
    expect_exit 0 "$harness" compare good.txt good.txt
    { table | tail -n 4 | sed 's/0 OK/31 FAILED/' && table; } | expect_refused_table '31 FAILED'
    { table && table | tail -n 4 | head -n 2; } | expect_refused_table 'has no header'
    { table | sed 's/ size / bytes /; s/0 OK/31 FAILED/' && table; } | expect_refused_table '31 FAILED'
    { table && echo 'Out of bounds values : 31 FAILED'; } | expect_refused_table '31 FAILED'
    table | sed 's/^/0: /; 6s/^0/1/' | expect_refused_table 'a row from rank 1'
}

test_times_that_are_no_numbers_and_dead_ranks() { # offline
    table >good.txt
    table | sed 's/10\.0/nan/g' | expect_refused_table 'has no time'
    table | sed -E 's/^ +(1024|2048) +[0-9]+/0 0/' | expect_refused_table 'no row moved any bytes'
    for line in 'mpirun noticed that process rank 1 with PID 0 on node node0 exited on signal 11 (Segmentation fault).' \
        'srun: error: node0: task 1: Killed' '=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES'; do
        { table && echo "$line"; } | expect_refused_table "${line:0:20}"
        { echo "$line" && table; } | expect_refused_table "${line:0:20}"
    done
}

test_a_failed_write_of_the_output() { # offline
    table >good.txt
    for command in 'compare good.txt good.txt' "reduce $root/tests/e2e/format-1-more/path --out out" --help --version; do
        # shellcheck disable=SC2086 # its words
        expect_exit 2 sh -c 'exec "$@" >/dev/full' - "$harness" $command
        expect_text 'cannot write to standard output'
    done
}

test_pairs_and_own_cases_are_compared() {
    sim_pairs 0 3 --sim-hosts 3
    mv out before
    sim_pairs 5 3 --sim-hosts 3 --baseline before --margin 200 --sim-fault slow-net:ms=200
    expect_json 'any(.comparisons[0].cells[]; .form == "two hosts" and .verdict == "regressed")'
    expect_exit 0 "$mpiexec" -n 2 "$build/tests/own_mpi" --sim --quick --out own
    expect_exit 5 "$mpiexec" -n 2 "$build/tests/own_mpi" --sim --quick --out slow --baseline own --margin 200 --sim-fault slow:ms=100
}

test_a_comparison_of_nothing_is_inconclusive() {
    sim 0 2 group/empty-group
    mv out before
    sim 0 2 group/empty-group --baseline before
    expect_json '.comparisons[0].verdict == "inconclusive" and any(.warnings[]; contains("speed was not compared"))'
}

test_a_path_must_be_taken_and_sockets_are_told() {
    NCCL_ALGO=NVLS sim 1 2 offload/path
    expect_case offload/path fail '[]' 'refused every collective'
    sim 0 2 offload/path --sim-hosts 2 --sim-fabric ib
    expect_json 'all(.warnings[]; contains("sockets") | not)'
    mv out ib
    sim 5 2 offload/path --sim-hosts 2 --baseline ib
    expect_json 'any(.warnings[]; contains("sockets"))'
    expect_text 'the network went from IB to Socket'
    expect_exit 0 "$harness" compare out ib
}

test_every_repeated_expectation_counts() {
    sim 1 2 offload/path --sim-hosts 2 --expect-net IB --expect-net Socket
    expect_case offload/path fail '[0,1]' '--expect-net IB'
    expect_exit 1 "$harness" audit out/nccl-logs/offload/path/*.log --expect-net IB --expect-net Socket
    expect_exit 0 "$harness" audit out/nccl-logs/offload/path/*.log --expect-net Socket --expect-net Socket
    expect_exit 2 "$harness" run --sim --expect-ranks 8 --expect-ranks 1
    expect_text 'both 8 and 1'
    expect_exit 2 sh -c 'exec "$@" >/dev/full' - "$harness" list
}

test_a_sweep_says_what_it_left_out() {
    sim 77 2 sweep/all-gather -b 8 -e 8
    expect_case sweep/all-gather skip '[]' 'moved 0 bytes'
    sim 0 2 sweep/all-gather -b 8 -e 64 -f 2 -c 0
    expect_case sweep/all-gather pass '[]' '2 of 4 lines moved 0 bytes'
    expect_json 'any(.warnings[]; contains("checks no data"))'
    sim 1 2 sweep/all-reduce -b 1K -e 1024G -f 1024 --sim-mib 1800 --no-skip
    expect_case sweep/all-reduce fail '[]' 'skipped under --no-skip: sizes skipped'
}

test_a_sweep_checks_calls_that_are_queued() {
    # One call warms up the sweep and one the line; then come -n 1, the check, and the burst.
    sim 1 2 sweep/all-gather -b 1K -e 1K -n 1 --no-locate --sim-fault corrupt:rank=1,call=ncclAllGather,nth=6
    expect_case sweep/all-gather fail '[]' 'in a back-to-back burst'
}

test_the_default_run_has_every_power_of_two() { # busy
    expect_exit 0 "$mpiexec" -n 2 "$harness" run --sim --out out collectives/sizes
    expect_case collectives/sizes pass '[]' "$((9 * 24)) calls"
}

test_files_of_another_run() {
    sim 0 2 group/empty-group
    mv out other
    sim 0 2 group/empty-group
    cp other/raw/rank1_* out/raw
    expect_exit 1 "$harness" reduce out --out again
    expect_text "rank 1: rows from another run"
}

test_variants_keep_their_secrets_and_their_case() {
    sim 0 2 group/empty-group --launches 1 --variant A:NCCL_ALGO=Ring,MY_TOKEN=hunter2 --variant=a:NCCL_ALGO=Tree,NCCL_AUTH=hunter3
    expect_no_text hunter out
    expect_no_text hunter
    expect_text 'variant: NCCL_ALGO=Ring,MY_TOKEN=(not shown) -> NCCL_ALGO=Tree,'
    sim 1 2 group/empty-group --launches 1 --variant v:MY_TOKEN=hunter2 --sim-fault error
    expect_text 'MY_TOKEN=(not shown)'
    expect_no_text hunter out
}

test_a_refusal_on_one_rank_gives_one_exit_code() {
    # shellcheck disable=SC2016 # for the inner shell
    expect_exit 0 "$mpiexec" -n 2 bash -c '"$0" --sim $([[ ${OMPI_COMM_WORLD_RANK:-$PMI_RANK} == 0 ]] || echo --nccl missing); echo "exit $?"' "$build/tests/own_table"
    [[ $(grep -c '^exit 3$' log) == 2 ]] || fail "the ranks' codes differ"
}

"$@"
