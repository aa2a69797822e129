#!/usr/bin/env bash
# The analyze command: on files made here, on simulated runs, and on real files where ../shared has them.
# shellcheck disable=SC2016 # jq's variables
source "$(dirname "$0")/lib.sh"
data=$root/../shared/data

# analyzed CODE ARGUMENT...: the JSON goes to ./a.json.
analyzed() {
    expect_exit "$1" "$harness" analyze --json "${@:2}"
    cp log a.json
    expect_json ".exit_code == $1" a.json
}

holds() {
    expect_json "$1" a.json
}

made_up() {
    "$build/tests/per_iteration_json" 12 40 "${1:-20}" >in.json
}

# Holds every figure of every row against jq's own arithmetic.
expect_figures() {
    local file=$1 key=$2
    jq -e --slurpfile ours a.json --arg key "$key" '
        def mean: add / length;
        def cv: mean as $m | (map(pow(. - $m; 2)) | add / (length - 1) | sqrt) / $m * 100;
        def near($x): (. - $x | fabs) < 1e-5;
        .config.devices as $devices
        | [.results, $ours[0].results] | transpose | all(.[];
            .[0][$key + "_per_iter"] as $it | $it.per_process_max_times_us as $each | .[0][$key] as $row | .[1]
            | ($each | map(mean)) as $means | ($each | map(cv)) as $cvs
            | .time_us == ($row.time // $row.cpu_time) and .busbw_GBs == $row.bus_bw and .wrong == $row.nwrong
            and .iterations.p99_us == $it.p99_us
            and .iterations.flagged == ($it.cv_pct > 5 or $it.max_us / $it.avg_us > 1.5)
            and (.first_iteration.cv_percent_without | near($it.times_us[1:] | cv))
            and $means[.fastest] == ($means | min) and $means[.slowest] == ($means | max)
            and $cvs[.noisiest] == ($cvs | max)
            and (.spikes | map({iteration, processes})) == [
                select($it.max_us / $it.avg_us >= 1.5) | range($it.times_us | length) as $i
                | {iteration: $i, processes: [range($each | length) | select($each[.][$i] > 1.5 * $it.avg_us)]}
                | select(.processes != [])]
            and all(.nodes[]; .host as $host
                | .avg_us | near([range($means | length) | select($devices[.].hostname == $host) | $means[.]] | mean)))
    ' "$file" >/dev/null || fail "the figures of $file differ, $key"
}

test_figures_and_findings() { # offline
    made_up
    analyzed 0 in.json --in-place
    expect_figures in.json in_place
    analyzed 0 in.json
    expect_figures in.json out_of_place
    holds '.complete and .consistent and all(.results[]; .late == [] and .slow == if .size >= 1048576 then [5] else [] end)'
    expect_no_text made-up-secret
    expect_exit 0 "$harness" analyze in.json --all
    expect_text "Process 5 (node0) is slow at 1 MiB, 2 MiB, 4 MiB"
    expect_text "Process 2 (node0) spikes alone"
    expect_text "straggler: process 2"
    expect_text "Consistency: PASS"
    expect_no_text made-up-secret
}

test_flags() { # offline
    made_up 30
    expect_exit 0 "$harness" analyze in.json
    expect_text "float sum cycle 1"
    expect_no_text Stragglers
    local flag heading
    for flag in straggler:Stragglers spikes:Spikes "iter0:First iteration" nodes:Nodes; do
        heading=${flag#*:}
        expect_exit 0 "$harness" analyze in.json "--${flag%:*}"
        expect_text "$heading (us)"
        expect_no_text Results
    done
    expect_exit 0 "$harness" analyze in.json --spikes --threshold 4
    expect_text "No iteration above 4 times the mean"
    analyzed 0 in.json --sizes 16,1K
    holds '[.results[] | [.size, .cycle]] == [[16, 0], [1024, 0], [16, 1]]'
    jq 'del(.config.devices)' in.json >bare.json
    analyzed 0 bare.json --procs-per-node 5
    holds '[.results[0].nodes[].host] == ["node 0", "node 1", "node 2"]'
    expect_exit 2 "$harness" analyze in.json --sizes 8,x
    expect_text "'x' is no size"
    expect_exit 2 "$harness" analyze absent.json
}

test_a_late_process_is_not_called_slow() { # offline
    made_up 3
    jq '.results[1].out_of_place_per_iter |= (.per_process_max_times_us |= [to_entries[]
            | .value[7] += (if .key == 9 then 0 else 300 end) | .value]
        | .times_us = (.per_process_max_times_us | transpose | map(max)))' in.json >late.json
    analyzed 0 late.json
    holds '[.results[].late] == [[], [9], []] and all(.results[]; .slow == [])'
    holds '.results[1] | .fastest == 9 and .lateness == "inferred" and (.late_by_us[0] | round) == 300'
    expect_text "Process 9 (node1) arrives late at 16 B"
}

