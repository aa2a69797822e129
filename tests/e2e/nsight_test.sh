#!/usr/bin/env bash
# The ncu and nsys commands, on exports written here and on real ones where ../shared has them.
source "$(dirname "$0")/lib.sh"
data=$root/../shared/data

stall() {
    printf ',"smsp__average_warps_issue_stalled_%s_per_issue_active.ratio"' "$@"
}

write_passes() {
    cat >wide.csv <<EOF
==PROF== Profiling "pack" - 0: 0%....100% - 9 passes
"ID","Kernel Name","Block Size","Grid Size","gpu__time_duration.sum","lts__t_sector_hit_rate.pct"$(stall drain membar wait barrier misc selected)
"","","","","us","%","inst","inst","inst","inst","inst","inst"
"0","void pack<4, 2>(int *)","(64, 1, 1)","(8, 2, 1)","57.984","10.5","0.1","2.5","2.5","7","n/a","1"
"1","reduce_tiles","(32, 1, 1)","(4, 1, 1)","1,204.25","no data","6","5","4","3","2","1"
EOF
    cat >long.csv <<'EOF'
"ID","Kernel Name","Block Size","Grid Size","Section Name","Metric Name","Metric Unit","Metric Value","Rule Name","Rule Description"
"0","void pack<4, 2>(int *)","(64, 1, 1)","(8, 2, 1)","Command line","lts__t_bytes.sum","Mbyte","1.10",
"0","void pack<4, 2>(int *)","(64, 1, 1)","(8, 2, 1)","Speed Of Light","Memory Throughput","%","61.25",
"0","void pack<4, 2>(int *)","(64, 1, 1)","(8, 2, 1)","Memory","Memory Throughput","Gbyte/s","290.17",
"0","void pack<4, 2>(int *)","(64, 1, 1)","(8, 2, 1)","Memory","","","","Uncoalesced","Two
lines, with ""quotes""."
"1","reduce_tiles","(32, 1, 1)","(4, 1, 1)","Speed Of Light","Duration","nsecond","152,192",
"1","reduce_tiles","(32, 1, 1)","(4, 1, 1)","Command line","lts__t_bytes.sum","byte","9,347,227"
==PROF== Disconnected from process 12, at last, for good
EOF
    echo '[{"role": "pack", "kernel": "pack<", "grid": "(8,2,1)"}, {"role": "sum", "kernel": "reduce", "grid": "(4, 1, 1)"}]' >contract.json
}

ncu() {
    local code=$1
    shift
    rm -rf out
    expect_exit "$code" "$harness" ncu --output out/ncu.json "$@"
}

# refused CODE MESSAGE ARGUMENT...
refused() {
    local code=$1 message=$2
    shift 2
    ncu "$code" "$@"
    expect_text "$message"
    [[ ! -e out/ncu.json ]] || fail "a refusal wrote its output"
}

# The CSV on standard input, as a German spreadsheet saves it. Commas within names stay.
in_german() {
    sed -E 's/([0-9]),([0-9]{3})([.",])/\1\2\3/g; s/([0-9]),([0-9]{3})([.",])/\1\2\3/g' |
        sed -E 's/,("|$)/;\1/g; s/("[0-9]+)\.([0-9]+")/\1,\2/g; s/$/\r/' | cat <(printf '\xef\xbb\xbfProfile;;\r\n;;\r\n') -
}

test_ncu_joins_two_passes_under_their_roles() { # offline
    write_passes
    ncu 0 --input wide.csv --traffic long.csv --contract contract.json
    cmp log out/ncu.json || fail "the file and standard output differ"
    expect_json '.launch_order_contract == ["pack", "sum"] and (.metrics.pack |
        [.launch_id, .grid_size, .duration_ns, .l2_requested_bytes, .memory_throughput_percent, .l2_hit_rate_percent]
            == [0, "(8, 2, 1)", 57984, 1100000, 61.25, null]
        and [.top_scheduler_stalls[].reason] == ["barrier", "membar", "wait", "selected", "drain"])
        and (.metrics.sum | [.duration_ns, .l2_requested_bytes, (.top_scheduler_stalls | length)] == [1204250, 9347227, 5])' log
    ncu 0 --input - <long.csv
    expect_json '(.metrics | keys) == ["0", "1"] and .metrics["1"].duration_ns == 152192
        and .metrics["0"].duration_ns == null and .source_traffic_csv == null' log
}

