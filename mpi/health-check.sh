#!/usr/bin/env bash
# For Slurm's HealthCheckProgram or Epilog: checks this node, and drains it if a part of it is at
# fault. Any error of the check itself leaves the node as it is. It always exits 0, since Slurm
# drains a node whose epilog does not.
#     health-check.sh [CHECK OPTION...]
set -uo pipefail
here=$(dirname "$(realpath -- "${BASH_SOURCE[0]}")")
harness=${NH_COMMAND:-$here/../../../bin/nccl-harness}
results=${NH_RESULTS:-/var/log/nccl-harness}
export PATH=${PATH:-}:/usr/local/bin:/usr/bin:/bin # slurmd gives none
node=${SLURMD_NODENAME:-$(hostname -s)}

leave() {
    echo "nccl-harness: $1"
    exit 0
}

# Another job's load would pass for a slow GPU. An epilog's own job is completing, and not listed.
is_free() {
    local jobs
    jobs=$(squeue --noheader --nodelist="$node" --states=RUNNING,CONFIGURING,SUSPENDED --format=%i) && [[ ! $jobs ]]
}

is_free || leave "$node has a job, or Slurm does not answer; not checked"
mkdir -p -- "$results" || leave "cannot create $results; set NH_RESULTS"
exec 9>"$results/$node.lock" || leave "cannot write in $results; set NH_RESULTS"
flock --nonblock 9 || leave "$node is being checked already"
run=$results/$node
rm -rf -- "$run" || leave "cannot remove $run"

# Slurm kills a HealthCheckProgram after 60 s.
(
    for name in $(compgen -e); do # or MPI would take this for a job's allocation
        [[ $name != SLURM_* ]] || unset "$name"
    done
    exec "$harness" check --out "$run" --budget 45 "$@" 9>&-
) </dev/null >"$run.log" 2>&1
status=$?

reason=
[[ $status != 1 || ! -s $run/drain_reasons.txt ]] || IFS=$'\t' read -r _ reason <"$run/drain_reasons.txt"
[[ $reason ]] || leave "$node stays as it is: the check gave exit $status and named no part of it; see $run.log"
is_free || leave "a job came to $node during the check, so its result does not count"
[[ $(sinfo --noheader --nodes="$node" --format=%T) != *drain* ]] || leave "$node is drained already, and keeps its reason"
cp -a -- "$run" "$run.drained-$(date +%Y%m%dT%H%M%S)"
scontrol update "NodeName=$node" State=DRAIN "Reason=$reason" || leave "cannot drain $node: $reason"
leave "drained $node: $reason"
