# shellcheck shell=bash
# Shared by the survival tests. Each run ends in time with a true verdict, keeps its finished rows,
# and leaves no process or shared memory behind.
#
# The tests take a sample, which NH_SURVIVAL_SEED chooses. With NH_SURVIVAL=all they take everything.
script=$(realpath "$0") # before lib.sh leaves the folder
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
unset NCCL_NET NCCL_NET_PLUGIN NCCL_ALGO NCCL_PROTO
seed=${NH_SURVIVAL_SEED:-1}
everything=false
[[ ${NH_SURVIVAL:-} != all ]] || everything=true
side_by_side=${NH_SURVIVAL_JOBS:-4}
limit_s=150
# shellcheck disable=SC2034 # the tests use it
short_job=(group/group-end-without-start group/nested-depth-two group/empty-group)
watched=(env "LD_PRELOAD=$build/tests/libonlooker.so" "$harness" run --sim --quick --out out)

# privately FUNCTION [needed]: runs it with mounts of its own, and so its own /dev/shm.
privately() {
    local flags
    for flags in -m -rm; do
        if unshare $flags mount -t tmpfs tmpfs /dev/shm 2>/dev/null; then
            unshare $flags bash "$script" with_own_shared_memory "$1"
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

# start_job MPIEXEC_ARGUMENT...
start_job() {
    timeout -k 10 $limit_s "$mpiexec" "$@" >log 2>&1 &
    launcher=$!
    started_s=$SECONDS
}

# launch RANKS ARGUMENT...
launch() {
    start_job -n "$1" "${watched[@]}" "${@:2}"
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

# reduce_what_is_left [CASE]: reduces ./out into ./again, and sets `reduced`. Every case that was
# announced as passed still is, but for that one.
# shellcheck disable=SC2120 # the argument is optional
reduce_what_is_left() {
    reduced=0
    "$harness" reduce out --out again >reduce.log 2>&1 || reduced=$?
    [[ $reduced != 2 && -e again/report.html ]] || fail "reduce exits $reduced: $(tail -n 5 reduce.log)"
    local word name
    while read -r word name _; do
        [[ $word != PASS || $name == "${1:-}" ]] || grep -q "^PASS  *$name " reduce.log || fail "the rows of $name are lost"
    done <log
}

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