test_bad_runs_fail_after_the_report() { # offline
    made_up 3
    jq '.results[1].in_place.nwrong = 3' in.json >bad.json
    analyzed 1 bad.json --sizes 8
    expect_text "Wrong data in place at 16 B"
    local change
    for change in '.times_us[3] += 0.002' '.per_process_max_times_us[4] |= .[1:]' '.per_process_max_times_us[4][0] = "nan"'; do
        jq ".results[2].out_of_place_per_iter |= ($change)" in.json >bad.json
        analyzed 1 bad.json
        holds '.complete and (.consistent | not) and (.results | length) == 3'
    done
    head -c -200 in.json >bad.json
    analyzed 1 bad.json
    holds '(.complete | not) and (.results | length) == 2'
    expect_exit 1 "$harness" analyze bad.json
    expect_text "Cut short, with 2 complete rows"
}

test_a_file_may_be_saved_or_piped_in_any_way() { # offline
    made_up 3
    analyzed 0 in.json
    jq -S . in.json | sed 's/$/\r/' | iconv -t UTF-16 >saved.txt
    "$harness" analyze --json - <saved.txt | cmp - a.json || fail "the saved file reads differently"
    jq '.config.devices[5].hostname = "a\u001b[2Jb"' in.json >odd.json
    expect_exit 0 "$harness" analyze odd.json --all
    expect_no_text $'\033'
}

test_a_run_reads_the_same_in_all_its_forms() {
    sim 0 3 sweep/all-gather -b 1K -e 16K -f 4 -n 6 -I 1 -K 1 -N 2 --sim-hosts 2
    local rows='[.results[] | [.size, .type, .cycle, .wrong, (.time_us, .iterations.max_us)]]' form
    analyzed 0 out
    holds '.results[0] | .lateness == "measured" and [.nodes[].host] == ["sim-host0", "sim-host1"]'
    jq "$rows" a.json >expected
    for form in json txt; do
        analyzed 0 "out/sweep_all-gather.$form"
        holds '.tables[0] | .simulated and .ranks == 3 and .collective == "all-gather" and .timing == "back-to-back"'
        jq -e --slurpfile run expected "[$rows, \$run[0]] | map(flatten) | transpose | length == 36 and all(.[0] == .[1] or (.[0] - .[1] | fabs) <= 0.5)" \
            a.json >/dev/null || fail "the $form differs from the run directory"
    done
    expect_exit 0 "$harness" analyze out
    expect_text "SIMULATED"
    sed -i '$d' out/raw/rank1_iterations.csv
    analyzed 1 out
    holds '(.complete | not) and (.results | length) == 5'
}

test_a_run_with_wrong_data_or_no_timings_fails() {
    sim 1 2 sweep/reduce-scatter -b 1K -e 1K -n 2 --sim-fault corrupt:rank=1,call=ncclReduceScatter
    analyzed 1 out
    holds '.results[0].wrong > 0'
    analyzed 1 out/sweep_reduce-scatter.txt
    sim 0 2 decomposition/exact-sum-equivalence
    expect_exit 2 "$harness" analyze out
    expect_text "holds no timings"
}

