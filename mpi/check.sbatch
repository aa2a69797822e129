#!/bin/bash
# Checks the allocation against its hardware, and names the part at fault.
#     sbatch [--nodes=N --ntasks-per-node=GPUS] check.sbatch [OPTION...]
#SBATCH --job-name=nccl-harness-check
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-task=1
#SBATCH --gpu-bind=none
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=01:00:00
#SBATCH --signal=TERM@60
#SBATCH --open-mode=append

# The scheduler runs a copy of this file, so the rest is found through the command.
if ! harness=$(realpath -e -- "$(type -P -- "${NH_COMMAND:-nccl-harness}")" 2>/dev/null); then
    echo "nccl-harness: cannot find the command; put it on PATH, or set NH_COMMAND to its path" >&2
    exit 3
fi
exec bash "${harness%/*}/../share/nccl-harness/jobs/job.sh" "$harness" slurm check "$@"
