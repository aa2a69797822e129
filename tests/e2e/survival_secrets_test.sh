#!/usr/bin/env bash
# A secret in the environment, or in a configuration file, appears in no output.
# shellcheck source=survival.sh
source "$(dirname "${BASH_SOURCE[0]}")/survival.sh"

test_a_secret_appears_in_no_output() {
    local secret=s3cr3t-hunter2
    export API_TOKEN=$secret NCCL_TOKEN=$secret NCCL_NET_PASSWORD=$secret SLURM_JWT=$secret CUDA_KEY=$secret
    export NCCL_CONF_FILE=$PWD/nccl.conf NCCL_DEBUG=INFO
    echo "NCCL_FILED_KEY=$secret" >nccl.conf
    echo "NCCL_FILED_KEY=other-$secret" >other.conf
    mkdir all && cd all
    local job=("$harness" run --sim --quick group/nested-depth-two offload/path sweep/all-reduce -b 4K -e 4K -n 2 -I 1)
    # keep NAME CODE COMMAND...: the terminal's output stays as a file.
    keep() {
        expect_exit "${@:2}"
        mv log "$1.txt"
    }
    differing() {
        keep "$1" "$2" "$mpiexec" -n 2 "${by_rank[@]}" 1 "${job[@]}" --out "$1" "${@:3}" + \
            1 env "NCCL_TOKEN=other-$secret" "NCCL_ONLY_HERE=$secret" NCCL_CONF_FILE=../other.conf \
            "${job[@]}" --out "$1" "${@:3}"
    }
    differing refused 3
    expect_text 'NCCL_TOKEN differs' refused.txt
    expect_text 'NCCL_FILED_KEY differs' refused.txt
    differing warned 0 --allow-differences
    expect_text 'NCCL_ONLY_HERE differs' warned/report.html
    keep launches 0 "$mpiexec" -n 2 "${job[@]}" offload/capability --out launches --launches 2 -J sweep.json
    keep failed 4 "$mpiexec" -n 2 "${job[@]}" --out failed --isolate --sim-fault crash:rank=1,call=ncclGroupEnd --sim-fault corrupt:rank=0
    keep traced 0 "$harness" exec --sim --trace traced -- "$build/tests/exec_models" threads

    local command
    for command in 'reduce warned --out reduced' 'analyze warned' 'analyze warned --json' 'analyze sweep.json' \
        'audit warned/nccl-logs/*/*/*' 'audit --json warned/nccl-logs/*/*/*' 'compare launches launches' 'compare launches launches --json' \
        'diagnose failed' 'diagnose traced' 'list' 'run --help'; do
        # shellcheck disable=SC2086 # several words, and patterns
        "$harness" $command >>commands.txt 2>&1 || [[ $? != 2 ]] || fail "$command: $(tail -n 3 commands.txt)"
    done
    expect_no_text "$secret" .
}

"$@"
