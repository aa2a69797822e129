#!/usr/bin/env bash
# The sweep suite: nccl-tests' sizes, formulas, table and JSON.
source "$(dirname "$0")/lib.sh"

# The given fields of the table's rows, on one line.
table() {
    awk -v fields="$2" '/^ *[0-9]/ { n = split(fields, f, " "); for (i = 1; i <= n; i++) printf "%s ", $f[i] }' "out/sweep_$1.txt" | xargs
}

expect_table() {
    [[ $(table "$1" "$2") == "$3" ]] || fail "fields $2 of $1 are '$(table "$1" "$2")', expected '$3'"
}

test_sizes_and_bandwidths_of_every_collective() {
    sim 0 3 sweep -b 8 -e 8K -f 32 -n 3
    expect_table all-reduce '1 2 3 4 5' '8 2 float sum -1 256 64 float sum -1 8192 2048 float sum -1'
    expect_table all-gather '1 2 4' '0 0 none 240 20 none 8160 680 none'
    expect_table scatter '1 5' '0 0 240 0 8160 0'
    expect_table send-recv '4 9 13' 'sum 0 N/A sum 0 N/A sum 0 N/A'
    for pair in all-reduce:4/3 reduce-scatter:2/3 all-gather:2/3 broadcast:1 reduce:1 all-to-all:2/3 gather:2/3 scatter:2/3 send-recv:1; do
        expect_json ".results[2] | .size as \$size | .out_of_place
            | (.alg_bw - \$size / .time / 1000 | fabs) < 1e-5 and (.bus_bw - .alg_bw * ${pair#*:} | fabs) < 1e-5" "out/sweep_${pair%:*}.json"
    done
    diff <(grep '^ *[0-9]' log | head -n 3) <(grep '^ *[0-9]' out/sweep_all-reduce.txt) || fail "the table on the terminal differs"
}

test_steps_types_operators_roots_and_cycles() {
    sim 0 2 sweep/reduce --minbytes 1K --maxbytes=2.5K -i512 --iters 1 --root 1 --run_cycles 2 --datatype half --op mulsum
    expect_table reduce 1 '1024 1536 2048 2560 1024 1536 2048 2560'
    expect_json 'all(.results[]; .type == "half" and .redop == "mulsum" and .root == "     1" and .in_place.nwrong == 0)' out/sweep_reduce.json
    sim 0 2 sweep/reduce -b 1K -e 1K -n 1 -d all -o all -r all -u 3 -c 2
    expect_json '[.results[] | [.type, .redop, .root]] | unique | length == 12 * 6 * 2' out/sweep_reduce.json
    sim 0 2 sweep/all-reduce -b 1K -e 1K -n 1 -d all --sim-nccl 2.22
    expect_text 'types skipped: FP8 needs NCCL 2.24' out/sweep_all-reduce.txt
}

test_the_time_over_ranks() {
    # shellcheck disable=SC2016 # jq's variable
    for pair in '0:.[0]' '1:add / 2' 2:min 3:max; do
        sim 0 2 sweep/broadcast -b 1K -e 1K -a "${pair%:*}"
        times=$(grep -h ,out-of-place, out/raw/rank[01]_sweep.csv | cut -d, -f11 | paste -sd,)
        expect_json "(.results[0].out_of_place.time - ([$times] | ${pair#*:}) | fabs) < 1e-5" out/sweep_broadcast.json
    done
}

test_timing_modes_are_named() {
    for pair in '-z 0:back-to-back' '-z 1:one-at-a-time' '-z 2:one-at-a-time-unaligned' '-z 3 -I 1:one-at-a-time' '-G 2:graph'; do
        # shellcheck disable=SC2086 # several words
        sim 0 2 sweep/all-gather -b 1K -e 1K -n 3 -m 2 ${pair%:*}
        expect_text ",${pair#*:},1024," out/sweep_summary.csv
        expect_text "# Timing: ${pair#*:}"
    done
}

# The fault strikes only if that many calls are made: -w, one to connect, and -n times -m twice.
test_the_number_of_calls() {
    arguments=(sweep/all-gather -b 1K -e 1K -w 4 -n 3 -m 5 -c 0)
    sim 1 1 "${arguments[@]}" --sim-fault error:call=ncclAllGather,nth=36
    sim 0 1 "${arguments[@]}" --sim-fault error:call=ncclAllGather,nth=37
    sim 1 2 "${arguments[@]}" -G 3 --sim-fault error:call=cudaGraphLaunch,nth=6
    sim 0 2 "${arguments[@]}" -G 3 --sim-fault error:call=cudaGraphLaunch,nth=7
}

test_each_placement_is_filled_unless_checks_are_off() {
    local one_line=(sweep/all-reduce -b 1K -e 1K --sim-fault)
    # The self-test takes 3 kernels. Each placement then fills twice, and verifies once, and its burst takes 8.
    sim 1 1 "${one_line[@]}" error:call=cudaLaunchKernel,nth=25
    sim 0 1 "${one_line[@]}" error:call=cudaLaunchKernel,nth=26
    sim 0 1 "${one_line[@]}" error:call=cudaLaunchKernel,nth=4 -c 0
}

test_every_ranks_every_iteration() {
    sim 0 3 sweep/all-reduce -b 1K -e 2K -f 2 -n 7 -I 1 -K 2 -J sweep.json --sim-hosts 3
    [[ $(cat out/raw/rank?_iterations.csv | grep -c sweep/) == $((3 * 2 * 2 * 7)) ]] || fail "samples are missing"
    cmp sweep.json out/sweep_all-reduce.json
    # shellcheck disable=SC2016 # jq's variable
    expect_json 'all(.results[] | .out_of_place_per_iter, .in_place_per_iter; . as $each
        | .times_us == (.per_process_max_times_us | transpose | map(max)) and (.times_us[2:] | sort
            | .[0] == $each.min_us and .[2] == $each.p50_us and .[4] == $each.p99_us and (add / 5 - $each.avg_us | fabs) < 1e-5))' sweep.json
    expect_json '.config.devices[2].hostname == "sim-host2" and .args[0] == "all_reduce_perf" and .backend == "sim"' sweep.json
    cp sweep.json first.json
    sim 0 1 sweep/all-reduce -J sweep.json
    cmp sweep.json first.json || fail "-J overwrote a file"
    cmp sweep.json.0 out/sweep_all-reduce.json
}

test_nccl_tests_analyser_reads_the_json() {
    analysers=("$root"/../shared/seeds/002_*)
    [[ -e ${analysers[0]} && -n $(command -v python3) ]] || skip "no analyser, or no python3"
    sim 0 4 sweep/all-reduce -b 8 -e 128K -f 128 -I 1 -J sweep.json --sim-hosts 2
    for placement in --all --in-place; do
        expect_exit 0 python3 "${analysers[0]}" sweep.json --all "$placement"
        expect_text 'Process rows: 4'
        expect_text '): PASS'
        expect_text 'Node 1 (sim-host1'
    done
}

test_wrong_data_fails_and_the_sweep_goes_on() {
    for mode in '-z 0' '-G 1'; do
        # shellcheck disable=SC2086 # two words
        sim 1 3 sweep/all-gather -b 1K -e 4K -f 2 -n 2 $mode --sim-fault corrupt:rank=2,call=ncclAllGather
        expect_case sweep/all-gather fail '[2]' 'AllGather none of 1008 bytes, out of place: 1 of 252 float32 elements wrong'
        expect_table all-gather '9 13' '1 1 1 1 1 1'
        expect_text 'Out of bounds values : 6 FAILED'
        expect_json '.out_of_bounds.okay == "false"' out/sweep_all-gather.json
    done
}

test_a_hang_keeps_the_finished_lines() {
    sim 4 2 sweep/all-gather -b 1K -e 8K -f 2 -w 0 -n 2 -c 0 -T 5 --sim-fault hang:rank=1,call=ncclAllGather,nth=14
    expect_case sweep/all-gather timeout '[1]'
    expect_table all-gather 1 '1024 2048'
    expect_json '.out_of_bounds.okay == "false" and (.errors[0] | contains("rank 1"))' out/sweep_all-gather.json
}

test_a_failure_beside_a_graph_ends_cleanly() {
    sim 1 2 sweep/all-{reduce,gather} -b 1K -e 1K -G 2 --sim-fault error:rank=1,call=cudaGraphLaunch,nth=1
    expect_json '[.cases[].status] == ["fail", "pass"]'
    sim 1 2 sweep/all-{reduce,gather} -b 1K -e 1K -G 2 --sim-fault error:rank=1,call=ncclAllReduce,nth=5
    expect_json '[.cases[].status] == ["fail", "pass"]'
}

test_registration() {
    sim 1 2 sweep/all-reduce -R 1 --sim-fault error:rank=1,call=ncclCommRegister
    sim 1 2 sweep/all-reduce -R 2 --sim-fault error:rank=1,call=ncclCommWindowDeregister
    sim 0 2 sweep/all-reduce -R 1 --sim-nccl 2.22
    sim 77 2 sweep/all-reduce -R 2 --sim-nccl 2.22
}

# 1,860 MiB less the context, the communicator and NCCL's room leaves 69: two buffers of 32, not three.
test_sizes_are_planned_from_free_memory() {
    sim 0 2 sweep/all-reduce -b 16M -e 128M -f 2 -n 1 --sim-mib 1860
    expect_table all-reduce '1 9' '16777216 0 33554432 0'
    expect_text 'sizes skipped for lack of device memory: 67108864 134217728'
    sim 77 2 sweep/all-reduce -b 64M -e 128M --sim-mib 1860
}

test_bad_flags() {
    refused() {
        expect_exit 2 "$mpiexec" -n 2 "$harness" run --sim --out out "${@:2}"
        expect_text "$1"
        [[ ! -e out ]] || fail "$1: a run directory was left"
    }
    refused 'mpirun -np 16 nccl-harness run sweep/all-reduce --out out --sim --minbytes 8 --stepfactor 2' sweep/all-reduce -b 8 -f 2 -g 4 -t 2
    refused 'are for the sweep suite' -b 8
    refused '-J holds one sweep' sweep -J x.json
    refused 'cannot write in nowhere' sweep/reduce -J nowhere/x.json
    refused '-r is 2' sweep/reduce -r 2
}

test_a_failure_with_registered_buffers_blames_one_rank() {
    for kind in 1 2; do
        sim 1 3 sweep/all-{reduce,gather} -b 1K -e 1K -R $kind --sim-fault corrupt:rank=1,call=ncclAllReduce
        expect_case sweep/all-reduce fail '[1]' wrong
        expect_case sweep/all-gather pass '[]'
    done
}

test_a_crash_while_aborting_does_not_move_the_blame() {
    sim 1 3 sweep/all-reduce -b 1K -e 1K --sim-fault corrupt:rank=1 --sim-fault crash:rank=2,call=ncclCommAbort
    expect_case sweep/all-reduce fail '[]' 'seen on rank 1, source unknown'
    expect_json '.warnings | any(test("rank 2 .* crashed .* after the case had failed: SIGSEGV"))'
}

"$@"