test_a_slow_host_is_measured_as_late() {
    local late='all(.results[]; .late == [2] and .slow == [] and .lateness == "measured" and .late_by_us[0] > 50000)'
    sim 0 4 decomposition/timing --sizes 1K --sim-fault slow:rank=2
    analyzed 0 out
    holds "$late"
    expect_text "Rank 2"
    sim 0 4 sweep/all-reduce -b 1K -e 1K -n 4 -I 1 --launches 2 --sim-hosts 2 --sim-fault slow:rank=2
    analyzed 0 out
    holds "$late and [.tables[].launch] == [\"base.1\", \"base.2\"]"
}

test_a_healthy_run_names_nobody() {
    sim 0 4 decomposition/timing sweep/all-reduce sweep/broadcast --cycles 10 -b 1K -e 64K -f 8 -I 1
    analyzed 0 out
    holds '(.results | length) == 12 and all(.results[]; .late == [] and (.slow // []) == [])'
}

test_a_stored_run_without_entry_times() { # offline
    analyzed 1 "$root/tests/e2e/format-1"
    holds '[.tables[].case] == ["decomposition/timing", "sweep/reduce"] and all(.results[]; .lateness != "measured")'
    expect_text "group/send-recv-ring did not pass"
}

test_public_files() { # offline
    [[ -d $data/public/nccl-tests ]] || skip "../shared/data/public is absent"
    local file facts code count=0
    while IFS=$'\t' read -r file facts; do
        code=0
        [[ $file != *wrong* && $file != *failed* ]] || code=1
        analyzed "$code" "$data/public/$file"
        jq -e --arg facts "$facts" '
            {rows: (.results | length), tables: (.tables | length), rows_per_table: ([.tables[].rows] | join(",")),
             last_size: .results[-1].size, last_oop_time_us: .results[-1].time_us, last_oop_busbw: .results[-1].busbw_GBs,
             rows_with_wrong: ([.results[] | select(.wrong > 0)] | length), ranks: .tables[0].ranks,
             nccl_version: (.tables[0].nccl_version // "0" | reduce (split(".")[] | tonumber) as $n (0; . * 100 + $n))} as $ours
            | all($facts | split("; ")[] | split("="); $ours[.[0]] == (if .[0] == "rows_per_table" then .[1] else .[1] | tonumber end))
        ' a.json >/dev/null || fail "$file is not: $facts"
        count=$((count + 1))
    done < <(awk -F'\t' '/^nccl-tests/ { print $1 "\t" $NF }' "$data/public/index.tsv")
    [[ $count == "$(find "$data/public/nccl-tests" -type f | wc -l)" ]] || fail "only $count files were checked"
    for file in 2.18-aws-ofi-efa-srun 2.27-ib-tuning-lines 2.29-nvls-h100-tuning; do
        analyzed 0 "$data/public/nccl-logs/$file.log"
        holds "all(.results[]; .wrong == 0) and (.results | length) == $(grep -cE ' float +(sum|none) ' "$data/public/nccl-logs/$file.log")"
    done
}

test_per_iteration_files() { # offline
    [[ -d $data/per-iteration ]] || skip "../shared/data/per-iteration is absent"
    local folder=$data/per-iteration name code rows='[.results[] | [.size, .redop, .cycle, .wrong]]'
    for name in 8proc-2node cputime-nocheck-timestamps cycles-and-ops 1proc no-per-iteration; do
        code=0
        [[ $name != cycles* ]] || code=1 # NCCL failed in that run's last operator
        analyzed "$code" "$folder/$name.json"
        holds 'all(.results[]; (.late // []) == [])'
        [[ $name == 1proc || $name == no-* ]] || expect_figures "$folder/$name.json" out_of_place
        jq -c "$rows" a.json >expected
        analyzed "$code" "$folder/$name.txt"
        holds "$rows == $(cat expected)"
    done
    analyzed 0 "$folder/8proc-2node.json"
    holds 'all(.results[]; .slow == if .size >= 1048576 then [5] else [] end)'
    analyzed 0 "$folder/rank2-arrives-late.json"
    holds '.results[0] | .late == [2] and .fastest == 2 and .slowest == 3 and .noisiest == 0 and .time_us == null'
    analyzed 1 "$folder/killed-mid-run.json"
    holds '(.complete | not) and (.results | length) == 9'
    analyzed 0 "$data/recorded/decomposition"
    holds '(.results | length) == 10 and all(.results[]; .late == [] and .slow == [])'
}

"$@"
