#!/usr/bin/env bash
# SIGTERM and SIGKILL, to rank 0 and to another rank.
# shellcheck source=survival.sh
source "$(dirname "${BASH_SOURCE[0]}")/survival.sh"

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

"$@"
