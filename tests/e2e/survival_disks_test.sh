#!/usr/bin/env bash
# Full, read-only and separate file systems.
# shellcheck source=survival.sh
source "$(dirname "${BASH_SOURCE[0]}")/survival.sh"

# Its rows take more than a page, so that a full disk cuts one short.
disk_job=(group/nested-depth-two decomposition/timing offload/path --sizes 1K --cycles 60)

# Makes ./out a folder on a small file system.
mount_disk() {
    mkdir -p disk
    mount -t tmpfs -o size=2m tmpfs disk
    mkdir disk/out
    ln -s disk/out out
}

# Bounded, so that it can never fill a disk other than the small one.
fill_disk() {
    ! head -c 4M /dev/zero >disk/filler 2>/dev/null || fail "the disk has no end"
}

# fill_at PHASE NAME NTH
fill_at() {
    local hold=hold.0.$2.$3
    mount_disk
    touch "$hold"
    launch 2 "${disk_job[@]}"
    arrive
    fill_disk
    rm "$hold"
    conclude
    [[ $code == 1 || $code == 3 ]] || fail "exit $code"
    expect_text 'No space left on device'
    expect_no_text 'PASS: '
    if [[ -e out/manifest.txt ]]; then
        # Rank 0 heard of the rows of the last case, whether or not they could be written.
        reduce_what_is_left "$(awk '$1 == "PASS" { last = $2 } END { print last }' log)"
        expect_json 'all(.cases[]; .status == "pass" or .status == "not-run")' again/summary.json
        [[ $1 != reports || $reduced == 0 ]] || fail "only the reports failed, but reduce exits $reduced"
        [[ ! -e out/summary.json ]] || expect_json '.verdict == "incomplete"'
    else
        [[ -z $(ls -A out/) ]] || fail "a run that never started left files"
    fi
    umount disk
}

fill_disks() {
    list_moments 2 "${disk_job[@]}" | grep -v 'start-up\|MPI_Finalize' >moments
    {
        # The manifest, the journal, NCCL's log, a first row, a later row and the last report.
        grep -E ' (manifest.txt 1|rank0.journal 1|ncclCommInitRank 1|rank0_group.csv 1|rank0_timings.csv 9|report.html 1)$' moments
        sample 3 <moments
    } | sort -u >fills.txt
    each fill_at fills.txt
}

test_a_full_disk() {
    privately fill_disks needed
}

# A row that was cut short must not spoil the rows that come once there is room again.
free_disk_again() {
    mount_disk
    touch hold.1.rank1_timings.csv.9 hold.1.rank1_timings.csv.110
    launch 2 "${disk_job[@]}"
    arrive
    fill_disk
    rm hold.*.9
    arrive
    rm disk/filler hold.*
    conclude
    [[ $code == 1 ]] || fail "exit $code"
    expect_json '.verdict == "incomplete" and any(.problems[]; test("rank 1: .*No space left"))'
    reduce_what_is_left decomposition/timing
    [[ $reduced == 1 ]] || fail "reduce exits $reduced"
    expect_text 'missing timings row' reduce.log
    expect_text ,decomposed,59, out/raw/rank1_timings.csv
    umount disk
}

test_a_disk_that_is_full_for_a_while() {
    privately free_disk_again needed
}

write_to_read_only() {
    mount_disk
    mount -o remount,ro disk
    launch 2 "${short_job[@]}"
    conclude
    [[ $code == 2 ]] || fail "exit $code"
    expect_text 'cannot write in out: Read-only file system'

    # On rank 1's host alone.
    mkdir own
    cd own
    local job=("${watched[@]}" "${short_job[@]}")
    expect_exit 3 "$mpiexec" -n 2 "${by_rank[@]}" 1 "${job[@]}" + 1 env -C ../disk "${job[@]}"
    expect_json '.verdict == "incomplete" and (.problems | length == 1 and (.[0] | test("^rank 1: .*Read-only")))'
    expect_same_offline 3
    cd ..
    umount disk
}

test_read_only_output() {
    privately write_to_read_only needed
}

# apart CODE ARGUMENT...: ranks 1 and 2 each have a folder of their own, as on hosts with no shared disk.
apart() {
    rm -rf out host1 host2 events.*
    mkdir host1 host2
    local job=("${watched[@]}" "${@:2}")
    start_job -n 3 "${by_rank[@]}" 1 "${job[@]}" + 1 env -C host1 "${job[@]}" + 1 env -C host2 "${job[@]}"
    conclude
    [[ $code == "$1" ]] || fail "exit $code, expected $1"
    expect_same_offline "$1"
    for file in host?/out/raw/*; do
        cmp "$file" "out/raw/${file##*/}" || fail "rank 0's copy of $file differs"
    done
}

test_ranks_with_separate_file_systems() {
    apart 0 "${short_job[@]}" offload/path sweep/all-reduce -b 4K -e 4K -n 2 --sim-hosts 3 --expect-net Socket
    [[ -s host2/out/nccl-logs/offload/path/rank2.log && ! -e out/journal/rank2.journal ]] || fail "the ranks were not apart"
    apart 1 "${short_job[@]}" --sim-fault corrupt:rank=2
    expect_case group/nested-depth-two fail '[2]'
    apart 4 "${short_job[@]}" --sim-fault crash:rank=1
    expect_case group/nested-depth-two crash '[1]'
    apart 4 group/nested-depth-two --timeout 5 --sim-fault hang:rank=2,call=init
    expect_case group/nested-depth-two timeout '[2]'
}

"$@"
