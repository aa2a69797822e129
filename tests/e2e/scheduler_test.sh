#!/usr/bin/env bash
# The job scripts: Slurm's under a real Slurm, and PBS's with the variables that PBS would set.
# shellcheck disable=SC2016 # much here must stay unexpanded
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=slurm.sh
source "$root/tests/e2e/slurm.sh"

scripts=$build/share/nccl-harness/jobs
PATH=$build/bin:$PATH
unset NH_ARGS NH_COMMAND NH_LAUNCHER
# Ranks that are killed cannot remove their shared memory.
export OMPI_MCA_btl_vader_backing_directory=$scratch OMPI_MCA_btl_sm_backing_directory=$scratch
awkward='=1+2 <b>"it'\''s" & $(touch ran) `touch ran` * %j'
# Simulated times are CPU times on a busy machine. Every call gets a delay that dwarfs that noise,
# and only a far longer one passes the margin.
small=(sweep/all-reduce --sim --quick -e 1K -n 1 --margin 400)
steady=(--sim-fault slow:ms=10)
delay=(--sim-fault slow:ms=400 -w 0 -c 0)
stall=(--sim-fault 'stall:rank=1,call=ncclAllGather')

# submit SCRIPT ARGUMENT...: sets $id. $ranks is the number of tasks.
submit() {
    id=$(sbatch --parsable --nodes=1 "--ntasks-per-node=${ranks:-2}" "$scripts/$1.sbatch" "${@:2}")
}

job_is() {
    [[ $(squeue -h -t all -j "$id" -o %T) =~ ^($1)$ ]]
}

poll() {
    until "$@" 2>/dev/null; do
        ((SECONDS < 800)) || fail "gave up waiting for: $*"
        sleep 0.3
    done
}

# expect_end CODE: the exit code that Slurm records. The job's output becomes ./log.
expect_end() {
    poll job_is 'COMPLETED|FAILED|CANCELLED|TIMEOUT'
    cp "slurm-$id.out" log
    local record
    record=$(scontrol -o show job "$id")
    [[ $record == *" ExitCode=$1:0 "* ]] || fail "expected exit $1: $record"
    [[ $record == *" MinMemoryNode=0 "* ]] || fail "the job has the site's default memory, not the node's: $record"
}

job() {
    submit "${@:2}"
    expect_end "$1"
}

expect_baseline() {
    local found
    found=$(cd "${results:-nccl-harness-nightly}/baseline" && shopt -s nullglob && echo *)
    [[ $found == "$*" ]] || fail "the baseline holds '$found', expected '$*'"
}

# The first sweep has passed, and the second is under way and will never end.
await_stall() {
    poll grep -qs 'all-gather.*started' "$1/raw/rank0_cases.csv"
    poll grep -qs 'all-gather.*started' "$1/raw/rank1_cases.csv"
}

expect_partial_report() {
    expect_json '.exit_code == 4 and .verdict != "pass" and .cases[0].status == "pass"' "$1/summary.json"
    expect_text '</testsuites>' "$1/junit.xml"
    expect_text '</html>' "$1/report.html"
}

# Two copies of the simulator's NCCL, in $old and $new.
make_libraries() {
    old="$scratch/old $awkward" new="$scratch/new, $awkward"
    mkdir "$old" "$new"
    cp -L "$build/lib/nccl-harness/sim/libnccl.so.2" "$old"
    cp -L "$build/lib/nccl-harness/sim/libnccl.so.2" "$new"
}

test_slurm_nights_build_a_baseline_of_passes() {
    start_slurm
    results=$scratch/$awkward
    job 1 nightly "${small[@]}" --out "$results" --launches 1 --sim-fault corrupt:rank=1
    expect_baseline

    job 0 nightly "${small[@]}" "${steady[@]}" --out "$results"
    expect_text "NO BASELINE YET"
    expect_text "--mpi=pmix"
    expect_json '.ranks == 2 and .comparisons == [] and
        ([.cases[].name | select(startswith("sweep/"))] | length == 6)' "$results/2/summary.json"
    # Confined to its own GPU, each rank would call it device 0.
    grep -q '^rank.1=.*; device=1;' "$results/2/manifest.txt" || fail "rank 1 sees only its own GPU"

    job 0 nightly "${small[@]}" "${steady[@]}" "--out=$results"
    expect_no_text "NO BASELINE YET"
    expect_json '.comparisons | length == 1' "$results/latest/summary.json"
    expect_baseline 2 3

    job 5 nightly "${small[@]}" --out "$results" "${delay[@]}"
    expect_json '.exit_code == 5 and .comparisons[0].verdict == "regressed"' "$results/latest/summary.json"
    expect_baseline 2 3
    [[ ! -e ran ]] || fail "a path was run as a command"
}

