#!/usr/bin/env bash
# Failed calls, signals, full disks and secrets. Each run ends in time with a true verdict, keeps
# its finished rows, and leaves no process or shared memory behind.
#
# The tests take a sample, which NH_SURVIVAL_SEED chooses. With NH_SURVIVAL=all they take everything.
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
unset NCCL_NET NCCL_NET_PLUGIN NCCL_ALGO NCCL_PROTO
seed=${NH_SURVIVAL_SEED:-1}
everything=false
[[ ${NH_SURVIVAL:-} != all ]] || everything=true
side_by_side=${NH_SURVIVAL_JOBS:-4}
limit_s=150
watched=(env "LD_PRELOAD=$build/tests/libonlooker.so" "$harness" run --sim --quick --out out)

# privately FUNCTION [needed]: runs it with mounts of its own, and so its own /dev/shm.
privately() {
    local flags
    for flags in -m -rm; do
        if unshare $flags mount -t tmpfs tmpfs /dev/shm 2>/dev/null; then
            unshare $flags bash "$root/tests/e2e/survival_test.sh" with_own_shared_memory "$1"
            return
        fi
    done
    [[ -z ${2:-} ]] || skip "this user cannot mount a tmpfs in a mount namespace"
    echo "NOT CHECKED: files left in /dev/shm, since this user cannot have a mount namespace"
    "$1"
}

with_own_shared_memory() {
    mount -t tmpfs tmpfs /dev/shm
    "$1"
    [[ -z $(ls -A /dev/shm) ]] || fail "left in /dev/shm: $(ls -A /dev/shm)"
}

# The same order for the same seed, with any awk.
shuffle() {
    awk -v x="$seed" '{ for (i = 0; i < 3; i++) x = (x * 16807 + 1) % 2147483647; print x, $0 }' | sort -n | cut -d' ' -f2-
}

# sample N: a seeded choice of N lines for each value of the first word.
sample() {
    shuffle | awk -v most="$1" -v all=$everything 'all == "true" || seen[$1]++ < most'
}

# each FUNCTION FILE: calls it with the words of each line, in a folder of its own.
each() {
    local number=0 words
    rm -f failures log
    while read -ra words; do
        ((number++ < side_by_side)) || wait -n || true
        (
            folder=$scratch/$1.$number
            mkdir "$folder" && cd "$folder"
            export TMPDIR=$folder
            trap '[[ $? == 0 ]] || printf "\n== %s\n%s\n" "${words[*]}" "$(<errors)" >>../failures' EXIT
            "$1" "${words[@]}" </dev/null 2>errors
            rm -rf out again
        ) &
    done <"$2"
    wait
    [[ ! -e failures ]] || fail "$(<failures)"
    ((number > 0)) || fail "$1 had nothing to try"
    echo "$1: $number runs"
}

# launch RANKS ARGUMENT...
launch() {
    timeout -k 10 $limit_s "$mpiexec" -n "$1" "${watched[@]}" "${@:2}" >log 2>&1 &
    launcher=$!
    started_s=$SECONDS
}

# Waits for the job, and sets `code`.
conclude() {
    local word pid
    code=0
    wait "$launcher" || code=$?
    ((SECONDS - started_s < limit_s)) || fail "no end within $limit_s s"
    while read -r word pid; do
        [[ $word != pid ]] || await 30 is_gone "$pid"
    done < <(cat events.*)
}

# Waits until the event that a hold file names has come.
arrive() {
    await 100 test -e held
    rm held
}

# expect_blame_within RANKS FILE...: no case has gone wrong, unless it names only these.
expect_blame_within() {
    jq -es --argjson allowed "$1" 'all(.[].cases[]; .status == "pass" or .status == "skip" or
        (.status == "not-run" and .culprit_ranks - $allowed == []) or
        (.status == "crash" and .culprit_ranks != [] and .culprit_ranks - $allowed == []))' "${@:2}" >/dev/null ||
        fail "wrong blame: $(jq -c '.cases[] | select(.status != "pass")' "${@:2}")"
}

# Reduces ./out into ./again, and sets `reduced`. Every case that was announced as passed still is.
reduce_what_is_left() {
    reduced=0
    "$harness" reduce out --out again >reduce.log 2>&1 || reduced=$?
    [[ $reduced != 2 && -e again/report.html ]] || fail "reduce exits $reduced: $(tail -n 5 reduce.log)"
    local word name
    while read -r word name _; do
        [[ $word != PASS || $name == "${1:-}" ]] || grep -q "^PASS  *$name " reduce.log || fail "the rows of $name are lost"
    done <log
}

