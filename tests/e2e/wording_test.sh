#!/usr/bin/env bash
# What a new user reads: help, suggestions, progress and last lines.
source "$(dirname "$0")/lib.sh"

expect_last_line() {
    # shellcheck disable=SC2053 # a pattern
    [[ $(tail -n 1 log) == $1 ]] || fail "the last line is not: $1"
}

test_each_help_opens_with_examples() {
    for command in '' $("$harness" --help | awk '/^  [a-z]/ { print $1 }'); do
        expect_exit 0 "$harness" ${command:+"$command"} --help
        (($(sed '/^ *\(-., \)\?--/,$d' log | grep -c "^  .*nccl-harness $command") >= 2)) || fail "$command --help has too few examples"
    done
}

test_a_mistyped_name_gets_a_suggestion() {
    suggests() {
        expect_exit 2 "$harness" "${@:2}"
        grep -qE "did you mean '?$1'?\?" log || fail "$1 is not suggested"
    }
    suggests diagnose diagnoze
    suggests --isolate run --isolat
    suggests sweep/all-reduce run --sim sweep/allreduce
    suggests collectives run --sim colectives
    suggests NCCL_ALGO run --sim --variant tree:NCCL_ALOG=Tree
    expect_exit 2 "$harness" run --sim zzzzzzzz
    expect_no_text 'did you mean'
    NCCL_ALOG='' sim 0 1 group/empty-group --launches 1 --variant a:NCCL_ALOG=Tree,NCCL_PLUGIN_OF_MY_OWN=1
}

test_three_variants_print_progress_and_one_table() {
    expect_exit 0 "$harness" run -g 2 --sim --out out sweep/all-reduce -b 1K -e 4K -f 2 -n 1 --launches 3 --margin 1000 \
        --variant a --variant b:NCCL_PROTO=Simple --variant c:NCCL_PROTO=LL128
    (($(wc -l <log) <= 40)) || fail "it printed $(wc -l <log) lines"
    [[ $(grep -c '^PASS  *sweep/all-reduce@' log) == 9 && $(grep -cE '^  case +form +size +a +b +c +fastest$' log) == 1 &&
        $(grep -c 'us, .* GB/s' log) == 3 ]] || fail "not nine launches and one table of three rows"
    expect_last_line 'PASS: 12 passed; *b*c * as fast as a; 2 ranks, SIMULATED (exit 0)'
    expect_text '# Collective test concluded' "$(compgen -G 'out/sweep_all-reduce*c.3.txt')"
}

test_the_last_line_says_what_and_where() {
    expect_exit 1 "$harness" run -g 4 --sim --quick --sim-hosts 2 --out out collectives/reduce --sim-fault drop:rank=2
    expect_text ': 1 case, 4 ranks'
    expect_last_line 'FAIL: a GPU gave wrong data on rank 2 (sim-host1, GPU 0); 0 passed, 1 failed; 4 ranks, SIMULATED (exit 1)'
    [[ $(grep '^#' out/summary.md | sed -n '2,3s/ (.*//; 2,3p' | xargs) == '## Faults ## Hosts and bandwidth' ]] || fail "the report opens otherwise"
    expect_text '4 x Simulated GPU on 2 hosts: sim-host0, sim-host1' out/report.html
    write_table alder,birch 2 10 20! >wrong.log
    expect_exit 1 "$harness" analyze wrong.log
    expect_last_line 'FAIL: the job gave wrong data*'
}

test_a_stored_exit_code_of_5_needs_no_comparison() { # offline
    "$build/tests/made_up_run" run --ranks 2
    echo setup_exit_code=5 >>run/manifest.txt
    expect_exit 5 "$harness" reduce run
    expect_last_line '* (exit 5)'
}

test_a_network_setting_on_some_ranks_only_is_a_warning() {
    local run=("$harness" run --sim --quick --sim-hosts 2 group/empty-group)
    expect_exit 0 "$mpiexec" -n 2 "${by_rank[@]}" 1 env NCCL_IB_HCA=mlx5_0 NCCL_IB_GID_INDEX=3 "${run[@]}" + 1 env NCCL_IB_GID_INDEX=5 "${run[@]}"
    expect_text 'NCCL_IB_HCA is set on some ranks only, and unset on rank 1 (sim-host1)'
    expect_no_text NCCL_IB_GID_INDEX
}

"$@"
