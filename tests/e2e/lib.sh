# shellcheck shell=bash
# Shared by the end-to-end tests. Each runs in a scratch folder, with its run directory in ./out.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=${NH_BUILD:-$root/build}
harness=$build/bin/nccl-harness
mpiexec=${NH_MPIEXEC:-mpirun}
# shellcheck disable=SC2034 # the tests use it
by_rank=(bash "$root/tests/e2e/by_rank.sh")

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
# Shared memory and loopback only.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=^tcp,openib,ofi,uct OMPI_MCA_oob_tcp_if_include=lo
export NCCL_SOCKET_IFNAME=lo UCX_TLS=self,sm
unset CUDA_VISIBLE_DEVICES NCCL_COMM_BLOCKING NCCL_HOSTID

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export TMPDIR=$scratch # two mpiruns that share a session folder race to make and remove it

fail() {
    echo "FAILED: $*" >&2
    [[ ! -e log ]] || tail -n 60 log >&2
    exit 1
}

skip() {
    echo "SKIPPED: $*"
    exit 77
}

# expect_exit CODE COMMAND...: the output goes to ./log.
expect_exit() {
    local expected=$1 actual=0
    shift
    timeout 600 "$@" >log 2>&1 || actual=$?
    [[ $actual == "$expected" ]] || fail "exit $actual, expected $expected: $*"
}

expect_text() {
    grep -qF -- "$1" "${2:-log}" || fail "${2:-log} lacks: $1"
}

expect_no_text() {
    local code=0
    grep -rqF -- "$1" "${2:-log}" || code=$?
    ((code != 0)) || fail "${2:-log} holds: $1"
    ((code == 1)) || fail "${2:-log} cannot be searched for: $1"
}

expect_json() {
    jq -e "$1" "${2:-out/summary.json}" >/dev/null || fail "not true of ${2:-out/summary.json}: $1"
}

# expect_case NAME STATUS CULPRITS [PART OF THE DETAIL]
expect_case() {
    jq -e --arg name "$1" --arg status "$2" --argjson culprits "$3" --arg part "${4:-}" \
        'any(.cases[]; .name == $name and .status == $status and .culprit_ranks == $culprits and (.detail | contains($part)))' \
        out/summary.json >/dev/null || fail "expected $*, found $(jq -c --arg name "$1" '.cases[] | select(.name == $name)' out/summary.json)"
}

# Offline reduction of ./out gives the exit code, and the same files as rank 0 wrote.
expect_same_offline() {
    local code=0
    rm -rf again
    "$harness" reduce out --out again >reduce.log 2>&1 || code=$?
    [[ $code == "$1" ]] || fail "reduce exits $code, expected $1: $(tail -n 5 reduce.log)"
    diff -r -x raw -x journal -x nccl-logs -x manifest.txt out again || fail "offline and in-process reports differ"
}

# sim CODE RANKS ARGUMENT...: a quick simulated run into ./out.
sim() {
    local code=$1 ranks=$2
    shift 2
    rm -rf out
    expect_exit "$code" "$mpiexec" -n "$ranks" "$harness" run --sim --quick --out out "$@"
    expect_json ".exit_code == $code and .ranks == $ranks and .backend == \"sim\""
    expect_same_offline "$code"
}

# sim_pairs CODE RANKS ARGUMENT...: without the model, two hosts that share a core are twice as slow
# as two that do not. A delay for all makes them equal again. A busy machine stalls calls for
# 60 ms and more, so a planted slowdown must be well above that.
sim_pairs() {
    sim "$1" "$2" pairs --sim-fault slow:ms=2 "${@:3}"
}

# await SECONDS COMMAND...: until the command succeeds.
await() {
    local tries=$(($1 * 20))
    shift
    until "$@" 2>/dev/null; do
        ((tries-- > 0)) || fail "gave up waiting for: $*"
        sleep 0.05
    done
}

is_gone() {
    [[ ! -e /proc/$1 ]] || grep -q '^State:.Z' "/proc/$1/status"
}

# write_table HOST[,HOST...] RANKS BANDWIDTH...: nccl-tests' text, with a row for each algorithm bandwidth from 1 MiB up.
# It lists one rank of each host. A bandwidth A/B differs in place, and one that ends in ! has wrong data.
write_table() {
    awk -v hosts="$1" -v ranks="$2" -v rates="${*:3}" '
        function cells(size, rate) { return sprintf("%.2f %.2f %.2f %d", size / rate / 1000, rate, rate * 2 * (ranks - 1) / ranks, rate ~ /!/) }
        BEGIN {
            print "# Collective test starting: all_reduce_perf\n# Using devices"
            for (i = 1; i <= split(hosts, host, ","); i++)
                print "#  Rank ", i - 1, "Group  0 Pid   100 on", host[i], "device  0 [0000:18:00] NVIDIA H100"
            print "#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong"
            for (i = 1; i <= split(rates, rate); i++) {
                size = 2 ^ (19 + i)
                last = split(rate[i], both, "/")
                print " ", size, size / 4, "float sum -1", cells(size, both[1]), cells(size, both[last])
            }
            print "# Out of bounds values : 0 OK"
        }'
}