#
# Failed calls
#

# A rank count and the arguments, for each case and for the options that bring calls of their own.
list_jobs() {
    local name
    "$harness" list all | while read -r name _; do
        case $name in
        collectives/large-count) ;; # gigabytes, through the calls of the other collectives
        offload/*) echo "4 $name --sim-fabric nvls,sharp --sim-hosts 2" ;;
        pairs/*) echo "3 $name --sim-hosts 3 --timeout 60" ;;
        sweep/*) echo "2 $name -b 4K -e 4K -n 2" ;;
        */*) echo "2 $name" ;;
        esac
    done
    local small='2 sweep/all-reduce -b 4K -e 4K -n 2'
    echo "$small -G 1 -R 1"
    echo "$small -R 2 -I 1 -o mulsum -m 2"
    echo "$small -z 1 --sim-hosts 2"
    echo "2 sweep/all-to-all -b 4K -e 4K -n 2 --sim-nccl 2.22"
    echo "2 offload/forced"
    echo "2 group/empty-group --launches 2"
    echo "2 group/empty-group --launches 1 --variant old:NH_SIM_NCCL=22203 --variant new:NCCL_ALGO=Tree"
}

# Leaves a line "FUNCTION NTH RANK JOB... | ADDRESS..." for each place that the job makes a call from.
find_sites() {
    ONLOOKER_SITES=1 launch "$@"
    conclude
    [[ $code == 0 ]] || fail "a healthy run exits $code"
    awk -v job="$*" 'NF > 2 { $2 = $2 " " substr(FILENAME, 8) " " job " |"; print }' events.* >sites
}

# is_tolerated FUNCTION:NTH:CASE: the errors that a run may outlive.
is_tolerated() {
    case $1 in
    # Tracing is optional, and the case skips.
    cupti*:decomposition/kernels) ;;
    # The journal asks these for its own records, and does without an answer.
    ncclCommCount:* | ncclCommUserRank:* | ncclCommCuDevice:*) grep -q '^struck.*journal' events.* ;;
    # These cases provoke NCCL, and an error from the call or its stream is one of the right answers.
    ncclAllReduce:*/unguarded-* | ncclBroadcast:*/unguarded-*) ;;
    ncclCommGetAsyncError:*/unguarded-* | cudaStreamQuery:*/unguarded-*) ;;
    # Their worker cleans up after the verdict, on its way out.
    cudaSetDevice:3:*/unguarded-* | ncclCommAbort:*/unguarded-*) ;;
    cudaFree:*/unguarded-* | cudaEventDestroy:*/unguarded-* | cudaStreamDestroy:*/unguarded-*) ;;
    *) return 1 ;;
    esac
}

# fail_call FUNCTION NTH RANK --isolate|- RANKS CASE OPTION...
fail_call() {
    local function=$1 rank=$3 name=$6 isolate=${4%-}
    launch "${@:5}" --sim-fault "error:call=$function,nth=$2,rank=$rank" ${isolate:+"$isolate"}
    conclude
    if ! grep -q '^struck' "events.$rank"; then
        # How often a wait polls differs from run to run.
        [[ $code == 0 && $function =~ Query|AsyncError ]] || fail "the fault did not strike, and the exit is $code"
        return
    fi
    echo "$function" >struck
    expect_same_offline "$code"
    if [[ $code == 0 || $code == 77 ]]; then
        is_tolerated "$function:$2:$name" || fail "the error went unnoticed"
    elif [[ $code == 3 ]]; then
        grep -q "rank $rank .*$function gave" log || fail "the refusal does not name the rank and the call"
    else
        [[ $code == 1 ]] || fail "exit $code"
        expect_json "[.cases[] | select(.status != \"pass\" and .status != \"skip\")] |
            length > 0 and all(.status == \"fail\" and .culprit_ranks == [$rank])"
        expect_json '.problems == []'
    fi
}

# A call is failed wherever its stack holds a return address that no earlier one did. So an error
# comes back through every line that leads to a CUDA or NCCL call.
fail_calls() {
    list_jobs >jobs.txt
    each find_sites jobs.txt
    cat find_sites.*/sites | shuffle | awk '{
        for (i = NF; $i != "|"; i--) { fresh += !seen[$i]++ }
        sub(/ \|.*/, ""); $3 = $3 (NR % 2 ? " --isolate" : " -")
        if (fresh) print
        fresh = 0
    }' | sample 3 >calls.txt
    each fail_call calls.txt
    (($(sort -u fail_call.*/struck | wc -l) >= 45)) || fail "few functions were failed: $(sort -u fail_call.*/struck | xargs)"
}

