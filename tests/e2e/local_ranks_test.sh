#!/usr/bin/env bash
# `run -g`, which needs no launcher, and the warnings and refusals that go with starting ranks.
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
unset "${!OMPI_@}" "${!PRTE_@}" # the command must see to these itself
small=group/empty-group

# local_run CODE ARGUMENT...
local_run() {
    local code=$1
    shift
    rm -rf out
    expect_exit "$code" "$harness" run --sim --quick --out out "$@"
    expect_json ".exit_code == $code"
}

expect_no_banner() {
    ! grep -qE '^(-{20}|={20})|mpiexec|mpirun' log || fail "the launcher's words show"
}

test_more_ranks_than_cores_run_unbound() {
    local ranks=$(($(nproc) < 8 ? $(nproc) + 1 : 3))
    local_run 0 -g $ranks $small ordering/unguarded-function
    expect_json ".ranks == $ranks and .warnings == []"
    [[ $(grep -c "cpus=$(taskset -pc $$ | sed 's/.*: //; s/^0,1$/0-1/');" out/manifest.txt) == "$ranks" ]] || fail "a rank is bound"
    expect_same_offline 0
}

test_all_takes_the_visible_gpus() {
    local_run 0 -g all --sim-gpus 3 $small
    expect_json '.ranks == 3 and .warnings == []'
    CUDA_VISIBLE_DEVICES=1,2 local_run 0 --ngpus=all --sim-gpus 4 $small
    expect_json '.ranks == 2'
    local_run 0 -g all --sim-gpus 1 $small
    expect_json '.ranks == 1'
    CUDA_VISIBLE_DEVICES='' expect_exit 3 "$harness" run -g all
    expect_text 'no usable GPU'
    expect_text "from the loader's path"
}

test_a_failure_has_no_banner_and_can_be_repeated() {
    local_run 1 -g 3 $small --sim-fault corrupt:rank=2
    expect_case $small fail '[2]'
    expect_no_banner
    expect_text "repeat: nccl-harness run -g 3 $small"
    PATH=$build/bin:$PATH expect_exit 1 bash -c "$(sed -n 's/^ *repeat: //p' log)"
    local_run 4 -g 2 $small --timeout 2 --sim-fault hang:rank=1
    expect_case $small timeout '[1]'
    expect_no_banner
    expect_exit 3 "$harness" run --sim -g 3 --sim-gpus 2
    expect_text 'both on GPU'
    expect_no_banner
}

test_a_killed_rank_leaves_a_report() {
    for rank in 0 1; do
        rm -rf out
        timeout 120 "$harness" run --sim --quick --out out -g 3 $small --sim-fault kill:rank=$rank >log 2>&1 && fail "it passed"
        expect_json '.exit_code != 0 and .verdict != "pass"'
        [[ -s out/report.html ]] || fail "there is no report"
    done
}

test_a_signal_reaches_the_ranks() {
    "$harness" run --sim --out out -g 2 $small --sim-fault hang:call=ncclAllReduce >log 2>&1 &
    local pid=$! code=0
    await 60 grep -q started out/raw/rank1_cases.csv
    kill -TERM $pid
    wait $pid || code=$?
    [[ $code == 4 ]] || fail "exit $code"
    expect_case $small not-run '[]' SIGTERM
    expect_no_banner
}

test_the_ranks_end_with_the_command() {
    "$harness" run --sim --out out -g 2 $small --sim-fault hang:call=ncclAllReduce >log 2>&1 &
    await 60 grep -q started out/raw/rank1_cases.csv
    kill -KILL $!
    await 30 is_gone "$(sed -n 's/^rank.1=.*pid=\([0-9]*\).*/\1/p' out/manifest.txt)"
}

test_arguments_and_streams_stay_as_they_are() {
    local directory=": \"a\" \$b 'c' -np"
    "$harness" run --sim -g 2 $small --out "$directory" >stdout 2>stderr
    expect_json '.verdict == "pass"' "$directory/summary.json"
    expect_text PASS stdout
    [[ ! -s stderr ]] || fail "standard error has: $(cat stderr)"
    "$harness" run --sim -g 2 $small --out piped | true
    expect_json '.verdict == "pass"' piped/summary.json
}

test_an_allocation_does_not_draw_in_other_hosts() {
    SLURM_JOB_ID=7 SLURM_JOBID=7 SLURM_NODELIST=localhost SLURM_TASKS_PER_NODE=bad SLURM_STEP_NUM_TASKS=1 SLURM_PROCID=0 \
        local_run 0 -g 2 $small
    expect_text env.SLURM_JOB_ID=7 out/manifest.txt
}

test_it_is_refused_under_a_launcher() {
    OMPI_COMM_WORLD_SIZE=2 expect_exit 2 "$harness" run --sim -g 4
    expect_text 'mpirun -np 8 nccl-harness run --sim'
    PMI_SIZE=1 expect_exit 2 "$harness" run --sim -g all
    for count in 0 -1 many; do
        expect_exit 2 "$harness" run --sim -g $count
        expect_text "-g takes a number from 1 to 1024, or all; not '$count'"
    done
}

test_idle_gpus_are_warned_of() {
    local_run 0 -g 4 --sim-gpus 3 --sim-hosts 2 $small
    expect_json '.warnings == ["visible GPUs are idle, and not tested: 1 of 3 on sim-host0, 1 of 3 on sim-host1. Start a rank for each, as -g all does"]'
    expect_text 'warning: visible GPUs are idle'
    local_run 0 -g 1 --sim-gpus 8 $small
    expect_text '7 of 8'
}

test_a_torchrun_world_does_not_pass_alone() {
    WORLD_SIZE=8 RANK=3 expect_exit 3 "$harness" run --sim --out out $small
    expect_text 'WORLD_SIZE is 8'
    WORLD_SIZE=8 local_run 0 -g 2 $small
    WORLD_SIZE=1 local_run 0 $small
}

test_a_launcher_that_fails_is_heard() {
    NH_MPIEXEC=./missing expect_exit 3 "$harness" run --sim -g 2
    expect_text 'cannot start ./missing'
    printf '#!/bin/sh\necho no slots\nexit 1\n' >broken
    chmod +x broken
    NH_MPIEXEC=./broken expect_exit 3 "$harness" run --sim -g 2
    expect_text 'no slots'
}

"$@"
