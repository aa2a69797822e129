#!/usr/bin/env bash
# Many results at once: the regression check on real noise, studies, trends and metrics.
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

test_error_rates_on_real_nodes() { # offline
    local logs=$root/../shared/data/public/clusters/10-nodes-alone
    [[ -d $logs ]] || skip "no $logs"
    expect_exit 0 "$root/tests/bench/real-error-rates.sh" "$logs"
    awk '$1 ~ /alarms/ && $2 > 0.05 * $3 || $1 ~ /caught/ && $2 < $3 || $1 ~ /unchanged/ && $2 < 0.8 * $3 { bad = 1 }
        END { exit bad || NR != 6 }' log || fail "a rate is off"
}

test_a_blip_is_listed_and_a_stretch_regresses() { # offline
    write_table a,b 2 100 100 100 100 100 >old.txt
    judged() {
        write_table a,b 2 "${@:3}" >new.txt
        expect_exit "$1" "$harness" compare old.txt new.txt --json
        expect_json "$2" log
    }
    judged 0 '.verdict == "unchanged" and [.cells[] | select(.blip) | .size_bytes] == [2097152]' 100 100/80 100 100 100
    judged 0 '.verdict == "inconclusive" and (.looks_slower | not)' 100 90 100 100 100
    judged 0 '.verdict == "inconclusive" and .looks_slower' 95 95 95 95 95
    judged 5 '[.cells[] | select(.verdict == "regressed")] | length == 4' 100 100 100 90 90
    judged 5 '[.cells[] | select(.verdict == "regressed")] | length == 5' 100/85 100/85 100/85 100/85 100/85
    judged 5 '.cells[1] | .verdict == "regressed" and .new_busbw_GBs < 51' 100 50 100 100 100
    judged 5 '.cases[0].new == "fail" and (.cells | length) == 8 and any(.cells[]; .verdict == "regressed")' '100!' 100 100 50 50
    expect_exit 5 "$harness" compare old.txt new.txt --html page.html
    expect_text "sweep/all-reduce is 2.0 times slower"
    expect_no_text "2 MiB"
    expect_text '<circle class="alarm"' page.html
}

write_study() {
    for release in old =new; do
        mkdir -p "study/$release"
        { write_table a,b 2 100 100 && write_table a,b,c,d 4 80 80; } >"study/$release/small.log"
        write_table a,b,c,d,e,f,g,h 8 60 "$([[ $release == old ]] && echo 60 || echo 20)" >"study/$release/large.log"
        echo "my notes" >"study/$release/notes.txt"
    done
}

test_a_study_has_every_table_and_no_stray_file() { # offline
    write_study
    gzip study/old/large.log
    cd study
    expect_exit 0 "$harness" analyze old =new --csv ../study.csv --html ../study.html --json
    expect_json '[.groups[] | [.folder, .nodes, .busbw_GBs]] == [["=new", 2, 100], ["=new", 4, 120], ["=new", 8, 35],
        ["old", 2, 100], ["old", 4, 120], ["old", 8, 105]] and (.warnings | length) == 2' log
    [[ $(wc -l <../study.csv) == 25 ]] || fail "the CSV lacks rows"
    expect_text "'=new/large.log,'=new,all-reduce,8,8,\"a,b,c,d,e,f,g,h\",NVIDIA H100,,gpu,float,sum,,in-place,2097152,104.86,20,35,0,ok" ../study.csv
    expect_text "against nodes" ../study.html
    expect_exit 1 "$harness" analyze old =new --expect-busbw 101
    write_table a,b,c,d 4 80 '80!' >old/wrong.log
    expect_exit 1 "$harness" analyze old --json
    expect_json '[.faults[].cause] == ["wrong-data"]' log
}

test_a_study_holds_each_group_against_the_fleet() { # offline
    for group in a b c d; do
        write_table "${group}1,${group}2,${group}3" 3 "$([[ $group == c ]] && echo 60 || echo 90)" >$group.log
    done
    expect_exit 0 "$harness" analyze ./?.log --html page.html
    grep -q '67%.*c.log.*c1,c2,c3' log || fail "the slow group is not listed"
    expect_text "66.7%" page.html
}

