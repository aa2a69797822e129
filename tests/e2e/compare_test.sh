#!/usr/bin/env bash
# The regression gate: compare, run --baseline, and the verdict of an A/B run.
source "$(dirname "$0")/lib.sh"

made_up() {
    "$build/tests/made_up_run" "$@" --ranks 2 || fail "cannot make up $1"
}

# compared CODE FILTER ARGUMENT...: the filter holds of the JSON, and the text exits alike.
compared() {
    local code=$1 filter=$2
    shift 2
    expect_exit "$code" "$harness" compare --json "$@"
    mv log compared.json
    expect_json ".schema == 1 and .exit_code == $code and ($filter)" compared.json
    expect_exit "$code" "$harness" compare "$@"
}

refused() {
    local message=$1
    shift
    expect_exit 2 "$harness" compare "$@"
    expect_text "$message"
}

regressed='[.cells[] | select(.verdict == "regressed")]'

test_two_runs_with_launches() { # offline
    made_up old --launches 6 --seed 1
    made_up same --launches 6 --seed 2
    made_up slow --launches 6 --seed 3 --slow-size 1M
    printf 'env.NCCL_PROTO=<b>LL\nenv.SLURM_JOB_ID=7\n' >>slow/manifest.txt
    sed -i s/2.28.9/2.30.3/ slow/manifest.txt
    compared 0 '.changes == [] and (.cells | length) == 54 and .backend == "sim"' old same
    compared 5 "($regressed | map(.size_bytes)) == [1048576, 1048576] and
        all(${regressed}[]; .low > 1.03 and .low < 1.1 and .high > 1.1 and .method == \"welch\") and
        (.changes | map(.field)) == [\"env.NCCL_PROTO\", \"nccl_version\"]" old slow
    expect_text 'REGRESSED (Ring/Simple -> Tree/Simple)'
    expect_text 'nccl_version: 2.28.9 -> 2.30.3'
    expect_text 'env.NCCL_PROTO: (unset) -> <b>LL'
    expect_text 'simulated: not GPU figures'
    compared 0 '.verdict == "unchanged"' old slow --margin 15
    compared 0 '.verdict == "improved"' slow old
}

test_one_launch_on_each_side() { # offline
    made_up old --seed 1
    made_up slow --seed 2 --slow-size 1M --slowdown 50
    compared 0 '.verdict == "inconclusive" and .cells[0].low == null' old slow
    expect_text 'the noise is unknown'
    compared 5 "($regressed | length) == 2" old slow --margin 10
    made_up hungry --seed 1 --nccl-mib 440
    compared 5 "$regressed | length == 4 and all(.[]; .unit == \"MiB\")" old hungry
}

test_variants_are_paired() { # offline
    made_up ab --ab --launches 6 --slow-size 1M
    compared 5 "$regressed | length == 2 and all(.[]; .method == \"paired\")" ab@old ab@new
    refused 'has the variants old, new; name one, as in ab@old' ab ab@new
    refused "has no variant 'newer'" ab@old ab@newer
    refused 'two variants of ab' ab@old vs ab@new ab@old
    mkdir both && cp -r ab both/1 && made_up both/2 --ab --launches 6 --seed 2 --slow-size 1M
    compared 5 "all(${regressed}[]; .method == \"paired\" and .new_samples == 12)" both@old both@new
    expect_exit 5 "$harness" reduce ab
    expect_json '.verdict == "fail" and .exit_code == 5 and .comparisons[0].verdict == "regressed"' ab/summary.json
    expect_text '<testcase classname="simulated.compare" name="new against old" time="0.000"><failure' ab/junit.xml
    [[ $(grep -c ,regressed,paired, ab/comparison.csv) == 2 ]] || fail "comparison.csv lacks the cells"
    echo margin_percent=15 >>ab/manifest.txt
    expect_exit 0 "$harness" reduce ab
}

test_a_history() { # offline
    for night in $(seq 10 33); do
        made_up "nights/$night" --launches 2 --sizes 4 --seed "$night"
    done
    made_up nights/tonight --launches 2 --sizes 4 --slow-size 2K
    ln -s 33 nights/latest
    echo 'a job log' >nights/slurm-1.out
    sed -i 5d nights/32/raw/rank0_sweep.csv
    compared 5 '(.baseline.runs | length) == 19 and all(.cells[]; .unit == "MiB" or (.method == "prediction" and .sample == "run"))' nights nights/tonight
    expect_text 'nights/32 did not pass, and is left out'
    expect_text 'the 4 oldest runs in nights are left out'
    expect_no_text 'with itself'
    compared 0 'all(.cells[]; .ratio == 1)' nights/latest nights/33
    expect_text 'nights/latest is both the baseline and the new run, and so is compared with itself'
    compared 0 '(.baseline.runs | length) == 3 and (.new.runs | length) == 3' nights/1[0-2] nights/10 vs nights/2[0-2]
    compared 5 '(.baseline.runs | length) == 10' nights/{1?,tonight} vs nights/tonight
    refused 'BASELINE... vs NEW...' nights/1[0-2] nights/2[0-2]
}

test_what_is_not_comparable() { # offline
    made_up old
    "$build/tests/made_up_run" wider --ranks 3
    refused "rank count differs. world_size is '2' in old, and '3' in wider" old wider
    for change in 's/\bsim\b/gpu/|backend' 's/Simulated GPU/Other GPU/|GPU model' 's/back-to-back/graph/|timing mode'; do
        rm -rf new && cp -r old new
        sed -i "${change%|*}" new/manifest.txt new/raw/*
        refused "the ${change#*|} differs" old new
    done
    refused 'cannot read absent' old absent
    mkdir empty
    refused 'holds no run directory' old empty
    refused old/manifest.txt old old/manifest.txt
    refused '--margin takes a number' old old --margin -1
    refused 'compare takes' old
}

test_damage_on_either_side_is_no_pass() { # offline
    made_up old
    made_up fewer --sizes 19
    compared 5 '[.cells[] | select(.verdict == "missing")] | length == 2' old fewer
    cp -r old wrong
    sed -i 2s/,true,/,false,/ wrong/raw/rank0_sweep.csv
    compared 5 '.cases == [{name: "sweep/all-reduce", baseline: "pass", new: "fail", finding: "newly failing"}]' old wrong
    compared 1 '.verdict == "incomplete"' wrong old
    compared 1 '.verdict == "fail"' wrong wrong
    cp -r old killed
    sed -i '/memory.*,pass,/d' killed/raw/rank0_cases.csv
    compared 5 '.cases[0].finding == "missing"' old killed
    compared 1 '.verdict == "incomplete"' killed old
}

# perf_table TIME [WRONG]: as a release that does not print its program's name.
perf_table() {
    echo '# nThread 1 nGpus 1 minBytes 1048576 maxBytes 1048576 step: 2(factor) warmup iters: 5 iters: 20 agg iters: 1 validation: 1 graph: 0'
    echo '# Using devices'
    for rank in 0 1 2 3; do
        echo "#  Rank  $rank Group  0 Pid 10$rank on node0 device  $rank [0x1$rank] Some GPU"
    done
    echo '#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong'
    echo '#  (B) (elements) (us) (GB/s) (GB/s) (us) (GB/s) (GB/s)'
    awk -v t="$1" -v w="${2:-0}" 'BEGIN { f = sprintf("%.2f %.2f %.2f %d", t, 1048.576 / t, 1572.864 / t, w); print "1048576 262144 float sum -1", f, f }'
    echo '# Out of bounds values : 0 OK'
    echo '# Avg bus bandwidth    : 1'
}

test_output_of_nccl_tests() { # offline
    mkdir old
    for time in 99 100 101; do
        perf_table "$time" >"old/$time.log"
        perf_table $((time + 20)) >>new.log
    done
    compared 5 'all(.cells[]; .case == "sweep/all-reduce" and .new_samples == 3 and .baseline_samples == 3 and (.ratio * 100 | round) == 120)' old new.log
    perf_table 100 7 >wrong.log
    compared 5 '.cases[0].finding == "newly failing"' old wrong.log
    compared 1 '.verdict == "incomplete"' wrong.log old
    perf_table 100 | head -n -2 >cut.log
    compared 5 '.cases[0].finding == "missing"' old cut.log
    made_up run
    refused 'the backend differs' old run
}

test_a_run_equals_its_own_sweep_files() { # offline
    made_up run
    expect_exit 0 "$harness" reduce run
    mkdir both && cp run/sweep_all-reduce.* both
    for file in run/sweep_all-reduce.{txt,json} both; do
        compared 0 '.verdict == "unchanged" and (.new.runs | length) == 1 and (.cells | length) == 40 and all(.cells[]; (.ratio - 1 | fabs) < 0.001)' run "$file"
    done
}

test_published_output_of_nccl_tests() { # offline
    local published=$root/../shared/data/public/nccl-tests
    [[ -d $published ]] || skip "there is no $published"
    for file in "$published"/json/* "$published"/text/{allreduce,old,rccl,five}*; do
        compared 0 '.verdict == "unchanged" and (.cells | length) > 0' "$file" "$file"
    done
    for file in "$published"/text/{failed,tag-output-wrong}*; do
        compared 1 '.verdict == "fail"' "$file" "$file"
    done
    refused 'rank count' "$published"/json/v{1,3}*
}

quick=(sweep/all-reduce -b 1K -e 1K -n 2)
# The delay drowns the noise of a busy machine.
steady=(--sim-fault 'slow:ms=10,call=ncclAllReduce')
slow=(--sim-fault 'slow:ms=200,call=ncclAllReduce')

test_a_run_against_a_baseline() {
    sim 0 2 "${quick[@]}" --launches 3 "${steady[@]}"
    mkdir nights && mv out nights/1
    expect_exit 0 "$mpiexec" -n 2 "$harness" run --sim --quick "${quick[@]}" --launches 3 "${steady[@]}" \
        --baseline nights --out nights/2 --margin 1000
    expect_json '.comparisons | length == 1 and .[0].baseline.runs == ["nights/1"] and .[0].warnings[1:] == []' nights/2/summary.json
    sim 5 2 "${quick[@]}" --baseline nights --launches 3 "${slow[@]}"
    expect_text ', against the baseline; '
    expect_json '.verdict == "fail" and all(.cases[]; .status != "fail") and (.comparisons[0].baseline.runs | length) == 2'
    expect_text 'class="base"' out/report.html
    cp -r out nights/3
    expect_exit 5 "$harness" compare nights out
    expect_text 'nights/3 regressed against its own baseline, and is left out'

    rm -r nights
    expect_same_offline 5
    for damage in 7d "\$d" 7p "2,\$d"; do
        rm -rf damaged && cp -r out damaged
        sed -i "$damage" damaged/baseline.csv
        expect_exit 2 "$harness" reduce damaged
        expect_text 'problem: baseline.csv'
    done
}

test_a_failed_check_comes_before_a_regression() {
    sim 0 2 "${quick[@]}"
    mv out old
    sim 1 2 "${quick[@]}" --baseline old --sim-fault corrupt:rank=1
    expect_json '.comparisons[0].cases | any(.finding == "newly failing")'
}

test_an_unusable_baseline_is_refused_before_any_case() {
    sim 1 2 "${quick[@]}" --sim-fault corrupt:rank=1
    mv out wrong
    sim 0 2 "${quick[@]}"
    mv out old
    for refusal in 'wrong|did not pass' 'absent|cannot read absent' 'old -z 1|timing mode'; do
        read -ra words <<<"${refusal%|*}"
        rm -rf out
        expect_exit 2 "$mpiexec" -n 2 "$harness" run --sim --quick --out out "${quick[@]}" --baseline "${words[@]}"
        expect_text "${refusal#*|}"
        expect_no_text 'Collective test starting'
    done
}

test_an_ab_run_compares_its_variants() {
    sim 0 2 "${quick[@]}" --launches 2 --variant ring:NCCL_ALGO=Ring --variant tree:NCCL_ALGO=Tree --margin 1000
    expect_json '.comparisons | length == 1 and .[0].baseline.name == "ring" and
        all(.[0].cells[]; .method == "paired" and (.size_bytes == 0 or (.algorithm_change | test("Ring.* -> Tree"; "i")))) and
        any(.[0].changes[]; .field == "variant" and .new == "NCCL_ALGO=Tree")'
    expect_text '# Launch: tree.2' out/sweep_all-reduce@tree.2.txt
}

# The others wait for rank 0 for the timeout and 60 s more.
test_peers_wait_for_a_baseline_that_is_slow_to_load() {
    local sweep=(sweep/all-reduce -b 1K -e 1K --timeout 3)
    sim 0 2 "${sweep[@]}" -J earlier.json
    mkfifo slow.json
    (sleep 68 && cat earlier.json >slow.json) &
    rm -r out
    "$mpiexec" -n 2 "$harness" run --sim --quick --out out "${sweep[@]}" --baseline slow.json >log 2>&1 || true
    expect_case sweep/all-reduce pass '[]'
    expect_text 'Comparison of this run with slow.json'
}

"$@"