test_ncu_refuses_a_broken_contract_by_role() { # offline
    write_passes
    broken() {
        sed "$1" wide.csv >broken.csv
        refused 1 "$2" --input broken.csv --contract contract.json
        refused 1 "${3:-$2}" --input wide.csv --traffic broken.csv --contract contract.json
    }
    broken '5d' "sum: missing from broken.csv, which has 1 launches of 2"
    broken '5{p;s/^"1"/"2"/}' "sum: expected to be the last of 2 launches, but broken.csv has 3"
    broken '4{h;d};5G' "pack: the order"
    broken 's/reduce_tiles/scan/' "sum: expected a kernel with 'reduce'" "sum: the kernel differs"
    broken 's/(4, 1, 1)/(4, 11, 1)/' "sum: expected grid (4, 1, 1)" "sum: the grid differs"
    broken 's/Grid Size/Kernel Time/' "pack: broken.csv gives no grid"
    sed 's/reduce_tiles/reduce_rows/' long.csv >other.csv
    refused 1 "launch 1: the kernel differs" --input wide.csv --traffic other.csv
    for contract in '{}' '[]' '[1]' '[{"role": "a", "kernel": "b", "gird": "(1, 1, 1)"}]' '[{"role": "a",' \
        '[{"role": "a", "kernel": "p", "grid": null}, {"role": "a", "kernel": "r", "grid": null}]'; do
        echo "$contract" >bad.json
        refused 2 bad.json --input wide.csv --contract bad.json
    done
    head -c 1M /dev/zero | tr '\0' '[' >bad.json
    refused 2 "limit of 32" --input wide.csv --contract bad.json
}

test_ncu_reads_saved_forms_alike() { # offline
    write_passes
    for form in wide long; do
        "$harness" ncu --input - --output - <$form.csv >expected
        in_german <$form.csv >german.csv
        sed '/^"ID"/s/.*/\U&/' $form.csv | iconv -t UTF-16 >capitals.csv
        sed -E 's/([0-9])\.([0-9])/\1:\2/g; s/([0-9]),([0-9]{3})/\1.\2/g; s/([0-9]),([0-9]{3})/\1.\2/g; s/([0-9]):([0-9])/\1,\2/g' $form.csv >locale.csv
        head -c -1 $form.csv >unended.csv
        for saved in german capitals locale unended; do
            "$harness" ncu --input - --output - <$saved.csv | diff expected - || fail "$form differs as $saved.csv"
        done
    done
}

test_ncu_says_where_a_file_is_cut_or_doubtful() { # offline
    write_passes
    for bytes in 2 3 20 60 86; do
        head -c -$bytes wide.csv >cut.csv
        ncu 1 --input cut.csv
        expect_text "cut.csv:5: the last row is cut short"
        expect_json '.cut_short and (.metrics | keys) == ["0"]' out/ncu.json
    done
    doubtful() {
        sed "$2" "$1.csv" >bad.csv
        refused 2 "bad.csv$3" --input bad.csv
    }
    doubtful wide 3d ":3: gpu__time_duration.sum needs a unit"
    doubtful wide 's/"us"/"cycle"/' ":4: gpu__time_duration.sum needs a unit of time, and has 'cycle'"
    doubtful wide 's/"10.5"/"10,5"/' ":4: drain does not fit the decimal mark ',' of line 4"
    doubtful wide '4s/,"7"//' ":4: the row has fewer cells"
    doubtful wide '5s/^"1"/"0"/' ":5: a second launch has ID 0"
    doubtful wide '5s/^"1"/"1048576"/' ":5: ID is '1048576'"
    doubtful long 's/"152,192",/152,192/' ":7: the value of Duration runs into the next cell"
    doubtful long 's/"152,192"/"1.52E+05"/' ":7: gpu__time_duration.sum is '1.52E+05'"
    doubtful long '2{p;s/1.10/1.20/}' ":3: launch 0 has another value"
    doubtful long '2,6d;8d;s/nsecond/us/' ":2: gpu__time_duration.sum may be"
    echo "==ERROR== ERR_NVGPUCTRPERM - no permission" >bad.csv
    refused 2 ERR_NVGPUCTRPERM --input bad.csv
    { cat wide.csv; head -c 70000 /dev/zero | tr '\0' ,; echo; } >bad.csv
    refused 2 "limit of 65536" --input bad.csv
    cp wide.csv kept.csv
    expect_exit 2 "$harness" ncu --input wide.csv --output ./wide.csv
    cmp wide.csv kept.csv || fail "the input was overwritten"
    ln -s target.json link.json
    expect_exit 0 "$harness" ncu --input wide.csv --output link.json
    [[ -L link.json && -s target.json ]] || fail "the link was replaced"
}

