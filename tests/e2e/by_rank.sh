#!/usr/bin/env bash
# mpiexec -n TOTAL bash by_rank.sh COUNT COMMAND... [+ COUNT COMMAND...]...
# Each command goes to the next COUNT ranks. It stands in for mpiexec's own `:`, on which the
# launcher of Debian 13's Open MPI 5.0.7 crashes.
set -euo pipefail
rank=${OMPI_COMM_WORLD_RANK:-$PMI_RANK}

while (($#)); do
    rank=$((rank - $1))
    shift
    command=()
    while (($#)) && [[ $1 != + ]]; do
        command+=("$1")
        shift
    done
    ((rank >= 0)) || exec "${command[@]}"
    shift || break
done
echo "by_rank.sh: there are more ranks than the counts add up to" >&2
exit 2
