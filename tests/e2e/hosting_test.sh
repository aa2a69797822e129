#!/usr/bin/env bash
# How a user's program gets into the library: its help, its libraries, its MPI and its workers.
source "$(dirname "$0")/lib.sh"

hosting=$build/tests/hosting

# host CODE WAY ARGUMENT...
host() {
    local code=$1
    shift
    rm -rf out
    expect_exit "$code" "$mpiexec" -n 3 "$hosting" "$@" --out out
}

expect_one_refusal() {
    expect_text "$1"
    [[ ! -e out && $(grep '^nccl-harness: ' log | grep -vc SIMULATED) == 1 ]] || fail "a directory, or not one message"
}

test_help_and_list_are_the_programs_own() {
    for way in first prepared; do
        expect_exit 0 "$hosting" $way --help
        expect_text "Usage: mpirun -np N $hosting $way [PATTERN...]"
        expect_text --list
        expect_text --isolate
        expect_exit 0 "$hosting" $way --list
        [[ $(wc -l <log) == 6 ]] || fail "not all six cases"
    done
    expect_exit 0 "$hosting" first --list 'own/fi*'
    [[ $(cat log) == 'own/fine  a communicator (from 2 ranks)' ]] || fail "not that one line"
    expect_exit 2 "$hosting" first --list nothing
    expect_text --list
}

test_the_repeat_line_repeats() {
    ln -s "$hosting" 'my program'
    hosting='./my program'
    host 1 first own/fine own/fails --sim --seed 7
    repeat="mpirun -np 3 './my program' first own/fails --seed 7 --sim"
    expect_text "repeat: $repeat"
    expect_text "command='./my program' first own/fine own/fails --sim" out/manifest.txt
    expect_same_offline 1
    expect_exit 1 bash -c "${repeat/mpirun/$mpiexec}"
    expect_text '0 passed, 1 failed'
}

test_the_programs_mpi_is_left_as_it_was() {
    host 0 prepared own/fine own/apart --sim
    expect_case own/apart pass '[]'
    [[ $(grep -c 'still has its MPI' log) == 3 ]] || fail "messages were lost or added"
    host 1 prepared own/fails --sim --isolate
    expect_case own/fails fail '[1, 2]'
    [[ $(grep -c 'still has its MPI' log) == 3 ]] || fail "not after a failure"
}

test_too_late_for_the_simulator_says_what_to_run() {
    host 3 mpi --sim
    expect_one_refusal nh_prepare
    advice=$(grep -o 'nccl-harness exec .*' log)
    PATH=$build/bin:$PATH expect_exit 0 bash -c "$mpiexec -n 3 $advice"
    expect_case own/fine pass '[]'
}

test_a_program_that_cannot_be_a_worker_is_told_so() {
    late() {
        rm -rf out
        expect_exit "$1" "$mpiexec" -n 2 "$harness" exec --sim -- "$hosting" mpi --sim --out out "${@:2}"
    }
    late 3 --isolate
    expect_one_refusal 'for --isolate'
    late 3 own/apart
    expect_one_refusal 'for own/apart'
    expect_text nh_prepare
    host 3 misprepared own/apart --sim
    expect_one_refusal 'other arguments or suites'
}

test_the_chosen_nccl_is_never_ignored() {
    mkdir other
    cp "$build/lib/nccl-harness/sim/libnccl.so.2" other
    host 0 first --sim --nccl other
    expect_text "nccl_library=$PWD/other/libnccl.so.2" out/manifest.txt
    host 3 first --sim --nccl missing
    expect_one_refusal missing
    for way in first mpi; do
        expect_exit 3 "$mpiexec" -n 2 "$harness" exec --sim -- "$hosting" $way --sim --nccl other --out out
        expect_text other
    done
}

test_an_nccl_ahead_of_the_journal_is_refused() {
    mkdir own
    cp "$build"/lib/nccl-harness/sim/lib{nccl,cudart}.so.* own
    expect_exit 3 "$mpiexec" -n 2 env LD_LIBRARY_PATH="$PWD/own" LD_PRELOAD=libnccl.so.2 "$hosting" first --sim --out out
    expect_one_refusal 'ahead of the call journal'
}

# With the simulator on the search path there is no restart, as on a GPU.
test_a_variants_nccl_stays_behind_the_journal() {
    mkdir other
    cp "$build/lib/nccl-harness/sim/libnccl.so.2" other
    expect_exit 0 "$mpiexec" -n 2 env LD_LIBRARY_PATH="$build/lib/nccl-harness/sim" "$hosting" first --sim --out out \
        --variant a: --variant "b:nccl=$PWD/other" --launches 1
    expect_json '[.cases[].status] == ["pass", "pass"]'
}

test_a_second_run_needs_the_programs_own_mpi() {
    expect_exit 3 "$mpiexec" -n 2 "$hosting" twice --sim
    expect_text 'already finalized'
    expect_exit 0 "$mpiexec" -n 2 "$harness" exec --sim -- "$hosting" mpi-twice --sim
    [[ $(grep -c '^PASS: 1 passed' log) == 2 ]] || fail "not two runs"
}

test_another_thread_is_refused() {
    expect_exit 2 "$hosting" thread --sim
    expect_text 'main thread'
}

test_figures_reach_the_tables_and_the_reports() {
    host 0 first own/measures --sim
    expect_text ',2,2072' out/raw/rank2_measurements.csv
    expect_text 'only here' out/raw/rank1_measurements.csv
    expect_same_offline 0
    for report in log out/summary.md out/report.html; do
        expect_text fathoms $report
        expect_text 1072 $report
    done
    expect_no_text '<b>depth' out/report.html
    host 1 first own/twice own/negative --sim
    expect_case own/negative fail '[1, 2]' 'no measurement'
    expect_case own/twice not-run '[0, 1, 2]' 'duplicate measurements row'
}

test_a_program_starts_its_own_ranks_with_g() {
    for way in first prepared; do
        rm -rf out
        expect_exit 1 "$hosting" $way -g 3 own/fine own/fails --sim --out out
        expect_json '.ranks == 3'
        expect_text "repeat: $hosting $way -g 3 own/fails"
    done
}

"$@"
