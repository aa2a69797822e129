#!/usr/bin/env bash
# Runs a command where loopback is the only interface, if this user may make such a place.
# Open MPI's mpirun listens on every address, whatever it is told to use.
if unshare --net ip link set lo up 2>/dev/null; then
    # With 127.0.0.1 alone, getaddrinfo finds no address for Slurm, not even localhost's.
    exec unshare --net sh -c 'ip link set lo up && ip address add 127.0.0.2/8 dev lo && exec "$@"' sh "$@"
fi
exec "$@"