test_ncu_on_reference_exports() { # offline
    [[ -d $data/ncu-five-launches && -d $data/public/ncu ]] || skip "../shared/data is absent"
    cp "$data"/ncu-five-launches/* .
    ncu 0 --input metrics.csv --traffic traffic.csv --contract contract.json
    diff expected.json out/ncu.json || fail "the report differs from the reference"
    local file facts count=0
    while IFS=$'\t' read -r file facts; do
        [[ $facts =~ launches=([0-9]+).*first_duration_ns=([0-9]+) ]] || fail "no facts for $file"
        ncu 0 --input "$data/public/$file"
        expect_json "(.metrics | length) == ${BASH_REMATCH[1]} and .metrics[\"0\"].duration_ns == ${BASH_REMATCH[2]}" log
        count=$((count + 1))
    done < <(grep ^ncu/ "$data/public/index.tsv" | cut -f1,7)
    ((count)) || fail "no export was checked"
}

write_stats() {
    cat >stats.csv <<'EOF'
Processing [job.sqlite] with [/opt/nsys/reports/cuda_api_sum.py]...
Time (%),Total Time (ns),Num Calls,Avg (ns),Name
100.0,999,3,333.0,cudaLaunchKernel

Processing [job.sqlite] with [/opt/nsys/reports/nvtx_kern_sum.py]...
NVTX Range,Style,PID,TID,NVTX Inst,Kern Inst,Total Time (ns),Avg (ns),Kernel Name
,,7,7,0,1,1000,1000.0,fill
:step,PushPop,7,7,2,2,4000,2000.0,ncclDevKernel_AllGather_RING_LL(Args)
:step,PushPop,8,8,2,1,1000,1000.0,ncclDevKernel_AllGather_RING_LL(Args)
:step,PushPop,7,7,2,5,15000,3000.0,"void mine<1, 2>(ncclDevKernelArgs)"
NCCL:ncclAllGather,PushPop,7,7,4,4,9000,2250.0,ncclDevKernel_AllGather_RING_LL(Args)

Processing [job.sqlite] with [/opt/nsys/reports/nvtx_sum.py]...
Time (%),Total Time (ns),Instances,Avg (ns),Style,Range
100.0,70000,2,35000.0,PushPop,:step

Processing [job.sqlite] with [/opt/nsys/reports/cuda_gpu_kern_sum.py]...
Time (%),Total Time (ns),Instances,Avg (ns),Name
60.0,15000,5,3000.0,"void mine<1, 2>(ncclDevKernelArgs)"
36.0,9000,4,2250.0,ncclDevKernel_AllGather_RING_LL(Args)
4.0,1000,1,1000.0,fill
EOF
}

# nsys CODE FILTER ARGUMENT...
nsys() {
    local code=$1 filter=$2
    shift 2
    expect_exit "$code" "$harness" nsys --json "$@"
    expect_json "$filter" log
}

totals='[.kernel_instances, .total_time_ns, .nccl_instances, .nccl_time_ns, .nccl_share_percent]'

test_nsys_counts_each_kernel_once() { # offline
    write_stats
    nsys 0 "$totals == [10, 25000, 4, 9000, 36] and .notes == [] and [.groups[].range] == [null, \"\", \"NCCL:ncclAllGather\", \"step\"]" stats.csv
    nsys 0 "$totals == [8, 20000, 3, 5000, 25] and .groups[0].kernels[1].average_ns == 1666.7" stats.csv --range step
    nsys 0 '.total_time_ns == 18000 and (.may_overlap | not)' stats.csv stats.csv --range ncclAllGather
    head -n 11 stats.csv >ranges.csv
    nsys 0 '.may_overlap and .total_time_ns == 30000' ranges.csv
    expect_exit 0 "$harness" nsys stats.csv
    expect_text "NCCL's 4 take 0.009 ms, or 36.0%"
    sed 's/^:step/:=1+1/' stats.csv >formula.csv
    expect_exit 0 "$harness" nsys formula.csv --range =1+1 --csv
    expect_text "'=1+1,4,3,5000,1666.7,ncclDevKernel_AllGather_RING_LL(Args)"
    expect_exit 2 "$harness" nsys stats.csv --range stpe
    expect_text "there are NCCL:ncclAllGather, step"
}

test_nsys_reads_saved_forms_alike() { # offline
    printf '%s\n' 'Time,Total Time,Instances,Avg,Name' '60.0%,0.015 ms,5,3.000 μs,mine' \
        '36.0%,9.000 μs,4,2.250 μs,_Z22ncclKernel_SendRecv_Sum' '4.0%,1000 ns,1,1.000 μs,fill' >window.csv
    printf '%s\r\n' 'Kernels;;' 'NAME;instances;total time (ns);TIME (%);AVG (NS)' ';;;;' 'mine;5;15.000;60,0;3.000,0' \
        'ncclKernel_SendRecv;4;9.000;36,0;2.250,0' 'fill;1;1.000;4,0;1.000,0' >german.csv
    printf '%s\n' 'Time(%)	Total Time (us)	Instances	Average (us)	Name' '60	15	5	3	mine' \
        '36	9	4	2.25	step/ncclDevKernel_Generic(Args)' '4	1	1	1	fill' | iconv -t UTF-16 >tabs.csv
    for form in window german tabs; do
        nsys 0 "$totals == [10, 25000, 4, 9000, 36] and .notes == []" $form.csv
    done
}

test_nsys_says_where_a_file_is_cut_or_doubtful() { # offline
    write_stats
    for bytes in 2 8 21; do
        head -c -$bytes stats.csv >cut.csv
        nsys 1 '(.complete | not) and .total_time_ns == 24000 and (.notes[0] | startswith("cut.csv:21: the last row is cut"))' cut.csv
    done
    head -c -1 stats.csv >unended.csv
    nsys 0 '.complete and .total_time_ns == 25000' unended.csv
    head -n -2 stats.csv >filtered.csv
    nsys 0 '.notes[0] | contains("rows are missing")' filtered.csv
    doubtful() {
        sed "$1" stats.csv >bad.csv
        expect_exit 2 "$harness" nsys bad.csv
        expect_text "bad.csv$2"
    }
    doubtful 's/ (ns)//' ":7: Total Time is '1000'; expected a number with all its digits, and a unit"
    doubtful '20s/9000/9,000/' ":20: 6 cells where the header has 5"
    doubtful '20s/9000/-9000/' ":20: Total Time cannot be -9000"
    doubtful '20s/,4,/,4.5,/' ":20: the count of instances cannot be 4.5"
    doubtful '20s/9000/9007199254740993/' ":20: Total Time adds up to more than the limit"
    doubtful '19a a,note,of,five,words' ":20: Total Time is 'note'"
    doubtful '21a Total,25000,10,,' ":22: the kernel's name is empty"
    doubtful '5,21d' ": no kernel table"
}

test_nsys_on_reference_exports() { # offline
    [[ -d $data/recorded && -d $data/public/nsys ]] || skip "../shared/data is absent"
    local run=$data/recorded/decomposition file facts count=0
    expect_exit 0 "$harness" nsys "$run"/raw/nsys_{direct,decomposed}_stats.csv --range direct --range decomposed --csv
    diff --strip-trailing-cr "$run/kernel_summary.csv" log || fail "the summary differs from the recorded one"
    while IFS=$'\t' read -r file facts; do
        [[ $facts =~ ^rows=([0-9]+).*total_ns=([0-9]+).*nccl_rows=([0-9]+).*nccl_total_ns=([0-9]+) ]] || fail "no facts for $file"
        nsys 0 "[.groups[].kernels[]] as \$k | [(\$k | length), .total_time_ns, (\$k | map(select(.nccl)) | length), .nccl_time_ns]
            == [$(IFS=,; echo "${BASH_REMATCH[*]:1}")]" "$data/public/$file"
        count=$((count + 1))
    done < <(grep ^nsys/ "$data/public/index.tsv" | cut -f1,7)
    ((count)) || fail "no export was checked"
}

"$@"