test_each_call_fails_in_turn() {
    privately fail_calls
}

#
# Signals
#

short_job=(group/group-end-without-start group/nested-depth-two group/empty-group)

# Prints "PHASE NAME NTH" for the events of rank 0 in a healthy run.
list_moments() {
    ONLOOKER_SITES=1 launch "$@"
    conclude
    [[ $code == 0 ]] || fail "a healthy run exits $code"
    awk 'BEGIN { phase = "start-up" }
        $1 == "rank0_cases.csv" && $2 == 2 { phase = "between-cases" }
        $1 == "manifest.txt" && $2 == 2 { phase = "reports" }
        $1 != "pid" && $1 !~ /Query|AsyncError/ && !seen[$1, $2]++ {
            print (NF > 2 && phase == "between-cases" ? "in-a-case" : phase), $1, $2
        }
        $1 == "MPI_Init_thread" { phase = "preflight" }' events.0
}

# send SIGNAL RANK
send() {
    await 60 grep -q ^pid "events.$2"
    kill "-$1" "$(awk '{ print $2; exit }' "events.$2")"
}

# send_signal SIGNAL RANK --isolate|- PHASE NAME NTH
send_signal() {
    local signal=$1 rank=$2 isolate=${3%-} phase=$4 hold=hold.0.$5.$6
    touch "$hold"
    launch 3 "${short_job[@]}" ${isolate:+"$isolate"}
    arrive
    send "$signal" "$rank"
    rm "$hold"
    conclude
    if [[ ! -e out/manifest.txt ]]; then
        [[ $code != 0 && $phase =~ start-up|preflight ]] || fail "exit $code, and no manifest"
        return
    fi
    reduce_what_is_left
    local summaries=(again/summary.json) allowed=[] verdict='.verdict != "pass" and .exit_code == 4'
    [[ ! -e out/summary.json ]] || summaries+=(out/summary.json)
    [[ $signal != KILL ]] || allowed=[$rank]
    expect_blame_within "$allowed" "${summaries[@]}"
    expect_no_text 'hung while' log
    # A run whose cases all ended before it heard of the signal has passed.
    if [[ $(cat out/raw/rank?_cases.csv | grep -c ,pass,) == 9 ]] && ! grep -q ,interrupted, out/raw/*; then
        [[ $reduced == 0 ]] || fail "every case passed, but reduce exits $reduced"
        return
    fi
    [[ $code != 0 && $phase != reports ]] || fail "exit $code, with cases unfinished"
    for file in "${summaries[@]}"; do
        expect_json "$verdict" "$file"
    done
}

send_signals() {
    local victim
    list_moments 3 "${short_job[@]}" >moments
    [[ $(cut -d' ' -f1 moments | sort -u | wc -l) == 5 ]] || fail "a phase has no moment: $(<moments)"
    for victim in 'TERM 0' 'TERM 2' 'KILL 0' 'KILL 1'; do
        seed=$((seed + 1))
        sample 2 <moments | awk -v victim="$victim" '{ print victim, (NR % 2 ? "--isolate" : "-"), $0 }'
    done >signals.txt
    each send_signal signals.txt
}

test_signals_at_random_moments() {
    privately send_signals
}

# Rank 1 is too slow to answer in the little time that a signal leaves, which is no hang.
test_a_signal_during_set_up_blames_nobody() {
    touch hold.1.rank1_cases.csv.1
    launch 3 "${short_job[@]}"
    arrive
    send TERM 0
    await 60 test -e out/report.html
    rm hold.*
    conclude
    expect_json '.exit_code == 4 and .problems == ["interrupted by SIGTERM before the first case"]'
    expect_same_offline 4
}

# Rank 1 has done its part, and dies before its last row.
test_a_rank_killed_at_the_very_end() {
    touch hold.1.rank1_cases.csv.7
    launch 3 "${short_job[@]}"
    arrive
    await 100 grep -q empty-group,pass out/raw/rank2_cases.csv
    send KILL 1
    conclude
    reduce_what_is_left
    [[ $reduced == 4 ]] || fail "reduce exits $reduced"
    expect_json '.exit_code == 4'
    expect_blame_within [1] out/summary.json again/summary.json
}

#
# File systems
#

# Its rows take more than a page, so that a full disk cuts one short.
disk_job=(group/nested-depth-two decomposition/timing offload/path --sizes 1K --cycles 60)

# Makes ./out a folder on a small file system.
mount_disk() {
    mkdir -p disk
    mount -t tmpfs -o size=2m tmpfs disk
    mkdir disk/out
    ln -s disk/out out
}

fill_disk() {
    ! cat /dev/zero >disk/filler 2>/dev/null || fail "the disk has no end"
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
    (cd own && expect_exit 3 "$mpiexec" -n 1 "${watched[@]}" "${short_job[@]}" : -n 1 env -C ../disk "${watched[@]}" "${short_job[@]}")
    cd own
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
    launch 1 "${@:2}" : -n 1 env -C host1 "${watched[@]}" "${@:2}" : -n 1 env -C host2 "${watched[@]}" "${@:2}"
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

#
# Scale
#

test_sixty_four_ranks() {
    local cases=(group/nested-depth-two ordering/guard-count decomposition/exact-sum-equivalence)
    ! $everything || cases=()
    limit_s=850
    launch 64 "${cases[@]}" --timeout 400
    conclude
    [[ $code == 0 ]] || fail "exit $code"
    expect_json '.ranks == 64 and all(.cases[]; .status == "pass")'
    expect_same_offline 0
}

#
# Secrets
#

test_a_secret_appears_in_no_output() {
    local secret=s3cr3t-hunter2
    export API_TOKEN=$secret NCCL_TOKEN=$secret NCCL_NET_PASSWORD=$secret SLURM_JWT=$secret CUDA_KEY=$secret
    export NCCL_CONF_FILE=$PWD/nccl.conf NCCL_DEBUG=INFO
    echo "NCCL_FILED_KEY=$secret" >nccl.conf
    echo "NCCL_FILED_KEY=other-$secret" >other.conf
    mkdir all && cd all
    local job=("$harness" run --sim --quick group/nested-depth-two offload/path sweep/all-reduce -b 4K -e 4K -n 2 -I 1)
    # keep NAME CODE COMMAND...: the terminal's output stays as a file.
    keep() {
        expect_exit "${@:2}"
        mv log "$1.txt"
    }
    differing() {
        keep "$1" "$2" "$mpiexec" -n 1 "${job[@]}" --out "$1" "${@:3}" : \
            -n 1 env "NCCL_TOKEN=other-$secret" "NCCL_ONLY_HERE=$secret" NCCL_CONF_FILE=../other.conf \
            "${job[@]}" --out "$1" "${@:3}"
    }
    differing refused 3
    expect_text 'NCCL_TOKEN differs' refused.txt
    expect_text 'NCCL_FILED_KEY differs' refused.txt
    differing warned 0 --allow-differences
    expect_text 'NCCL_ONLY_HERE differs' warned/report.html
    keep launches 0 "$mpiexec" -n 2 "${job[@]}" offload/capability --out launches --launches 2 -J sweep.json
    keep failed 4 "$mpiexec" -n 2 "${job[@]}" --out failed --isolate --sim-fault crash:rank=1,call=ncclGroupEnd --sim-fault corrupt:rank=0
    keep traced 0 "$harness" exec --sim --trace traced -- "$build/tests/exec_models" threads

    local command
    for command in 'reduce warned --out reduced' 'analyze warned' 'analyze warned --json' 'analyze sweep.json' \
        'audit warned/nccl-logs/*/*/*' 'audit --json warned/nccl-logs/*/*/*' 'compare launches launches' 'compare launches launches --json' \
        'diagnose failed' 'diagnose traced' 'list' 'run --help'; do
        # shellcheck disable=SC2086 # several words, and patterns
        "$harness" $command >>commands.txt 2>&1 || [[ $? != 2 ]] || fail "$command: $(tail -n 3 commands.txt)"
    done
    expect_no_text "$secret" .
}

"$@"
