#!/usr/bin/env bash
# Usage: audit-memory.sh [LINES...]
# Peak memory and CPU time of `audit` as the log of 512 processes grows, beside `grep -c` on the same
# file. Sizes and warnings never repeat, which is the worst case for what the reader keeps.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
harness=$(realpath "${NH_BUILD_DIR:-$root/build}")/bin/nccl-harness
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
(($#)) || set -- 30000 300000 3000000

write_log() {
    awk -v lines="$1" 'BEGIN {
        for (i = 0; i < lines; i++) {
            rank = i % 512
            who = sprintf("gpu%d:%d:%d [%d]", rank / 8, 900 + rank % 8, 1900 + rank % 8, rank % 8)
            if (i < 512)
                print who, "NCCL INFO Using network IB"
            else if (i < 1024)
                print who, "NCCL INFO comm 0x5a10 rank", rank, "nRanks 512 nNodes 64 localRanks 8 localRank", rank % 8, "MNNVL 0"
            else if (i % 7 < 2)
                print who, "NCCL INFO AllReduce:", i * 4, "Bytes -> Algo RING proto LL channel{Lo..Hi}={0..3}"
            else if (i % 7 < 4)
                print who, "NCCL INFO Channel 00/0 :", rank "[0] -> 7[0] [send] via NET/IB/0/GDRDMA"
            else if (i % 701 == 4)
                print who, "transport/net_ib.cc:2453 NCCL WARN NET/IB: completion with status 12, opcode", i
            else
                print who, "NCCL INFO AllReduce: opCount", i, "sendbuff 0x7f00 recvbuff 0x7f00 count 1024 datatype 7 op 0 root 0 comm 0x5a10 [nranks=512] stream 0x66"
        }
    }'
}

printf '%10s %8s %10s %10s %10s\n' lines MiB peak_KiB audit_s grep_s
for lines; do
    write_log "$lines" >"$scratch/log"
    command time -f '%M %U %S' -o "$scratch/audit" "$harness" audit "$scratch/log" --expect-net IB >"$scratch/out"
    command time -f '%U %S' -o "$scratch/grep" grep -c 'via NET/' "$scratch/log" >"$scratch/out"
    echo "$lines $(wc -c <"$scratch/log") $(<"$scratch/audit") $(<"$scratch/grep")" |
        awk '{ printf "%10d %8.1f %10d %10.2f %10.2f\n", $1, $2 / 2^20, $3, $4 + $5, $6 + $7 }'
done
