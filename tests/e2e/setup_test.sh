#!/usr/bin/env bash
# Usage, GPUs, libraries and directories: all that is settled before the first case.
source "$(dirname "$0")/lib.sh"

small=group/empty-group

is_open_mpi() {
    [[ $("$mpiexec" --version 2>&1) == *open-mpi.org* ]]
}

test_help_list_and_bad_usage() {
    expect_exit 0 "$harness" --help
    expect_exit 2 "$harness" frobnicate
    expect_exit 0 "$harness" run --help
    expect_text --share-gpu
    expect_exit 0 "$harness" list 'group/nested-*'
    [[ $(wc -l <log) == 1 ]] || fail "list shows other cases too"
    expect_text 'only at the outer end'
    expect_exit 2 "$harness" list nothing
    for arguments in --bogus nothing '--sim-fault hang:rank=2'; do
        # shellcheck disable=SC2086 # one or two words
        expect_exit 2 "$mpiexec" -n 2 "$harness" run --sim --out out $arguments
        # MPICH's launcher does not end the other ranks, so they speak after their wait.
        is_open_mpi || sed -i '/^nccl-harness: rank 1: /d' log
        [[ ! -e out && $(grep -c '^nccl-harness: ' log) == 1 ]] || fail "$arguments: a directory, or not one message"
    done
}

test_no_gpu_is_exit_3_with_the_real_libraries() {
    CUDA_VISIBLE_DEVICES='' expect_exit 3 "$mpiexec" -n 2 "$harness" run --out out
    expect_text 'no usable GPU'
    expect_text 'add --sim'
    [[ ! -e out ]] || fail "the same --out could not be used again"
}

test_one_dead_gpu_is_named_in_a_report() {
    sim 3 3 $small --sim-fault error:rank=1,call=cudaGetDeviceCount,code=100
    expect_json '.verdict != "pass" and (.problems[0] | startswith("rank 1") and contains("cudaErrorNoDevice"))'
    sim 4 3 $small --sim-fault crash:rank=2,call=cudaGetDeviceCount
    expect_json '.problems[0] | startswith("rank 2") and contains("SIGSEGV")'
}

devices() {
    sed -n 's/^rank\..*device=\([0-9]*\); pci=0000:0\(.\).*/\1:\2/p' out/manifest.txt | xargs
}

test_ranks_find_their_gpus() {
    sim 0 3 $small
    [[ $(devices) == "0:1 1:2 2:3" ]] || fail "under mpirun: $(devices)"
    sim 0 4 $small --sim-hosts 2 --sim-gpus 2
    [[ $(devices) == "0:1 1:2 0:1 1:2" ]] || fail "on two hosts: $(devices)"
    rm -r out
    # shellcheck disable=SC2016 # for the ranks' shells
    expect_exit 0 "$mpiexec" -n 3 sh -c 'CUDA_VISIBLE_DEVICES=$((2 - ${OMPI_COMM_WORLD_RANK:-$PMI_RANK})) exec "$@"' sh \
        "$harness" run --sim --out out $small
    [[ $(devices) == "0:3 0:2 0:1" ]] || fail "with per-task binding: $(devices)"
}

test_sharing_a_gpu_must_be_asked_for() {
    expect_exit 3 "$mpiexec" -n 2 "$harness" run --sim --sim-gpus 1 --out out
    expect_text 'ranks 0 and 1 are both on GPU'
    sim 0 3 --sim-gpus 1 --share-gpu
    expect_json 'all(.cases[]; .status == (if .name | startswith("memory/") then "skip" else "pass" end))'
    expect_json '.timings_meaningful == false'
    expect_text 'timings are not meaningful'
}

test_a_wrong_launcher_is_refused() {
    launcher=()
    ! is_open_mpi || launcher=("$mpiexec" -n 1 env -u OMPI_COMM_WORLD_SIZE)
    SLURM_STEP_NUM_TASKS=4 expect_exit 3 "${launcher[@]}" "$harness" run --sim --out out $small
    expect_text 'launcher started 4 processes'
}

