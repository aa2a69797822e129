# shellcheck shell=bash
# Starts `nccl-harness run` in a Slurm or PBS allocation, and turns its end into a verdict.
# shellcheck disable=SC2154 # job.sh sets harness

launcher=() # takes -n RANKS and a program
signalled=false

say() {
    printf 'nccl-harness: %s\n' "$*"
}

die() {
    say "${*:2}" >&2
    exit "$1"
}

# split_variable NAME: the variable's words, into $words. xargs heeds quotes, and expands nothing.
split_variable() {
    words=()
    [[ ${!1:-} == *[![:space:]]* ]] || return 0
    xargs printf %.0s <<<"${!1}" || die 2 "cannot split $1 into words; check its quotes"
    mapfile -d '' words < <(xargs printf '%s\0' <<<"${!1}")
}

read_slurm_allocation() {
    [[ ${SLURM_JOB_ID:-} ]] || die 2 "this is no Slurm job; submit the script with sbatch"
    job_id=$SLURM_JOB_ID
    nodes=$SLURM_JOB_NUM_NODES
    ranks=${SLURM_NTASKS:-$((nodes * ${SLURM_NTASKS_PER_NODE:-1}))}
    # A rank that Slurm confines to its own GPU cannot reach its neighbours' memory. A rank that
    # ends must not take rank 0 along before the report is written.
    launcher=(srun "--mpi=${SLURM_MPI_TYPE:-pmix}" --export=ALL --gpu-bind=none --cpu-bind=none
        --kill-on-bad-exit=0)
}

read_pbs_allocation() {
    [[ ${PBS_JOBID:-} && -s ${PBS_NODEFILE:-} ]] ||
        die 2 "this is no PBS job, or PBS_NODEFILE is empty; submit the script with qsub"
    job_id=$PBS_JOBID
    nodes=$(LC_ALL=C sort -u -- "$PBS_NODEFILE" | grep -c .)
    ranks=$(grep -c . -- "$PBS_NODEFILE")
    launcher=(mpiexec)
    [[ ! -x ${harness%/*}/../libexec/orted ]] || launcher=("${harness%/*}/../libexec/mpiexec") # a bundle's own
    # Other launchers read PBS_NODEFILE, and pass on the environment, by themselves.
    [[ $("${launcher[0]}" --version 2>&1) =~ Open\ MPI|OpenRTE ]] || return 0
    launcher+=(--hostfile "$PBS_NODEFILE" --bind-to none)
    local name
    for name in $(compgen -e); do
        case $name in
        NCCL_* | UCX_* | FI_* | SHARP_* | LD_LIBRARY_PATH) launcher+=(-x "$name") ;;
        esac
    done
}

# read_allocation slurm|pbs
read_allocation() {
    scheduler=$1
    "read_${scheduler}_allocation"
    split_variable NH_LAUNCHER
    ((${#words[@]} == 0)) || launcher=("${words[@]}")
    type -P -- "${launcher[0]}" >/dev/null ||
        die 3 "the launcher ${launcher[0]} is not on PATH; load its module, or set NH_LAUNCHER"
    trap 'signalled=true' TERM INT HUP
}

# make_job_folder RESULTS: sets $job_folder. A requeued job has the same id, and gets ID-2, ID-3...
make_job_folder() {
    local first=$1/${job_id//[^A-Za-z0-9._-]/_} attempt=1 error
    job_folder=$first
    mkdir -p -- "$1" || die 2 "cannot create $1; choose another place with --out"
    until error=$(mkdir -- "$job_folder" 2>&1); do
        [[ -e $job_folder || -L $job_folder ]] || die 2 "$error; choose another place with --out"
        job_folder=$first-$((++attempt))
    done
    # Now and not at the end, or a job that dies would leave it pointing at an older pass.
    ln -sfnT -- "${job_folder##*/}" "$1/latest" || die 2 "cannot make the link $1/latest"
}

# The scheduler usually signals the ranks too. If it signalled only this shell, they still run.
# They get a moment first, since a second SIGTERM makes mpiexec leave without waiting for them.
pass_signal_on() {
    local pid=$1 tries
    for ((tries = 0; tries < 15; tries++)); do
        kill -0 "$pid" 2>/dev/null || return 0
        sleep 0.2 || true
    done
    if [[ ${launcher[0]##*/} == srun ]]; then
        # srun would answer SIGTERM with SIGKILL. A bare id can stand for a whole job array.
        scancel --signal=TERM "${SLURM_ARRAY_JOB_ID:-$job_id}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}" || true
    else
        kill -TERM "$pid" 2>/dev/null || true
    fi
}

# Sets $status. It waits in the background, so that a signal is seen at once.
wait_for() {
    "$@" </dev/null &
    local pid=$!
    status=0
    $signalled || wait "$pid" || status=$?
    $signalled || return 0
    trap '' TERM INT HUP # nothing more is launched, and the report must get written
    pass_signal_on "$pid"
    status=0
    wait "$pid" || status=$?
}

# Prints the exit code in a run's summary.json, if there is one.
recorded_verdict() {
    local line pattern='^ *"exit_code": *([0-9]+),?$'
    [[ -r $1/summary.json ]] || return 0
    while IFS= read -r line; do
        if [[ $line =~ $pattern ]]; then
            echo "${BASH_REMATCH[1]}"
            return
        fi
    done <"$1/summary.json"
}

# judge DIRECTORY: sets $verdict from the run's report and the launcher's $status.
judge() {
    verdict=$(recorded_verdict "$1")
    # At a time limit or a scancel, srun kills the ranks while rank 0 may still be writing.
    if [[ -e $1/manifest.txt ]] && [[ ! $verdict || ($verdict != 0 && $verdict != "$status") ||
        ! -e $1/report.html ]]; then
        say "the launcher ended with status $status; making the report from the ranks' files"
        "$harness" reduce "$1" || true
        # Rank 0 may have known of a failure that is in no file. While it runs, it records 4.
        [[ ${verdict:-4} != 4 ]] || verdict=$(recorded_verdict "$1")
    fi
    if [[ ! $verdict ]]; then
        say "the run left no report; the launcher ended with status $status"
        if $signalled || ((status == 4 || status > 128)); then
            verdict=4
        else
            verdict=$((status == 2 ? 2 : 3))
        fi
    elif ((verdict == 0 && status != 0)) && ! $signalled; then
        say "the cases passed, but the launcher ended with status $status"
        verdict=4
    fi
}

# launch DIRECTORY ARGUMENT...: one run, which sets $verdict. Later arguments override earlier ones.
launch() {
    local directory=$1
    local command=("${launcher[@]}" -n "$ranks" "$harness" run --out "$directory")
    [[ " $*" == *' --expect-ranks'* ]] || command+=(--expect-ranks "$ranks")
    [[ " $*" == *' --expect-nodes'* ]] || command+=(--expect-nodes "$nodes")
    command+=("${@:2}")
    verdict=4
    ! $signalled || return 0
    say "starting$(printf ' %q' "${command[@]}")"
    if [[ $scheduler == pbs ]]; then
        # PBS may replace a job's output when it reruns the job, so a copy stays beside the run.
        wait_for "${command[@]}" >>"$directory.log" 2>&1
        cat -- "$directory.log" || true
    else
        wait_for "${command[@]}"
    fi
    judge "$directory"
}
