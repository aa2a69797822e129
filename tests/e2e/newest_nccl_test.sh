#!/usr/bin/env bash
# The newest NCCL that the harness knows, which scripts/test fetches. None of this needs a GPU.
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
newest=$build/nvidia/newest-nccl/nvidia/nccl
[[ -e $newest/lib/libnccl.so.2 ]] || skip "scripts/test has not fetched it"
export NCCL_RAS_ENABLE=0

test_it_behaves_as_the_simulator_does_without_a_gpu() {
    expect_exit 0 "$harness" exec --nccl "$newest" --trace journals -- "$build/tests/test_real_nccl"
    expect_text 'NCCL 232'
}

test_a_run_loads_it() {
    CUDA_VISIBLE_DEVICES='' expect_exit 3 "$harness" run --nccl "$newest" group/empty-group
    expect_text 'no usable GPU'
}

# The number of calls in the one journal of ./journals, which follows its first 24 bytes.
calls_journalled() {
    od -An -j24 -N8 -tu8 journals/*.journal | xargs
}

test_its_config_collectives_are_journalled() {
    local cuda
    mapfile -t cuda <"$build/tests/cuda_runtime.txt"
    cc -o config "$root/tests/e2e/exec/coll_config.c" -I"$newest/include" -I"${cuda[0]}" "$newest/lib/libnccl.so.2" "${cuda[1]}" \
        -Wl,-rpath,"$(dirname "${cuda[1]}")"
    expect_exit 0 "$harness" exec --nccl "$newest" --trace journals -- ./config no-gpu
    expect_text '4:0 4:0 4:0 4:0 4:0 4:0 4:0 4:0'
    [[ $(calls_journalled) == 9 ]] || fail "$(calls_journalled) calls, not eight and the teardown"
    expect_exit 0 "$harness" exec --sim --sim-nccl 2.32 -- ./config
    expect_text '0:7 0:7 0:7 0:7 0:7 0:7 0:7 0:7'
}

"$@"
