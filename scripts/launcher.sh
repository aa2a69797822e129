# shellcheck shell=bash
# Sets `launcher` to an mpirun that starts any number of unbound ranks on this machine.
launcher=(mpirun)
if [[ $(mpirun --version 2>&1) == *"Open MPI"* ]]; then
    launcher+=(--oversubscribe --bind-to none)
    ((EUID != 0)) || launcher+=(--allow-run-as-root)
fi