test_the_chosen_nccl_is_the_loaded_one() {
    mkdir 'other nccl'
    cp "$build/lib/nccl-harness/sim/libnccl.so.2" 'other nccl'
    sim 0 2 $small --nccl 'other nccl'
    expect_text "nccl_library=$PWD/other nccl/libnccl.so.2" out/manifest.txt
    head -c 5000 'other nccl/libnccl.so.2' >cut.so
    for path in missing.so cut.so log "$build/tests/libinterposer.so"; do
        expect_exit 3 "$mpiexec" -n 1 "$harness" run --sim --out refused $small --nccl "$path"
        expect_text "$(basename "$path")"
    done
}

test_the_simulator_is_never_silent() {
    LD_LIBRARY_PATH=$build/lib/nccl-harness/sim expect_exit 3 "$mpiexec" -n 1 "$harness" run --out out $small
    expect_text 'without --sim'
}

test_a_run_overwrites_nothing() {
    mkdir out
    echo precious >out/notes
    expect_exit 2 "$mpiexec" -n 2 "$harness" run --sim --out out $small
    [[ $(ls out) == notes ]] || fail "it wrote there anyway"
    expect_exit 2 "$mpiexec" -n 1 "$harness" run --sim --out out/notes $small
    expect_exit 0 "$mpiexec" -n 1 "$harness" run --sim $small
    expect_exit 0 "$mpiexec" -n 1 "$harness" run --sim $small
    summaries=(nccl-harness-*/summary.json)
    ((${#summaries[@]} == 2)) || fail "not two time-stamped runs"
}

test_ranks_need_no_shared_file_system() {
    mkdir elsewhere
    arguments=("$harness" run --sim --quick --out out "$small" decomposition/timing)
    expect_exit 0 "$mpiexec" -n 3 "${by_rank[@]}" 1 "${arguments[@]}" + 2 env -C elsewhere "${arguments[@]}"
    for file in rank{1,2}_{cases,group,timings}.csv; do
        cmp "out/raw/$file" "elsewhere/out/raw/$file" || fail "rank 0's copy of $file"
    done
    expect_same_offline 0
    rm -r out
    expect_exit 3 "$mpiexec" -n 3 "${by_rank[@]}" 1 "${arguments[@]}" + 2 env -C elsewhere "${arguments[@]}"
    expect_text 'File exists'
}

test_only_listed_settings_are_recorded() {
    NCCL_ALGO=Ring NCCL_API_TOKEN=hunter2 MY_SECRET=hunter2 sim 0 1 $small
    expect_text env.NCCL_ALGO=Ring out/manifest.txt
    expect_no_text hunter2 out
}

test_the_simulator_is_only_for_a_machine_with_no_nvidia_device() {
    count() { PATH=$PWD/bin:$PATH expect_exit "$1" "$root/scripts/count-gpus" "$PWD/top"; }
    smi() { printf '#!/bin/sh\n%s\n' "$1" >bin/nvidia-smi && chmod +x bin/nvidia-smi; }
    device=top/sys/bus/pci/devices/0000:01:00.0
    mkdir -p bin $device
    echo 0x8086 >$device/vendor
    echo 0x030200 >$device/class
    smi 'echo cannot reach the driver; exit 9'
    count 0
    [[ $(cat log) == 0 ]] || fail "no device"
    echo 0x10de >$device/vendor
    count 3
    expect_text 'cannot reach the driver'
    smi 'echo "GPU 0: A"; echo "GPU 1: B"'
    count 0
    [[ $(cat log) == 2 ]] || fail "two devices"
    CUDA_VISIBLE_DEVICES=1 count 0
    [[ $(cat log) == 1 ]] || fail "one visible"
}

test_the_manual_matches_the_program() {
    "$build/tests/table_reference" | diff - "$root/docs/tables.md" || fail "docs/tables.md is out of date"
    for name in $("$harness" list | sed 's|^[a-z]*/\([^ ]*\).*|\1|'); do
        grep -qF "\`$name\`" "$root"/docs/{suites,offload,pairs,check,sweep}.md || fail "$name is not in the manual"
    done
    for option in $("$harness" run --help | grep -oE '^ +(-[a-zA-Z], )?--[a-z_-]*' | grep -o -- '--.*'); do
        grep -qF "\`$option" "$root"/docs/{commands,sweep}.md || fail "$option is not in the manual"
    done
}

"$@"
