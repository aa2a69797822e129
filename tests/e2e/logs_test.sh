#!/usr/bin/env bash
# diagnose, audit and analyze on logs as people have them. unit/test_causes.c has a job for each cause.
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
data=$root/../shared/data

write_job() {
    mkdir -p job/more
    cat >job/alder.log <<'EOF'
alder:10:9 [0] NCCL INFO Bootstrap: Using eth0:192.0.2.1<0>
alder:10:9 [0] NCCL INFO comm 0x1 rank 0 nranks 2 cudaDev 0 - Init COMPLETE
alder:10:9 [0] net_ib.cc:7 NCCL WARN NET/IB: Got completion from peer 192.0.2.2<4000> with status=12 opcode=0
EOF
    cat >job/more/birch.log <<'EOF'
birch:11:9 [0] NCCL INFO Bootstrap: Using eth0:192.0.2.2<0>
birch:11:9 [0] NCCL INFO comm 0x1 rank 1 nranks 2 cudaDev 0 - Init COMPLETE
birch:11:9 [0] net_ib.cc:7 NCCL WARN NET/IB : mlx5_4:1 Got non-fatal async event: port error(10)
birch:11:9 [0] net_ib.cc:7 NCCL WARN NET/IB : mlx5_4:1 Got non-fatal async event: port active(9)
EOF
}

test_logs_come_as_files_folders_gzip_or_standard_input() { # offline
    write_job
    local found='[.faults[] | [.cause, .hosts, .devices, .victim_ranks, .victim_hosts]] == [["port-down", ["birch"], ["mlx5_4"], [0], ["alder"]]]'
    expect_exit 1 "$harness" diagnose job/alder.log - --json <job/more/birch.log
    expect_json "$found" log
    gzip job/more/birch.log
    echo 'raise RuntimeError("CUDA error: out of memory")' >job/train.py
    expect_exit 1 "$harness" diagnose job --json
    expect_json "$found" log
    expect_exit 1 "$harness" diagnose job
    expect_text "Root cause: nic, port-down, on birch, mlx5_4"
    expect_text "Only suffered from it: rank 0 (alder)"
    expect_text "> job/more/birch.log.gz:3: birch:11:9"
}

test_a_log_that_tells_nothing_is_no_pass() { # offline
    echo "epoch 1 done" >train.log
    expect_exit 2 "$harness" diagnose train.log
    expect_text "NCCL_DEBUG=INFO"
    expect_exit 2 "$harness" diagnose /dev/zero
    write_job
    head -n 2 job/alder.log >healthy.log
    expect_exit 0 "$harness" diagnose healthy.log --json
    expect_json '.verdict == "no-fault" and .faults == []' log
    gzip <job/more/birch.log | head -c 40 >cut.log.gz
    expect_exit 2 "$harness" diagnose healthy.log cut.log.gz
}

test_audit_says_that_the_job_failed() { # offline
    write_job
    expect_exit 0 "$harness" audit job --json
    expect_json '.findings[0].id == "job-failed" and .faults[0].hosts == ["birch"] and (.warnings | length) == 3' log
}

test_tables_are_read_behind_any_prefix() { # offline
    write_table node1 16 100 100 >plain.txt
    "$harness" analyze plain.txt >expected
    expect_text "Ranks: 16" expected
    for prefix in 'node1: ' '[pod/job-0/main] ' '2026-01-05T10:00:00.1Z stdout F ' 'Jan 05 10:00:00 node1 mpirun[7]: ' \
        '(Worker pid=7, ip=192.0.2.1) ' '[1,0]<stdout>:' 'Mon Jan  5 10:00:00 2026<stdout>:'; do
        awk -v prefix="$prefix" '{ print prefix $0 }' plain.txt >labelled.txt
        expect_exit 0 "$harness" analyze labelled.txt
        sed s/labelled/plain/ log | diff expected - || fail "the prefix '$prefix' changes the result"
    done
    tr '#' ' ' <plain.txt | sed 's/ wrong/#wrong/g' >pasted.txt
    expect_exit 0 "$harness" analyze pasted.txt
}

test_analyze_names_lone_ranks_a_failing_process_and_a_cliff() { # offline
    write_table node1 1 900 >lone.txt
    expect_exit 0 "$harness" analyze lone.txt
    write_table node2 1 900 >>lone.txt
    expect_exit 1 "$harness" analyze lone.txt --json
    expect_json '.faults[0].cause == "launch"' log

    { write_table node1 2 100 | sed '$d' && printf '%s\n' "node1:100:9 [0] net.cc:7 NCCL WARN It broke" \
        "node1: Test NCCL failure common.cu:7 'internal error'" " .. node1 pid 100: Test failure common.cu:9"; } >failed.txt
    expect_exit 1 "$harness" analyze failed.txt --json
    expect_json '.faults[0] | .hosts == ["node1"] and .ranks == [0] and (.evidence | contains("It broke"))' log

    write_table node1 2 100 110 50 55 >cliff.txt
    expect_exit 0 "$harness" analyze cliff.txt
    expect_text "falls by 55% from 2 MiB to 4 MiB"
}

test_nsys_reads_columns_and_an_unended_row() { # offline
    printf '%s\n' ' Time (%)  Total Time (ns)  Instances  Avg (ns)    Name' ' --------  ---------------  ---------  --------  --------' \
        '     10.0            1,000          2     500.0  ncclDevKernel_SendRecv(Args,  int)' >stats.txt
    printf '%s' '     90.0            9,000          3   3,000.0  sgemm_128x64' >>stats.txt
    expect_exit 0 "$harness" nsys stats.txt --json
    expect_json '.complete and .total_time_ns == 10000 and .nccl_time_ns == 1000' log
}

test_real_failures_get_their_answers() { # offline
    [[ -d $data/failures ]] || skip "no $data"
    cp -r "$data/failures/." .
    while IFS='|' read -r file command code cause hosts _; do
        # shellcheck disable=SC2086 # a command with its options
        expect_exit "$code" "$harness" $command "$file" --json
        [[ $cause == *([*]) ]] || expect_json ".faults[0].cause == \"$cause\"" log
        [[ $hosts == *([*]) ]] || expect_json "(.faults[0].hosts | join(\",\")) == \"$hosts\"" log
    done < <(tail -n +2 index.tsv | tr '\t' '|')
    for reply in "$data"/ras/*; do
        case $reply in
        *absent* | *stopped*) expect_exit 1 "$harness" diagnose "$reply" --json && expect_json '.faults[0].ranks == [2]' log ;;
        *) expect_exit 0 "$harness" diagnose "$reply" ;;
        esac
    done
}

test_real_healthy_logs_have_no_fault() { # offline
    [[ -d $data/public ]] || skip "no $data"
    for file in "$data"/public/{nccl-logs,clusters/10-nodes-*}/* "$data"/nccl-releases/*/*.log; do
        case ${file##*/} in
        *bind-fails* | *enable1* | *net-example* | *bogus*) ;; # their init fails, on purpose
        *) expect_exit 0 "$harness" diagnose "$file" ;;
        esac
    done
}

"$@"
