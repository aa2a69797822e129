#!/usr/bin/env bash
# exec --sim and --nccl, on programs that know nothing of the harness.
source "$(dirname "$0")/lib.sh"

programs=$build/tests
simulator=$build/lib/nccl-harness/sim

# expect_healthy RANKS COMMAND...: it traces into ./journals.
expect_healthy() {
    local ranks=$1
    shift
    rm -rf journals
    expect_exit 0 "$@"
    [[ $(grep -c "of $ranks is right" log) == "$ranks" ]] || fail "not every rank was right"
    [[ $(grep -c SIMULATED log) == 1 ]] || fail "it must say once that it is simulated"
    expect_exit 0 "$harness" diagnose journals --json
    expect_json '.verdict == "finished" and .backend == "sim" and .communicators >= 3 and all(.notes[]; contains("ncclCommInitAll"))' log
}

test_one_thread_drives_many_gpus() {
    for release in 2.22 2.28 2.30; do
        for model in init-all group nonblocking; do
            expect_healthy 5 "$harness" exec --sim --sim-gpus 5 --sim-nccl $release --trace journals -- "$programs/exec_models" $model
        done
    done
}

test_a_thread_for_each_gpu() {
    expect_healthy 4 "$harness" exec --sim --trace journals -- "$programs/exec_models" threads
}

test_a_process_for_each_gpu() {
    expect_healthy 4 "$mpiexec" -n 4 "$harness" exec --sim --sim-hosts 2 --trace journals -- "$programs/exec_models" processes
    expect_healthy 3 "$harness" exec --sim --trace journals -- "$mpiexec" -n 3 "$programs/exec_models" processes
}

test_a_fault_strikes_the_launchers_rank() {
    expect_exit 9 "$mpiexec" -n 3 "$harness" exec --sim --sim-fault error:rank=2,call=cudaStreamCreate,code=2 -- "$programs/exec_models" processes
    [[ $(grep -c 'cudaStreamCreate.* gave 2' log) == 1 ]] || fail "one rank must fail"
    rm -f id # the failed job left it, and a quick rank of the next would take it for its own
    expect_exit 9 "$harness" exec --sim --sim-fault corrupt:rank=1 -- "$mpiexec" -n 3 "$programs/exec_models" processes
    [[ $(grep -c 'values\[i\] gave' log) == 1 ]] || fail "one rank must fail"
}

test_an_unsupported_call_ends_the_program_by_name() {
    expect_exit 3 "$harness" exec --sim -- "$programs/exec_models" unsupported-cuda
    expect_text "simulator: cudaIpcCloseMemHandle is not supported"
    # Not even a program that loads the real library by its path reaches it.
    local real
    real=$(cat "$programs/real_nccl.txt")
    expect_exit 0 "$harness" exec --sim -- "$programs/exec_late_loader" handle "$real"
    for call in ncclCommShrink ncclCommGrow; do
        expect_exit 3 "$harness" exec --sim -- "$programs/exec_late_loader" handle "$real" $call
        expect_text "simulator: $call is not supported"
    done
    expect_exit 7 "$harness" exec --sim -- "$programs/exec_late_loader" handle libcuda.so.1
    expect_text "does not support the CUDA driver's API"
}

test_a_programs_own_kernel_is_an_error_unless_skipped() {
    expect_exit 3 "$harness" exec --sim -- "$programs/exec_own_kernel"
    expect_text "cannot run the kernel set_one; --skip-kernels"
    expect_no_text launched
    expect_exit 0 "$harness" exec --sim --skip-kernels -- "$programs/exec_own_kernel"
    expect_text launched
    [[ $(grep -c "skipping the kernel set_one" log) == 1 ]] || fail "it must name the kernel once"
}

test_a_static_nccl_is_refused() {
    expect_exit 3 "$harness" exec --trace journals -- "$programs/exec_static_nccl"
    expect_text "has a static NCCL"
}

test_a_static_cuda_runtime_is_refused() {
    [[ -x $programs/exec_static_runtime ]] || skip "this toolkit has no libcudart_static.a"
    strip -o stripped "$programs/exec_static_runtime"
    expect_exit 3 "$harness" exec --sim --skip-kernels -- sh -c ./stripped
    expect_text "stripped has a static CUDA runtime"
}

test_the_chosen_nccl_is_the_one_loaded() {
    expect_exit 0 "$harness" exec --nccl "$simulator" -- "$programs/exec_late_loader" handle "$(cat "$programs/real_nccl.txt")"
    expect_exit 3 "$harness" exec --nccl "$programs/libinterposer.so" -- "$programs/exec_models" threads
    expect_text "asked for"
    expect_exit 3 "$harness" exec --nccl nowhere -- true
    expect_text "--nccl nowhere"
    expect_exit 3 env LD_PRELOAD="$programs/libnull_nccl.so" "$harness" exec --sim -- "$programs/exec_models" threads
    expect_text "comes from $programs/libnull_nccl.so"
}

test_the_program_keeps_its_arguments_and_its_exit_code() {
    # shellcheck disable=SC2016
    expect_exit 42 "$harness" exec --trace journals -- sh -c 'printf "<%s>" "$@"; exit 42' sh --help 'a b' -- ''
    expect_text "<--help><a b><--><>"
    [[ -z $(ls journals) ]] || fail "a process that calls no NCCL must leave no journal"
    expect_exit 0 "$harness" exec --sim --trace journals -- sh -c "cd / && $programs/exec_models threads && exec $programs/exec_models group"
    [[ $(find journals -name '*.journal' | wc -l) == 2 ]] || fail "each child must leave a journal"
}

test_bad_usage_is_refused_by_name() {
    refused() {
        local text=$1
        shift
        expect_exit 2 "$harness" exec "$@"
        expect_text "$text"
    }
    refused "needs -- and then a program" --sim true
    refused "needs --trace, --sim or --nccl" -- true
    refused "'stray' is no option" --sim stray -- true
    refused "unknown option '--quick'" --sim --quick -- true
    refused "--skip-kernels needs --sim" --trace t --skip-kernels -- true
    refused "--sim-gpus needs --sim" --trace t --sim-gpus 2 -- true
    refused "excludes --nccl" --sim --nccl "$simulator" -- true
    refused "put exec after mpirun" --sim --sim-hosts 2 -- true
    refused "not on the PATH" --sim -- no-such-program
    touch file
    refused "cannot run ./file: Permission denied" --sim -- ./file
    refused "file" --trace file/journals -- true
}

test_the_manual_lists_the_supported_calls() {
    nm -D --defined-only "$simulator"/libnccl.so.2 "$simulator"/libcudart.so.* |
        sed -nE 's/.* T ((cuda|nccl)[A-Z][A-Za-z0-9]*).*/\1/p' | sort -u >exported
    # shellcheck disable=SC2016
    sed -n '/^### Supported calls/,/^#/p' "$root/docs/exec.md" | grep '^|' | grep -oE '`(cuda|nccl)[A-Za-z0-9]+`' | tr -d '`' | sort -u >listed
    [[ -s exported ]] || fail "the simulator exports nothing"
    diff listed exported || fail "docs/exec.md (<) and the simulator (>) differ"
}

"$@"
