#!/usr/bin/env bash
# The four jobs. The .sbatch and .pbs scripts ask for the allocation, and then start this as
#     job.sh COMMAND slurm|pbs check|nightly|upgrade|pairs [ARGUMENT...]
set -euo pipefail
harness=$1
job=$3
# shellcheck source=launch.sh
source "$(dirname "${BASH_SOURCE[0]}")/launch.sh"

results=nccl-harness-$job
operands=()  # the words before the first option
options=()   # for every run of the job
# `run` refuses an option that it has no use for, so these go only to the runs that have one.
baselines=()
margin=()
launches=()
thoroughness=()
largest=1G

sort_option() {
    [[ $2 && $2 != --* ]] || die 2 "$1 needs a value"
    case $1 in
    --out) results=$2 ;;
    --baseline) baselines+=("$1=$2") ;;
    --margin) margin=("$1=$2") ;;
    --launches) launches=("$1=$2") ;;
    --soak) thoroughness+=("$1=$2") ;;
    esac
}

read_arguments() {
    local word
    for word; do
        [[ $word != : ]] || die 2 "a lone ':' would make the launcher start a second program"
    done
    while (($#)) && [[ $1 != -* ]]; do
        operands+=("$1")
        shift
    done
    while (($#)); do
        word=$1
        shift
        case ${word%%=*} in
        --out | --baseline | --margin | --launches | --soak)
            if [[ $word == *=* ]]; then
                sort_option "${word%%=*}" "${word#*=}"
            else
                sort_option "$word" "${1:-}"
                shift
            fi
            ;;
        --full) thoroughness+=("$word") ;;
        *) options+=("$word") ;;
        esac
        [[ $word != --quick ]] || largest=1M
    done
}

# choose_repeated [PATTERN...]: sets $repeated to the cases of each launch, and the sweeps' sizes.
choose_repeated() {
    repeated=("$@")
    (($#)) || repeated=(sweep/{all-reduce,reduce-scatter,all-gather,all-to-all} memory/nccl-footprint)
    local cases
    cases=$("$harness" list "${repeated[@]}") || exit 2
    [[ $'\n'$cases != *$'\n'sweep/* ]] || repeated+=(-b 1K -e "$largest" -f 4)
}

# Only nights that passed, and that do not look slower, are linked into the baseline.
nightly() {
    local history=$results/baseline
    choose_repeated "${operands[@]}"
    make_job_folder "$results"
    mkdir -p -- "$history" || die 2 "cannot create $history"
    local earlier=("$history"/*)
    if ((${#baselines[@]} == 0)) && [[ -e ${earlier[0]} || -L ${earlier[0]} ]]; then
        baselines=("--baseline=$history")
    elif ((${#baselines[@]} == 0)); then
        say "NO BASELINE YET in $history: this night's speed is compared with nothing"
        margin=()
    fi
    launch "$job_folder" "${repeated[@]}" --launches 6 "${launches[@]}" "${baselines[@]}" \
        "${margin[@]}" "${thoroughness[@]}" "${options[@]}"
    if ((verdict == 0)) && ! grep -qs '^ *"looks_slower": *true' "$job_folder/summary.json"; then
        ln -sT -- "../${job_folder##*/}" "$history/${job_folder##*/}" ||
            die 3 "this night passed, but cannot be linked into $history"
        say "this night joins the baseline"
    else
        say "this night stays out of the baseline"
    fi
    "$harness" trend "$results" --html "$results/trend.html" || say "trend.html was not refreshed"
}

check_libraries() {
    local library setting=',([A-Z_][A-Z0-9_]*|nccl)='
    (($# == 2)) || die 2 "the upgrade job takes OLD_NCCL NEW_NCCL [PATTERN...] [OPTION...]"
    for library; do
        [[ -e $library ]] || die 2 "there is no library or folder $library"
        [[ ! $library =~ $setting ]] ||
            die 2 "--variant would read ${BASH_REMATCH[0]} in $library as a setting; name a link to it"
    done
    [[ ! $1 -ef $2 ]] || die 2 "the old and the new library are the same: $2"
}

# Two runs, since the offload suite has variants of its own, and correctness needs one launch only.
upgrade() {
    check_libraries "${operands[@]:0:2}"
    local old=${operands[0]} new=${operands[1]} word
    for word in "${baselines[@]}" "${options[@]}"; do
        [[ ! $word =~ ^(--baseline|--nccl|--variant)(=|$) ]] ||
            die 2 "the upgrade job compares two libraries, and takes no ${BASH_REMATCH[1]}"
    done
    choose_repeated "${operands[@]:2}"
    make_job_folder "$results"
    launch "$job_folder/check" group ordering decomposition memory collectives offload \
        "${repeated[@]}" "--nccl=$new" --isolate "${thoroughness[@]}" "${options[@]}"
    local checked=$verdict
    # After a failed check the comparison is still worth having. After a hang or a refusal it is not.
    if ((checked > 1)); then
        say "the check of the new library gave exit $checked, so the comparison is left out"
        return
    fi
    launch "$job_folder/compare" "${repeated[@]}" "--nccl=$old" --variant "old:nccl=$old" \
        --variant "new:nccl=$new" "${launches[@]}" "${margin[@]}" "${options[@]}"
    say "the check of the new library gave exit $checked, and the comparison exit $verdict"
    ((checked == 0)) || verdict=$checked
}

# search PATTERN
search() {
    make_job_folder "$results"
    launch "$job_folder" "$1" "${operands[@]}" "${launches[@]}" "${baselines[@]}" "${margin[@]}" \
        "${thoroughness[@]}" "${options[@]}"
    [[ ! -s $job_folder/bad_hosts.txt ]] || say "the hosts to exclude are in $job_folder/bad_hosts.txt"
}

read_allocation "$2"
split_variable NH_ARGS
read_arguments "${words[@]}"
read_arguments "${@:4}"
[[ $results == /* ]] || results=$PWD/$results
case $job in
nightly) nightly ;;
upgrade) upgrade ;;
pairs) search pairs ;;
check) search check/cluster ;;
*) die 2 "there is no job '$job'" ;;
esac
say "the $job job ends with exit $verdict; see $job_folder"
exit "$verdict"
