#!/usr/bin/env bash
# What scripts/test-bundle runs in the image of the Containerfile, as root and on loopback alone:
# the image's command, and the MPIJob's two commands with what the MPI Operator provides.
set -euo pipefail
job=/opt/nccl-harness/share/nccl-harness/container/mpijob.yaml
slow=(--sim --sim-model nvswitch-ib --sim-fault slow-nvlink:rank=2)

# expect CODE TEXT COMMAND...
expect() {
    local code=0
    "${@:3}" >log 2>&1 || code=$?
    [[ $code != "$1" || $(<log) != *"$2"* ]] || return 0
    echo "FAILED: exit $code, expected $1 and '$2': ${*:3}" >&2
    tail -n 40 log >&2
    exit 1
}

mkdir /results
cd /results
export NCCL_SOCKET_IFNAME=lo
expect 3 'NCCL is /usr/local/lib/libnccl.so.2' nccl-harness check
expect 1 'an NVLink is slow on rank 2' nccl-harness check -g 4 "${slow[@]}" --out alone

read -ra launcher < <(sed -n '/command: \[\/opt/{s/.*\[//; s/[],]//g; p}' "$job")
worker=$(sed -n 's/.*command: \[sh, -c, "\(.*\)"\]/\1/p' "$job")
mkdir -p /root/.ssh
ssh-keygen -q -t ecdsa -N '' -f /root/.ssh/id_rsa
cp /root/.ssh/id_rsa.pub /root/.ssh/authorized_keys
chmod 1777 /root/.ssh
echo 'ListenAddress 127.0.0.2' >/etc/ssh/sshd_config.d/loopback.conf
sh -c "$worker" >sshd.log 2>&1 &
trap 'kill $!' EXIT
echo '127.0.0.2 slots=4' >hostfile
export OMPI_MCA_orte_default_hostfile=$PWD/hostfile OMPI_MCA_orte_keep_fqdn_hostnames=true \
    OMPI_MCA_plm_rsh_args='-o ConnectionAttempts=10' OMPI_MCA_orte_set_default_slots=4 \
    OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl=^tcp
expect 1 'an NVLink is slow on rank 2' "${launcher[@]}" "${slow[@]}"
expect 0 'Accepted publickey for root' cat sshd.log
expect 0 '"cause": "slow"' cat nccl-harness-*/summary.json
