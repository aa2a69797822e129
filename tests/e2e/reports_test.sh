#!/usr/bin/env bash
# report.html in a real browser, and junit.xml in a real parser.
source "$(dirname "$0")/lib.sh"

hostile="<img src=x onerror=alert(1)>&\"'=1+1</svg>"

# inspect DIR [BROWSER OPTION...]: ./page.json has what the browser found, wide and then narrow.
inspect() {
    local directory=$1 browser
    shift
    browser=$(command -v chromium || command -v chromium-browser || command -v google-chrome) || skip "there is no chromium"
    mkdir -p page
    cp "$directory/report.html" "$root/tests/e2e/inspect_report.html" page
    HOME=$scratch timeout 300 "$browser" --headless --no-sandbox --disable-gpu --no-first-run \
        --disable-background-networking --disable-component-update --host-resolver-rules='MAP * ~NOTFOUND' \
        --user-data-dir="$scratch/profile" --allow-file-access-from-files "$@" \
        --dump-dom "file://$scratch/page/inspect_report.html" >dom 2>log || fail "the browser failed"
    sed -n 's|.*<pre id="found">\(.*\)</pre>.*|\1|p' dom >page.json
    [[ -s page.json ]] || fail "the browser could not inspect the page"
    expect_json 'all(.[]; .foreign == 0 and (.overflows | not) and all(.figures[]; .width > 250 and .marks > 0))' page.json
    [[ $(jq -c '[.[].illegible[]]' page.json) == '[]' ]] || fail "labels collide: $(jq -c '[.[].illegible]' page.json)"
    ! grep -qiE '[ ",(]-?(nan|inf)\b' "$directory/report.html" || fail "a figure is no number"
}

test_a_page_of_4_ranks() {
    sim 0 4 sweep/all-reduce decomposition/timing 'memory/*shard' -b 1K -e 64K -f 4 -n 5 -I 1
    inspect out
    expect_json '.[0] | (.verdict | startswith("PASS")) and .background == "rgb(255, 255, 255)" and
        all(.figures[]; .text | contains("SIMULATED")) and
        (.figures | map(.title | sub(" at .*"; ""))) == ["Bus bandwidth", "Latency", "Time by rank and iteration",
            "Time by rank and size", "Time of the slowest rank", "AR: time by rank and cycle", "Steady / peak MiB, largest of any rank"]' page.json
    inspect out --blink-settings=preferredColorScheme=0
    expect_json '.[0].background == "rgb(15, 19, 24)"' page.json
}

test_one_slow_rank_of_4096_can_be_seen() { # offline
    "$build/tests/made_up_run" run --ranks 4096 --sizes 11 --iterations 4 --slow-rank 2771
    expect_exit 0 "$harness" reduce run
    (($(wc -c <run/report.html) < 200000)) || fail "the page is too large"
    inspect run
    expect_json '.[0].figures | map(select(.title | test("by rank"))) | length == 3 and
        all(.[]; (.text | contains("Longest on average: rank 2771 on node346")) and .hotHeights[0] >= 3)' page.json
}

test_a_long_axis_label_fits() { # offline
    "$build/tests/made_up_run" run --ranks 2 --sizes 1 --slow-size 1K --slowdown 25000
    expect_exit 0 "$harness" reduce run
    expect_text '>0.00015</text>' run/report.html
    inspect run
}

test_a_regression_comes_first_and_is_marked() { # offline
    "$build/tests/made_up_run" run --ab --launches 40 --ranks 2 --slow-size 8M
    expect_exit 5 "$harness" reduce run
    (($(wc -c <run/report.html) < 600000)) || fail "the page is too large"
    inspect run
    expect_json '.[0] | (.verdict | contains("slower at 8 MiB in new, against old")) and (.headings[1] | startswith("Comparison of new with old")) and
        (.figures[0:3] | all(.[]; .alarms == 1)) and (.text | contains("further tables are in summary.md"))' page.json
}

# A failure and a sweep, with markup in a host name, a setting, a detail and a variant's library.
make_hostile_run() {
    sim 1 2 group/send-recv-ring sweep/reduce -b 1K -e 1K -n 2 --sim-hosts 2 --sim-fault corrupt:rank=1,call=ncclRecv
    sed -i "s|sim-host[01]|${hostile//&/\\&}|" out/manifest.txt
    sed -i 's|data received|<b>\&amp]]>\x01\xff|' out/raw/rank1_cases.csv
    printf '%s\n' "env.NCCL_ALGO=$hostile" "warning=$hostile" >>out/manifest.txt
    expect_exit 1 "$harness" reduce out
}

test_markup_stays_text() {
    make_hostile_run
    inspect out
    jq -e --arg hostile "$hostile" '.[0] | (.headings[0:3] | map(sub(" [(].*"; ""))) == ["Faults", "Hosts and bandwidth", "Failures"] and
        (.text | contains("<b>&amp]]>") and (split($hostile) | length) >= 6)' page.json >/dev/null || fail "the text was changed"
}

expect_xpath() {
    [[ $(xmllint --xpath "boolean($1)" "$2/junit.xml") == true ]] || fail "not true of $2/junit.xml: $1"
}

test_junit_has_what_ci_servers_need() {
    command -v xmllint >/dev/null || skip "there is no xmllint"
    make_hostile_run
    "$build/tests/made_up_run" ab --ab --launches 6 --slow-size 8M
    expect_exit 5 "$harness" reduce ab
    cp -r ab cut && truncate -s -9 cut/raw/rank0_cases.csv
    expect_exit 1 "$harness" reduce cut
    for run in out ab cut; do
        expect_xpath '/testsuites/testsuite[@name and @tests = count(testcase) and @failures = count(*/failure) and
            @errors = count(*/error) and @skipped = count(*/skipped) and @failures + @errors > 0]' "$run"
        expect_xpath 'not(//testcase[not(@name and @time >= 0 and starts-with(@classname, "simulated."))])' "$run"
        expect_xpath 'not(//testcase[count(*) > 1] | //testcase/*[not(@message and text())])' "$run"
    done
    expect_xpath '//failure[contains(., "<b>&amp]]>") and contains(., "repeat: mpirun")]' out
    expect_xpath '//failure[contains(., "float sum in-place 8 MiB: regressed")]' ab
}

"$@"