test_slurm_upgrade_checks_and_compares() {
    start_slurm
    make_libraries
    job 0 upgrade "$old" "$new" "${small[@]}" --margin 1000
    local folder=nccl-harness-upgrade/$id
    expect_json '[.cases[] | select(.status == "pass") | .name | split("/")[0]] |
        contains(["group", "collectives", "offload"])' "$folder/check/summary.json"
    expect_text "$new/libnccl.so.2" "$folder/check/manifest.txt"
    expect_json '(.comparisons | length == 1) and
        ([.cases[].name | select(startswith("sweep/all-reduce@new"))] | length == 6)' "$folder/compare/summary.json"
    expect_text "$old/libnccl.so.2" "$folder/compare/manifest.txt"
    expect_text "$new/libnccl.so.2" "$folder/compare/manifest.txt"
    [[ ! -e ran ]] || fail "a path was run as a command"
}

test_slurm_pairs_names_the_slow_host() {
    start_slurm
    ranks=4 job 1 pairs --sim --quick --sim-hosts 4 --expect-nodes 4 --margin 400 "${steady[@]}" \
        --sim-fault slow:host=2,ms=200
    [[ $(<nccl-harness-pairs/latest/bad_hosts.txt) == sim-host2 ]] || fail "the wrong hosts are bad"
    [[ $(<nccl-harness-pairs/latest/good_hosts.txt) == sim-host0,sim-host1,sim-host3 ]] ||
        fail "the wrong hosts are good"
    expect_text "$scratch/nccl-harness-pairs/$id/bad_hosts.txt"
}

test_slurm_refusals_keep_their_exit_codes() {
    start_slurm
    SLURM_MPI_TYPE=none job 3 nightly "${small[@]}"
    expect_text "srun --mpi=pmix"
    job 3 nightly "${small[@]}" --sim-hosts 2
    expect_text "--expect-nodes is 1, but the ranks are on 2"
    job 2 nightly "${small[@]}" --no-such-option
    expect_text "unknown option '--no-such-option'"
    expect_baseline
}

test_slurm_signals_leave_a_partial_report() {
    start_slurm
    local way
    for way in cancel steps shell kill time-limit; do
        submit nightly --sim --quick -e 1K "${stall[@]}"
        await_stall "nccl-harness-nightly/$id"
        expect_loopback_only 3
        case $way in
        cancel) scancel "$id" ;;
        steps) scancel --signal=TERM "$id" ;; # as --signal does ahead of the limit
        shell) scancel --signal=TERM --batch "$id" ;;
        kill) scancel --signal=KILL "$id.0" ;;    # so the script has to make the report
        time-limit) scontrol update "JobId=$id" EndTime=now+2 ;;
        esac
        expect_end 4
        expect_partial_report "nccl-harness-nightly/$id"
        expect_baseline
    done
    job_is TIMEOUT || fail "the last job did not reach its time limit"
}

test_slurm_requeue_overwrites_nothing() {
    start_slurm
    submit nightly --sim --quick -e 1K "${stall[@]}"
    local first=nccl-harness-nightly/$id
    await_stall "$first"
    scontrol requeuehold "$id"
    poll job_is PENDING
    expect_partial_report "$first"
    cp -r "$first" before
    cp "slurm-$id.out" before.log

    scontrol release "$id"
    scontrol update "JobId=$id" StartTime=now
    await_stall "$first-2"
    scancel --signal=TERM "$id"
    expect_end 4
    expect_partial_report "$first-2"
    diff -r before "$first" || fail "the first attempt's run has changed"
    cmp -n "$(wc -c <before.log)" before.log log || fail "the first attempt's log is lost"
    expect_text "see $scratch/$first-2"
}

