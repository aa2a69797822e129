#!/usr/bin/env bash
# The reduce command on many ranks. tests/bench/reduce-scale.sh measures it.
source "$(dirname "$0")/lib.sh"

# So that a miscount shows wherever a rank falls among those that are stored together.
test_each_of_many_ranks_is_accounted_for() { # offline
    "$build/tests/large_run" run 130 100
    expect_exit 0 bash -c 'ulimit -n 8 && exec "$@"' - "$harness" reduce run --out out
    for rank in 0 15 16 64 129; do
        expected=$(awk -F, 'NR == 2 { printf "%.6f", $6 }' run/raw/rank${rank}_iterations.csv)
        expect_json ".results[0].out_of_place_per_iter.per_process_max_times_us[$rank][0] == $expected" out/sweep_all-reduce.json
    done
    sed -i 5d run/raw/rank77_timings.csv
    sed -i 5p run/raw/rank128_group.csv
    expect_exit 1 "$harness" reduce run --out out
    expect_text "missing timings row (size_bytes=16384, mode=decomposed, cycle=0) on rank 77" out/summary.md
    expect_text "cycle=3) on rank 128" out/summary.md
}

test_a_garbled_rank_stops_a_pass_and_takes_no_room() { # offline
    "$build/tests/large_run" run 1 1000
    sed 's/^0,/1048575,/' run/raw/rank0_iterations.csv >run/raw/rank1_iterations.csv
    expect_exit 1 time -q -f %M -o peak_kib "$harness" reduce run --out out
    expect_text "rank 1048575: rows from beyond the manifest's world size"
    (($(<peak_kib) < 500000)) || fail "it took $(<peak_kib) KiB; room for each of these rows is 6 GiB"
}