test_compare_matches_tables_by_rank_count() { # offline
    write_study
    write_table a,b,c 3 90 90 >study/old/odd.log
    expect_exit 5 "$harness" compare study/old study/=new --json
    expect_json '([.cells[] | select(.verdict != "unchanged") | .ranks] == [8, 8]) and (.cells | length) == 12 and
        any(.warnings[]; contains("3 ranks"))' log
    expect_exit 2 "$harness" compare study/old/small.log study/=new/large.log
}

test_a_trend_finds_the_night_and_what_changed() { # offline
    for night in {10..29}; do
        local slow=()
        ((night < 22 && night != 14)) || slow=(--slow-size 1M --slowdown 30)
        "$build/tests/made_up_run" "nights/$((100 - night))" --ranks 2 --launches 3 --seed "$night" "${slow[@]}"
        sed -i "/^timestamp_utc/d; \$a timestamp_utc=2026-03-${night}T02:00:00Z" "nights/$((100 - night))/manifest.txt"
        ((night < 22)) || echo env.FI_PROVIDER=tcp >>"nights/$((100 - night))/manifest.txt"
    done
    ln -s 71 nights/latest
    expect_exit 0 "$harness" trend nights --json --html nights/trend.html
    expect_json '.order == "time" and (.runs | length) == 20 and (.changes | length) == 1 and (.changes[0] | .first_run == "78" and
        (.ratio - 1.3 | fabs) < 0.03 and [.cells[].size_bytes] == [1048576, 1048576] and
        .also_changed == [{field: "env.FI_PROVIDER", before: "(unset)", after: "tcp"}])' log
    expect_text "2026-03-" nights/trend.html
    expect_text '<circle class="alarm"' nights/trend.html

    mkdir logs
    for night in {1..12}; do
        write_table a,b 2 100 "$((night > 9 ? 125 : 100))" "$((night > 9 ? 125 : 100))" >"logs/night$night.txt"
    done
    expect_exit 0 "$harness" trend logs
    expect_text "Better from night10.txt"
    expect_text "25% faster"
    mkdir empty
    expect_exit 2 "$harness" trend empty
}

test_the_first_night_has_metrics_and_needs_no_baseline() {
    local night=("$harness" run -g 2 --sim --quick sweep/all-reduce -b 1K -e 4K -f 4 --baseline nightly --margin 1000)
    FI_PROVIDER=efa FI_CXI_AUTH_KEY=s3cret expect_exit 0 "${night[@]}" --out nightly/1 --expect-busbw 0.000001
    expect_text "NO BASELINE YET"
    expect_text env.FI_PROVIDER=efa nightly/1/manifest.txt
    expect_text env.FI_CXI_AUTH_KEY= nightly/1/manifest.txt
    expect_no_text s3cret nightly/1
    expect_json '.time and .gpu and (.hosts | length) == 1 and (.bandwidths | length == 1 and .[0].size_bytes == 4096 and .[0].busbw_GBs > 0)' nightly/1/summary.json
    expect_exit 0 promtool check metrics <nightly/1/metrics.prom
    expect_text 'nccl_harness_run_success 1' nightly/1/metrics.prom
    expect_text 'nccl_harness_expected_bus_bandwidth_bytes_per_second{test="sweep/all-reduce"} 1000' nightly/1/metrics.prom
    expect_exit 0 "${night[@]}" --out nightly/2
    expect_json '.comparisons[0].baseline.runs == ["nightly/1"]' nightly/2/summary.json
}

test_metrics_name_the_bad_host() {
    expect_exit 1 "$harness" check -g 8 --sim --sim-hosts 4 --sim-model nvswitch-ib --sim-fault slow-nic:rank=5,percent=50 --quick --out out
    expect_text 'nccl_harness_host_faults{host="sim-host2"} 1' out/metrics.prom
    expect_text 'nccl_harness_host_faults{host="sim-host1"} 0' out/metrics.prom
    expect_text 'nccl_harness_host_expected_bus_bandwidth_bytes_per_second{host="sim-host2"' out/metrics.prom
    sed -i 's/sim-host1/a"b\\c/' out/manifest.txt
    expect_exit 1 "$harness" reduce out
    expect_text 'host="a\"b\\c"' out/metrics.prom
    expect_exit 0 promtool check metrics <out/metrics.prom
}

"$@"