# pbs_job ID HOST...: the environment of a PBS job with one rank for each HOST.
pbs_job() {
    export PBS_JOBID=$1 PBS_O_WORKDIR=$scratch PBS_NODEFILE=$scratch/nodes
    printf '%s\n' "${@:2}" >nodes
    ln -sf "$(command -v "$mpiexec")" mpiexec
    PATH=$scratch:$PATH
}

# pbs CODE SCRIPT: as PBS starts it, from a copy, in another folder and with no arguments.
pbs() {
    cp "$scripts/$2.pbs" spooled
    expect_exit "$1" env -C / bash "$scratch/spooled"
}

# Replaces the launcher with a script, in which $out is the run directory.
use_launcher() {
    printf '#!/bin/bash\nout=$6\n%s\n' "$1" >"a launcher"
    chmod +x "a launcher"
    export NH_LAUNCHER="'$scratch/a launcher'"
}

test_pbs_jobs_run_and_a_rerun_overwrites_nothing() {
    pbs_job '7[1].server' localhost localhost
    local first=nccl-harness-nightly/7_1_.server
    NH_ARGS="${small[*]} ${steady[*]}" pbs 0 nightly
    expect_text "2 ranks, SIMULATED (exit 0)"
    expect_text "-x NCCL_SOCKET_IFNAME"
    cp -r "$first" before
    cp "$first.log" before.log

    NH_ARGS="${small[*]} ${delay[*]}" pbs 5 nightly
    expect_json '.exit_code == 5' "$first-2/summary.json"
    diff -r before "$first" || fail "the first attempt's run has changed"
    cmp before.log "$first.log" || fail "the first attempt's log has changed"
    expect_baseline 7_1_.server

    pbs_job 8.server localhost localhost localhost
    NH_ARGS="--sim --quick --sim-hosts 3 --expect-nodes 3 --margin 400 ${steady[*]}" pbs 0 pairs
    expect_text sim-host0,sim-host1,sim-host2 nccl-harness-pairs/latest/good_hosts.txt
}

test_pbs_sigterm_leaves_a_partial_report() {
    local whom pid code
    for whom in shell group; do
        pbs_job "$whom" localhost localhost
        NH_ARGS="--sim --quick -e 1K ${stall[*]}" setsid bash "$scripts/nightly.pbs" >log 2>&1 &
        pid=$!
        await_stall "nccl-harness-nightly/$whom"
        if [[ $whom == shell ]]; then kill -TERM "$pid"; else kill -TERM -- "-$pid"; fi
        code=0
        wait "$pid" || code=$?
        ((code == 4)) || fail "exit $code after SIGTERM to the $whom, expected 4"
        expect_partial_report "nccl-harness-nightly/$whom"
        expect_baseline
    done
}

test_words_reach_the_launcher_as_text() {
    pbs_job 1 "$awkward" "$awkward" '-n 9' '-n 9' other other
    use_launcher 'printf "%s\n" "$@" >>words; exit 2'
    NH_ARGS='--expect-net "$(touch ran) *" --expect-algo '\''a  "b"'\' pbs 2 pairs
    printf '%s\n' -n 6 "$(realpath "$harness")" run --out "$scratch/nccl-harness-pairs/1" --expect-ranks 6 \
        --expect-nodes 3 pairs --expect-net '$(touch ran) *' --expect-algo 'a  "b"' | diff - words ||
        fail "the launcher got other words"
    [[ ! -e ran ]] || fail "a word was run as a command"
}

