# shellcheck shell=bash
# A real one-node Slurm in the scratch folder, on loopback, with four GPUs that exist only for Slurm.
# shellcheck disable=SC2154 # lib.sh sets build and scratch

slurm=$scratch/slurm
daemons=()

need_slurm() {
    local program
    PATH=$PATH:/usr/sbin
    for program in slurmctld slurmd sbatch ss setpriv; do
        ! command -v "$program" >/dev/null || continue
        local why="$program is missing: install slurmctld, slurmd, slurm-client and iproute2"
        if [[ ${CI:-}${NH_REQUIRE_TESTS:-} ]] ||
            grep -qiE '^NH_REQUIRE_TESTS:BOOL=(on|1|true|yes)$' "$build/CMakeCache.txt"; then
            fail "$why"
        fi
        skip "$why"
    done
}

# write_slurm_conf PORT: slurmd takes the next port.
write_slurm_conf() {
    cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$1
SlurmdPort=$(($1 + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
TaskProlog=$slurm/task-prolog
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=1
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
GresTypes=gpu
MailProg=/bin/true
MessageTimeout=60
StateSaveLocation=$slurm/state
SlurmdSpoolDir=$slurm/spool
TmpFS=$slurm
SlurmctldPidFile=$slurm/slurmctld.pid
SlurmdPidFile=$slurm/slurmd.pid
SlurmctldLogFile=$slurm/slurmctld.log
SlurmdLogFile=$slurm/slurmd.log
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=1000 Gres=gpu:4
PartitionName=test Nodes=localhost Default=YES
END
}

# Everything of Slurm's that listens is started with the loopback host name. The jobs are not.
write_slurm_files() {
    mkdir -p "$slurm"/{bin,state,spool}
    local device index=0
    for device in null zero full urandom; do # Slurm only asks that each be a device of its own
        ln -s "/dev/$device" "$slurm/gpu$((index++))"
    done
    echo "Name=gpu File=$slurm/gpu[0-3]" >"$slurm/gres.conf"
    printf '#!/bin/sh\necho unset LD_PRELOAD\n' >"$slurm/task-prolog"
    cp "$build/tests/libloopback_host.so" "$slurm"
    local program
    for program in slurmctld slurmd srun sbatch squeue; do
        printf '#!/bin/bash\nLD_PRELOAD=%q exec %q "$@"\n' "$slurm/libloopback_host.so" \
            "$(command -v "$program")" >"$slurm/bin/$program"
    done
    chmod +x "$slurm/task-prolog" "$slurm"/bin/*
    PATH=$slurm/bin:$PATH
}

listens_or_died() {
    [[ $(ss -Hltnp) == *"pid=$1,"* ]] || ! kill -0 "$1"
}

# Fails if the daemon cannot have its port. It ends with this shell, however that ends.
start_daemon() {
    (cd "$slurm" && exec setpriv --pdeathsig TERM "$1" -D >>"$1.out" 2>&1) &
    daemons+=($!)
    await 120 listens_or_died $!
    kill -0 $! 2>/dev/null
}

stop_daemons() {
    ((${#daemons[@]})) || return 0
    kill -KILL "${daemons[@]}" 2>/dev/null || true
    wait "${daemons[@]}" 2>/dev/null || true
    daemons=()
}

node_is_idle() {
    [[ $(sinfo -h -o %t) == idle ]]
}

queue_is_empty() {
    [[ -z $(squeue -h) ]]
}

# Slurm's step daemons leave their parent, but everything that the test started works in its folder.
own_processes() (
    cd /proc || exit
    find [0-9]*/cwd -maxdepth 0 \( -lname "$scratch" -o -lname "$scratch/*" \) -printf '%h\n' 2>/dev/null || true
)

stop_slurm() {
    local code=$? pid tries
    set +e
    cd / || exit
    ((code == 0)) || tail -n 8 "$slurm"/*.out >&2
    timeout 20 scancel --partition=test 2>/dev/null
    for ((tries = 0; tries < 50; tries++)); do
        [[ $(timeout 5 squeue -h 2>/dev/null) ]] || break
        sleep 0.2
    done
    stop_daemons
    for pid in $(own_processes); do
        kill -KILL "$pid" 2>/dev/null
    done
    rm -rf "$scratch"
    exit "$code"
}

expect_loopback_only() {
    local pid address sockets found=0
    sockets=$(ss -Hltunp)
    for pid in $(own_processes); do
        while read -r _ _ _ _ address _; do
            [[ $address == 127.* || $address == '[::1]:'* ]] || fail "process $pid listens on $address"
            found=$((found + 1))
        done < <(grep -F "pid=$pid," <<<"$sockets")
    done
    ((found >= $1)) || fail "found $found listening sockets, expected at least $1"
}

start_slurm() {
    need_slurm
    local name attempt
    for name in $(compgen -e); do # the tests may themselves run in a job
        [[ ! $name =~ ^(SLURM|SBATCH|SRUN|SCANCEL|SQUEUE|SINFO)_ ]] || unset "$name"
    done
    export SLURM_CONF=$slurm/slurm.conf OMPI_MCA_mpi_yield_when_idle=1
    write_slurm_files
    for ((attempt = 0; ; attempt++)); do
        write_slurm_conf $((20000 + RANDOM % 6000 * 2)) # below the kernel's ephemeral ports
        ! { start_daemon slurmctld && start_daemon slurmd; } || break
        stop_daemons
        ((attempt < 5)) || fail "Slurm does not start: $(tail -n 5 "$slurm"/*.out)"
    done
    trap stop_slurm EXIT # only now is it certain that scancel reaches this Slurm and no other
    expect_loopback_only 2
    await 120 node_is_idle
}
