#!/usr/bin/env bash
# Offline reduction: of recorded GPU runs, where ../shared has them, and of our own.
source "$(dirname "$0")/lib.sh"

recorded=$root/../shared/data/recorded

copy_recorded() {
    [[ -d $recorded/$1 ]] || skip "there is no $recorded/$1"
    rm -rf run out
    cp -r "$recorded/$1" run
    chmod -R u+w run
}

# Cell for cell, numbers to 1e-9.
expect_same_table() {
    paste -d '\n' "$1" "$2" | tr -d '\r' | awk -F, '
        NR % 2 { count = split($0, published, ","); next }
        NF != count { exit 1 }
        { for (i = 1; i <= NF; i++) if ($i != published[i] && (published[i] !~ /^[0-9.]+$/ || ($i - published[i]) ^ 2 > 1e-18)) exit 1 }
    ' || fail "$2 differs from $1"
}

test_recorded_group() { # offline
    copy_recorded group
    expect_exit 0 "$harness" reduce "$recorded/group" --out out
    expect_same_table run/completion_cycles.csv out/completion_cycles.csv
    for figure in '| 14.945 | 26.219 | 26.88% |' '| 3548.625 | 3561.929 | 0.25% |' 0/40 '237.44 times'; do
        expect_text "$figure" out/summary.md
    done
    expect_text label,worker_case,guard, out/failure_summary.csv
    expect_json '.verdict == "pass" and .backend == "unknown" and .ranks == 4 and (.cases | length) == 15'
    expect_exit 0 "$harness" reduce --run-dir run
    cmp run/failure_summary.csv "$recorded/group/failure_summary.csv" || fail "an input was rewritten"
}

test_recorded_decomposition() { # offline
    copy_recorded decomposition
    expect_exit 0 "$harness" reduce "$recorded/decomposition" --out out
    for table in timing_summary memory_summary kernel_summary; do
        expect_same_table run/$table.csv "out/$table.csv"
    done
    expect_text '| 1.131x |' out/summary.md
    expect_text '| 1.105x |' out/summary.md
    [[ $(grep -c unstable out/summary.md) == 3 ]] || fail "not three unstable ratios"
}

# damage RUN CODE MESSAGE COMMAND: the command runs in a fresh copy.
damage() {
    if [[ $1 == own ]]; then
        rm -rf run && cp -r own run
    else
        copy_recorded "$1"
    fi
    (cd run && bash -c "$4")
    expect_exit "$2" "$harness" reduce run
    expect_text "$3"
    expect_json ".verdict != \"pass\" and .exit_code == $2" run/summary.json
}

test_damage_to_recorded_runs() { # offline
    damage group 1 'missing group row (kind=semantic, variant=two-user-streams, cycle=-1) on rank 2' 'sed -i /two-user/d raw/native/rank2.csv'
    damage group 1 'group/two-user-streams: missing on every rank' 'sed -i /two-user/d raw/native/*.csv'
    damage group 1 'on rank 3' 'rm raw/native/rank3.csv'
    damage group 1 'rank1.csv:20: the last row is cut short' 'truncate -s -9 raw/native/rank1.csv'
    damage group 1 'false failure_summary row (label=ordered_off)' 'sed -i "2s/1\r\?$/0/" failure_summary.csv'
    damage group 1 'ordering/rank_skip_raw: missing' 'rm failure_summary.csv'
    damage decomposition 1 'duplicate timings row (size_bytes=1024, mode=direct, cycle=0) on rank 0' 'sed -i 2p raw/results/rank0_timings.csv'
    damage decomposition 1 'false memory row (mode=allreduce-full) on rank 1' 'sed -i 2s/True/False/ raw/results/rank1_memory.csv'
    damage decomposition 1 'size_bytes=65536' 'sed -i /,65536,/d raw/results/*timings.csv'
    damage decomposition 1 'memory/allreduce-full: missing' 'rm raw/results/*memory.csv'
    damage decomposition 1 '21 direct kernels, expected 20' 'sed -i s/^direct,1,20/direct,1,21/ kernel_summary.csv'
}

test_damage_to_our_own_run() {
    sim 0 2 group/empty-group decomposition/timing ordering/guard-count
    mv out own
    damage own 1 'missing timings row (size_bytes=1024, mode=direct, cycle=0) on rank 1' 'sed -i 2d raw/rank1_timings.csv'
    damage own 1 'fewer than the case made on ranks 0-1' 'rm raw/*timings.csv'
    [[ $(wc -l <run/timing_summary.csv) == 1 ]] || fail "stale figures were left"
    damage own 1 'missing final cases row on rank 1' 'rm raw/rank1_*'
    damage own 1 'duplicate' 'cp -r raw again'
    damage own 1 'rank0_group.csv:2: the last row is cut short' 'truncate -s -3 raw/rank0_group.csv'
    damage own 1 'rank0_group.csv: cut short' ': >raw/rank0_group.csv'
    damage own 1 'false group row' 'sed -i 2s/,true,/,false,/ raw/rank1_group.csv'
    damage own 2 "rank1_timings.csv:3: cycle is 'x'" 'sed -i 3s/,0,/,x,/ raw/rank1_timings.csv'
    damage own 1 'manifest.txt is missing' 'rm manifest.txt'
    damage own 1 'another backend' 'sed -i s/^backend=sim/backend=gpu/ manifest.txt'
}

test_files_that_went_through_windows() {
    sim 0 2 group/completion decomposition/timing
    sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' out/raw/rank0_*.csv out/manifest.txt
    iconv -t UTF-16 out/raw/rank1_timings.csv >wide.csv
    mv wide.csv out/raw/rank1_timings.csv
    expect_same_offline 0
}

test_nothing_to_reduce() { # offline
    expect_exit 2 "$harness" reduce
    expect_exit 2 "$harness" reduce missing
    mkdir run
    expect_exit 2 "$harness" reduce run
    expect_text 'no rank files'
    echo format=2 >run/manifest.txt
    expect_exit 2 "$harness" reduce run
    expect_text 'format 2 is newer'
}

test_a_stored_run_of_format_1_still_opens() { # offline
    expect_exit 1 "$harness" reduce "$root/tests/e2e/format-1" --out out
    expect_json '.problems == [] and (.cases | length) == 8'
    expect_case group/send-recv-ring fail '[1]' 'data received'
    for table in completion_cycles {failure,timing,memory,kernel,sweep}_summary; do
        expect_same_table "$root/tests/e2e/format-1/$table.csv" "out/$table.csv"
    done
}

"$@"