test_only_a_whole_pass_exits_0() {
    pbs_job 1 localhost localhost
    export NH_ARGS="${small[*]} --launches 1"
    use_launcher 'exit 0'
    pbs 3 nightly
    expect_text "the run left no report"
    use_launcher 'exit 143'
    pbs 4 nightly
    use_launcher 'mpiexec "$@"; exit 1'
    pbs 4 nightly
    expect_text "the cases passed, but the launcher ended with status 1"
    use_launcher 'mpiexec "$@"; exit 0'
    NH_ARGS="$NH_ARGS --sim-fault corrupt" pbs 1 nightly
    use_launcher 'mpiexec "$@"; rm "$out"/{summary.json,junit.xml,report.html,raw/rank1_*}; exit 137'
    pbs 1 nightly
    expect_json '.verdict != "pass"' nccl-harness-nightly/latest/summary.json
    expect_baseline

    # A baseline whose runs were deleted must not turn into a first night.
    unset NH_LAUNCHER
    ln -s ../gone nccl-harness-nightly/baseline/gone
    pbs 2 nightly
    expect_text "holds no earlier run"
}

test_an_upgrade_fails_if_either_run_does() {
    pbs_job 1 localhost
    mkdir old new
    export NH_ARGS="old new --margin 5 --full"
    local codes check compare expected
    for codes in 0,5,5 1,0,1 1,5,1 4,0,4; do
        IFS=, read -r check compare expected <<<"$codes"
        use_launcher "check=$check compare=$compare"'; code=$((${out##*/})); mkdir "$out"
            echo "$*" >"$out/words"; echo "\"exit_code\": $code," >"$out/summary.json"; exit $code'
        pbs "$expected" upgrade
    done
    cd nccl-harness-upgrade
    [[ ! -e latest/compare ]] || fail "the comparison ran after an interrupted check"
    expect_text --full 1/check/words
    expect_no_text --margin 1/check/words
    expect_text --margin=5 1/compare/words
    expect_no_text --full 1/compare/words
}

test_bad_requests_are_refused_before_a_launch() {
    expect_exit 2 env -u SLURM_JOB_ID bash "$scripts/nightly.sbatch"
    expect_text "submit the script with sbatch"
    expect_exit 2 env -u PBS_JOBID bash "$scripts/nightly.pbs"
    expect_text "submit the script with qsub"
    pbs_job 1 localhost
    use_launcher 'touch launched'
    mkdir old new x,Y=1
    local script arguments message
    while IFS='|' read -r script arguments message; do
        NH_ARGS=$arguments pbs 2 "$script" </dev/null
        expect_text "$message"
    done <<'END'
nightly|--margin|--margin needs a value
nightly|--out --sim|--out needs a value
nightly|--out nodes/x|cannot create
nightly|--expect-net 'IB|check its quotes
nightly|no-such-case|no case matches
pairs|: true|a second program
upgrade|old --sim|takes OLD_NCCL NEW_NCCL
upgrade|gone new|there is no library or folder gone
upgrade|old ./old|are the same
upgrade|old x,Y=1|as a setting
upgrade|old new --baseline x|takes no --baseline
upgrade|old new --nccl old|takes no --nccl
END
    NH_COMMAND=$scratch/gone pbs 3 nightly
    expect_text "set NH_COMMAND"
    NH_LAUNCHER=gone pbs 3 nightly
    expect_text "the launcher gone is not on PATH"
    [[ ! -e launched ]] || fail "something was launched"
}

node_state() {
    sinfo -h -o '%T %E'
}

test_the_health_check_drains_on_a_fault_and_on_nothing_else() {
    start_slurm
    local model=(--sim --sim-model nvswitch-ib)
    local health=(env SLURMD_NODENAME=localhost "NH_RESULTS=$scratch/health" bash "$scripts/health-check.sh" "${model[@]}" -g 4)
    job 0 check "${model[@]}"
    expect_text '(18 NVLinks, Ring)'
    local options
    for options in '' --no-such-option --sim-fault=error:call=cudaGetDeviceCount --sim-fault=error:call=cudaMalloc,code=2 --expect-busbw=5; do
        expect_exit 0 "${health[@]}" ${options:+"$options"}
        expect_text 'localhost stays as it is'
        [[ $(node_state) == 'idle none' ]] || fail "with '$options' the node is $(node_state)"
    done
    expect_exit 0 "${health[@]}" --sim-fault slow-nvlink:rank=2
    [[ $(node_state) == 'drained nccl-harness: nvlink, slow, GPU at 0000:03:00: '* ]] || fail "the node is $(node_state)"
}

"$@"
