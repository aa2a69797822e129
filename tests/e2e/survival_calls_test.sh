#!/usr/bin/env bash
# Each CUDA and NCCL call fails in turn.
# shellcheck source=survival.sh
source "$(dirname "${BASH_SOURCE[0]}")/survival.sh"

# A rank count and the arguments, for each case and for the options that bring calls of their own.
list_jobs() {
    local name
    "$harness" list all | while read -r name _; do
        case $name in
        collectives/large-count) ;; # gigabytes, through the calls of the other collectives
        offload/*) echo "4 $name --sim-fabric nvls,sharp --sim-hosts 2" ;;
        pairs/*) echo "3 $name --sim-hosts 3 --sim-model nvswitch-ib --timeout 60" ;;
        check/*) echo "2 $name --sim-hosts 2 --sim-model nvswitch-ib --timeout 60" ;;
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
    elif [[ $name == check/* ]]; then
        # An error in a pair, or one that does not repeat, convicts neither host.
        expect_json ".exit_code == 1 and .problems == [] and .cases[0].culprit_ranks - [$rank] == []"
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

"$@"
