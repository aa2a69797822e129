#!/usr/bin/env bash
# Preflight, launches, variants and --baseline, under mpirun.
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
timed=(sweep/all-reduce -b 4K -e 4K -n 2 -w 1)

test_preflight_refuses_with_the_remedy() {
    local run=("$harness" run --sim --quick --out out group/empty-group)
    expect_exit 3 "$mpiexec" -n 4 "${run[@]}" --sim-hosts 2 --expect-ranks 8 --expect-nodes 1
    expect_text '--expect-ranks is 8, but MPI sees 4'
    expect_text '--expect-nodes is 1, but the ranks are on 2'
    expect_exit 3 "$mpiexec" -n 4 "${run[@]}" --sim-hosts 2 --sim-fault old-driver:host=1
    expect_text 'the driver differs among the ranks: for CUDA'
    expect_text 'on ranks 2-3. Bring the hosts to one driver'
    expect_exit 3 "$mpiexec" -n 4 "${by_rank[@]}" 3 "${run[@]}" + 1 "${run[@]}" --sim-nccl 2.22
    expect_text '2.28.9 on ranks 0-2; 2.22.3 on rank 3'
    echo NCCL_PROTO=LL >conf
    expect_exit 3 "$mpiexec" -n 4 "${by_rank[@]}" 2 "${run[@]}" + 2 env NCCL_CONF_FILE=conf NCCL_TOKEN=hunter2 "${run[@]}"
    expect_text 'NCCL_PROTO differs among the ranks: unset on ranks 0-1; LL on ranks 2-3'
    expect_text 'NCCL_TOKEN differs'
    expect_no_text hunter2
    [[ ! -e out ]] || fail "a refused run left a directory"
    run+=(--allow-differences --expect-ranks 2 --expect-nodes 1)
    expect_exit 0 "$mpiexec" -n 2 "${by_rank[@]}" 1 "${run[@]}" + 1 env NCCL_BUFFSIZE=65536 NCCL_IB_HCA=x "${run[@]}"
    expect_json '.warnings | map(select(contains("differs"))) | length == 1'
}

test_each_launch_has_a_fresh_process() {
    NCCL_DEBUG=INFO sim 0 2 group/empty-group group/nested-depth-two --launches 3
    expect_json '[.cases[].name | select(startswith("group/empty"))] == ["group/empty-group@base.1", "group/empty-group@base.2", "group/empty-group@base.3"]'
    [[ $(grep -o ':[0-9]*:[0-9]* .*rank 0 nranks 2.*COMPLETE' log | cut -d: -f2 | uniq -c | awk '{print $1}' | xargs) == '2 2 2' ]] ||
        fail "three processes did not run two cases each"
}

test_variants_get_their_own_library_and_settings() {
    mkdir 'new nccl'
    cp "$build/lib/nccl-harness/sim/libnccl.so.2" 'new nccl'
    sim 0 2 group/empty-group --launches 2 --variant old:NH_SIM_NCCL=22203 --variant 'new:nccl=new nccl' --variant new:NCCL_ALGO=Tree,Ring,NCCL_PROTO=LL128
    expect_text variant.old.nccl_version=2.22.3 out/manifest.txt
    expect_text "variant.new.nccl_path=$(realpath 'new nccl')/libnccl.so.2" out/manifest.txt
    expect_text 'all-reduce,1024,Ring,LL,Socket,offload/path@old.1' out/raw/rank0_algorithms.csv
    expect_text 'all-reduce,1024,Ring,LL128,Socket,offload/path@new.1' out/raw/rank0_algorithms.csv
    expect_exit 3 "$mpiexec" -n 2 "$harness" run --sim --out none --variant new:nccl=missing
    expect_text '--variant new: --nccl missing: No such file'
    cp "$build/tests/libinterposer.so" other.so
    expect_exit 3 "$mpiexec" -n 2 "$harness" run --sim --out none --variant new:nccl=other.so
    expect_text '--variant new: '
}

test_an_algorithm_that_rules_out_a_collective_gets_the_remedy() {
    sim 1 2 decomposition/timing --launches 1 --variant tree:NCCL_ALGO=Tree
    expect_case decomposition/timing@tree.1 fail '[0,1]' 'as in allreduce:Tree'
    sim 0 2 decomposition/timing --launches 1 --variant tree:NCCL_ALGO=allreduce:Tree
}

test_a_slower_variant_is_a_regression() {
    sim 5 2 "${timed[@]}" --variant old:NH_SIM_FAULTS=slow:ms=2 --variant new:NH_SIM_FAULTS=slow:ms=40
    expect_json '.verdict == "fail"'
    expect_text regressed out/comparison.csv
}

test_a_run_is_gated_on_its_baseline() {
    sim 0 2 "${timed[@]}" --launches 6 --sim-fault slow:ms=2
    mv out night1
    sim 5 2 "${timed[@]}" --launches 6 --sim-fault slow:ms=40 --baseline night1
    rm -r out
    expect_exit 2 "$mpiexec" -n 3 "$harness" run --sim --quick --out out "${timed[@]}" --baseline night1
    expect_text 'rank count'
    [[ -z $(ls -A out) ]] || fail "a refused run left files"
}

"$@"
