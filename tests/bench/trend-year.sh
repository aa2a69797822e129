#!/usr/bin/env bash
# The time of `trend --html` on 365 nights of the nightly job's size, beside `cat` of the same files.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath "${NH_BUILD_DIR:-$root/build}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
OMPI_MCA_oob_tcp_if_include=lo NCCL_SOCKET_IFNAME=lo "$build/bin/nccl-harness" run -g 16 --sim --quick --launches 6 --out night \
    sweep/{all-reduce,reduce-scatter,all-gather,all-to-all} -b 64 -e 64K -f 2 -n 1 -w 0 >/dev/null
rm -r night/journal
mkdir nights
for night in {1..365}; do
    cp -al night "nights/$night"
done
command time -f 'cat: %e s' find nights -path '*/raw/*' -exec cat {} + >/dev/null
command time -f 'trend: %e s, CPU %U + %S s, %M KiB' "$build/bin/nccl-harness" trend nights --html page.html
