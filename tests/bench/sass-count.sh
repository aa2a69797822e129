#!/usr/bin/env bash
# Counts the sm_90 instructions for 16 bytes of a 2-byte sum: those of each innermost loop that moves
# one vector. The last two lines have all such loops of the real kernels. Needs nvcc; fetches nvdisasm.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath "${NH_BUILD_DIR:-$root/build}")
nvcc=$(sed -n 's/^CMAKE_CUDA_COMPILER:[A-Z]*=//p' "$build/CMakeCache.txt")
"$root/scripts/fetch-wheels" "$build/nvidia/nvdisasm" nvidia-cuda-nvdisasm==13.2.86
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for source in tests/bench/two_byte_sum.cu kernels/kernels.cu; do
    "$nvcc" -O2 -arch=sm_90 -cubin -I"$root" "$root/$source" -o "$scratch/code.cubin"
    "$build/nvidia/nvdisasm/nvidia/cu13/bin/nvdisasm" -c "$scratch/code.cubin" | awk '
        /^\.text\./ { name = substr($1, 7); printf "%s%-26s", count ? "\n" : "", name }
        /^\.L_x_[0-9]+:/ { label = substr($1, 1, length($1) - 1); start[label] = count; moved[label] = vectors }
        /^ +\/\*[0-9a-f]+\*\// { count++; vectors += /(LDG|STG)\.E\.128/ }
        /BRA/ && match($0, /\.L_x_[0-9]+/) && (label = substr($0, RSTART, RLENGTH)) in start {
            if (vectors - moved[label] == 1 && start[label] >= last_loop) printf " %d", count - start[label]
            last_loop = count
        }
        END { print "" }'
done
