#!/usr/bin/env bash
# The audit command, on logs written here and on real ones where ../shared has them.
source "$(dirname "$0")/lib.sh"
data=$root/../shared/data

# say HOST PID MESSAGE...
say() {
    local host=$1 pid=$2 message
    shift 2
    for message; do
        echo "$host:$pid:$((pid + 40)) [0] NCCL INFO $message"
    done
}

# rank_log RANK NETWORK [SUFFIX OF THE CHANNEL] [MESSAGE...]: one of 6 ranks, two to a host.
rank_log() {
    local rank=$1 network=$2 suffix=${3-/GDRDMA}
    shift $(($# < 3 ? $# : 3))
    local comm="comm 0x5a10 rank $rank"
    say "gpu$((rank / 2))" $((700 + rank % 2)) "cudaDriverVersion 12080" "NCCL version 2.26.5+cuda12.8" \
        "Using network $network" "ncclCommInitRank $comm nranks 6 cudaDev 0 nvmlDev 0 busId 1b000 commId 0x77 - Init START" \
        "$comm nRanks 6 nNodes 3 localRanks 2 localRank $((rank % 2)) MNNVL 0" \
        "ncclCommInitRank $comm nranks 6 cudaDev 0 nvmlDev 0 busId 1b000 commId 0x77 - Init COMPLETE" \
        "Channel 00/0 : ${rank}[0] -> $(((rank + 2) % 6))[0] [send] via NET/$network/0$suffix" \
        "Channel 01/0 : ${rank}[0] -> $((rank ^ 1))[1] via P2P/CUMEM" "$@"
}

healthy() {
    for rank in 0 1 2 3 4 5; do rank_log $rank IB; done
}

choose() {
    say gpu0 700 "$1: $2 Bytes -> Algo $3 proto ${4:-SIMPLE} channel{Lo..Hi}={0..3}"
}

# audit CODE FILTER ARGUMENT...
audit() {
    local code=$1 filter=$2
    shift 2
    expect_exit "$code" "$harness" audit --json "$@"
    jq -e "$filter" log >/dev/null || fail "audit $*: not true: $filter"
}

# outcome OUTCOME PART-OF-THE-REASON ARGUMENT...
outcome() {
    local code=1 filter=".expectations[0] | .outcome == \"$1\" and (.reason | contains(\"$2\"))"
    [[ $1 != met ]] || code=0
    shift 2
    audit $code "$filter" "$@"
}

test_a_healthy_job_is_described_with_its_proofs() { # offline
    { healthy; choose AllReduce 1024 TREE LL; choose AllReduce 3000 TREE LL; choose AllReduce 1048576 RING; } >job.log
    audit 0 '.nccl_version == "2.26.5" and .networks == ["IB"] and .transports == ["NET/IB", "P2P"]
        and .algorithms == ["Ring", "Tree"] and .collnet == "absent" and .nvls == "unknown"
        and [.ranks, .nodes, .processes] == [6, 3, 6] and .findings == []
        and [.choices[] | [.min_bytes, .max_bytes, .algorithm, .protocol, .calls]]
            == [[1024, 3000, "Tree", "LL", 2], [1048576, 1048576, "Ring", "Simple", 1]]' job.log
    jq -r '.. | .proof? // empty | "\(.line):\(.text)"' log >proofs
    [[ $(wc -l <proofs) -gt 5 ]] || fail "too few proofs"
    ! grep -vxFf <(grep -n '' job.log) proofs || fail "a proof is not its line"
    expect_exit 0 "$harness" audit - --expect-net ib <job.log
    expect_text "ranks 0-5 on gpu0, gpu1, gpu2"
    expect_text "PASS --expect-net ib"
}

test_one_host_on_sockets_is_named() { # offline
    for rank in 0 1 2 3; do rank_log $rank IB >rank$rank.log; done
    for rank in 4 5; do rank_log $rank Socket "" >rank$rank.log; done
    audit 0 '[.findings[] | [.id, .ranks, .hosts, .proof.file]] | unique ==
        [["differs", [4, 5], ["gpu2"], "rank4.log"], ["sockets-between-nodes", [4, 5], ["gpu2"], "rank4.log"]]' rank?.log
    outcome contrary "Socket for ranks 4-5 on gpu2" rank?.log --expect-net IB
}

test_hosts_that_differ_are_named_and_gpus_that_sit_apart_are_not() { # offline
    for rank in 0 1 2 3 4 5; do
        devices="[0]mlx5_0:1/IB [1]mlx5_1:1/IB" level=5 suffix=/GDRDMA
        ((rank / 2 != 1)) || devices="[0]mlx5_0:1/IB"
        ((rank != 5)) || level=0
        ((rank % 2)) || suffix=
        rank_log $rank IB "$suffix" "NET/IB : Using $devices [RO]; OOB eth0:192.0.2.1<0>" \
            "NCCL_NET_GDR_LEVEL set by environment to $level."
    done >job.log
    audit 0 '[.findings[] | [.message, .ranks]] ==
        [["InfiniBand devices: 1, where 4 other processes have 2", [2, 3]],
         ["setting: NCCL_NET_GDR_LEVEL=0, where 5 other processes have NCCL_NET_GDR_LEVEL=5", [5]]]' job.log
    { rank_log 0 IB; rank_log 2 IB | sed s/2.26.5/2.27.3/; } >tie.log
    audit 0 '[.findings[].ranks] == [[0], [2]]' tie.log
}

test_a_network_needs_a_channel_and_no_exception() { # offline
    healthy >job.log
    outcome met "via IB" job.log --expect-net IB
    outcome contrary "is IB" job.log --expect-net IBext
    grep -v NET/ job.log | sed 's/nNodes 3/nNodes 1/' >one-node.log
    outcome unproven "one node" one-node.log --expect-net IB
    { healthy; echo "nel 02/0 : 1[1] -> 3[1] [send] via NET/Socket/0"; } >torn.log
    outcome contrary "channels go via Socket" torn.log --expect-net IB
    { printf 'nd] via NET/Socket '; healthy; } >torn.log
    outcome contrary "channels go via Socket" torn.log --expect-net IB
    { healthy; say gpu1 701 "Using network Socket"; } >second-communicator.log
    outcome contrary "rank 3 on gpu1" second-communicator.log --expect-net IB
    expect_json 'any(.findings[]; .id == "network-changed" and .ranks == [3])' log
    { healthy; say gpu1 701 "Using network Socketgpu0:700:740 [0] NCCL INFO Connected all rings"; } >joined.log
    outcome contrary "rank 3 on gpu1" joined.log --expect-net IB
    : >empty.log
    outcome unproven "empty.log holds no line" job.log empty.log --expect-net IB
    outcome unproven "no line names a network" empty.log --expect-net IB
    echo "NCCL version 2.26.5+cuda12.8" >quiet.log
    outcome unproven "no line of quiet.log" job.log quiet.log --expect-net IB
}

test_an_algorithm_needs_every_choice() { # offline
    { healthy; say gpu0 700 "NCCL_ALGO set by environment to NVLS" " Algorithm | NVLS | NVLSTree |"; } >job.log
    outcome unproven TUNING job.log --expect-algo NVLS
    choose AllReduce 4096 NVLS_TREE >>job.log
    outcome met NVLSTree job.log --expect-algo nvlstree
    outcome contrary "AllReduce of 4 KiB used NVLSTree" job.log --expect-algo NVLS
    choose Broadcast 8 RING >>job.log
    outcome contrary "Broadcast of 8 B used Ring" job.log --expect-algo NVLSTree
    outcome met AllReduce job.log --expect-algo allreduce:NVLSTree
    outcome unproven AllGather job.log --expect-algo AllGather:Ring
    say gpu0 700 "512 Bytes -> Algo 1 proto 1 time 8.25" >numbered.log
    outcome met Ring numbered.log --expect-algo Ring
    expect_json '.choices[0] | .function == null and .protocol == "LL128"' log
    outcome unproven "do not name the function" numbered.log --expect-algo AllReduce:Ring
    say gpu0 700 "AllGather: 512 Bytes -> Algo 6 proto 2 time 8.25" >named.log
    outcome met PAT named.log --expect-algo AllGather:PAT
}

test_offload_that_is_only_ready_does_not_pass() { # offline
    { healthy; say gpu0 700 "NVLS multicast support is available on dev 0" \
        "8 coll channels, 8 collnet channels, 16 nvls channels, 8 p2p channels, 2 p2p channels per peer"; } >job.log
    outcome unproven "NVLS was set up, but" job.log --expect-nvls
    outcome contrary "CollNet was not set up" job.log --expect-collnet
    say gpu0 700 "CollNet 00/0 : 0 [receive] via COLLNET/SHARP/0/GDRDMA" >>job.log
    choose AllReduce 64 RING >>job.log
    outcome contrary "no collective chose NVLS" job.log --expect-nvls
    outcome contrary "no collective chose CollNet" job.log --expect-collnet
    expect_json '.nvls == "ready" and .collnet == "ready"' log
    # Across nodes, the NVLS algorithm goes through CollNet.
    choose AllReduce 1048576 NVLS >>job.log
    audit 0 '.nvls == "used" and .collnet == "used"' job.log --expect-nvls --expect-collnet
    say gpu2 700 "Failed to bind NVLink SHARP (NVLS) Multicast memory of size 2097152 : CUDA error 2" >>job.log
    outcome contrary "rank 4 on gpu2" job.log --expect-nvls
    say gpu0 700 "AllReduce [Symmetric]: 64 Bytes -> Kernel AllReduce_AGxLL_R nchannels 1 nthreads 512" >symmetric.log
    outcome contrary "no collective chose" symmetric.log --expect-nvls
    sed -i s/AGxLL_R/AGxLLMC_R/ symmetric.log
    outcome met NVLS symmetric.log --expect-nvls
}

test_plugin_states_in_each_wording() { # offline
    while IFS='|' read -r state first second; do
        say a 1 "$first" "${second:-cudaDriverVersion 12020}" "Using network Socket" >plugin.log
        audit 0 ".plugin == \"$state\"" plugin.log
    done <<'EOF'
not-found|NET/Plugin : Plugin load (libnccl-net.so) returned 2 : libnccl-net.so: cannot open shared object file: No such file or directory|NET/Plugin : No plugin found, using internal implementation
not-found|NET/Plugin: No plugin found (libnccl-net.so)|TUNER/Plugin: Plugin name set by env to x
unloadable|NET/Plugin: libnccl-net.so: libfabric.so.1: cannot open shared object file: No such file or directory
rejected|NET/Plugin: Failed to find ncclNetPlugin_v7 symbol.|NET/Plugin: Failed to find ncclNetPlugin_v6 symbol.
accepted|NET/Plugin: Failed to find ncclNetPlugin_v6 symbol.|NET/Plugin: Loaded net plugin Old (v5)
accepted|NET/Plugin: Failed to find ncclCollNetPlugin_v8 symbol.
accepted|Successfully loaded external plugin libnccl-net.so|Failed to initialize NET plugin IB
init-failed|NET/Plugin: Loaded net plugin Fast Net (v11)|Failed to initialize NET plugin Fast Net
EOF
}

test_labels_tears_and_encodings_change_nothing() { # offline
    { healthy; choose AllReduce 4096 RING; } >plain.log
    local facts='del(.files) | del(.. | .proof?)' form
    "$harness" audit --json plain.log | jq "$facts" >expected
    sed 's/^/[1,3]<stdout>:/' plain.log >mpirun.log
    sed 's/^/ 3: [2026-03-04 05:06:07] /' plain.log >srun.log
    sed 's/$/\r/' plain.log | iconv -t UTF-16 >windows.log
    sed '/Bytes/s/^/  4096  1024  float  sum  -1/' plain.log >in-a-row.log
    sed '/gpu1:701.*COMPLETE/s/^gpu1/u1/; /gpu2:700.*P2P/s/^/gp/' plain.log | sed 's/^\(gpu[02]\):701:/\1:9701:/' >torn.log
    sed '/gpu1:700.*Driver/s/^/gpu0:700:740 [0] NCCL INFO Using network So/' plain.log >joined.log
    head -c -1 plain.log >unended.log
    tr '\n' ' ' <plain.log >flattened.log
    sed 's/^/\x1b[36m(Worker pid=7)\x1b[0m /; s/$/\x1b[32m [repeated 2x across cluster]\x1b[0m/' plain.log >ray.log
    sed 's/^/{"log":"/; s/$/\\n","stream":"stdout"}/' plain.log >container.log
    sed 's/ network / network\xc2\xa0/; s/ - / \xe2\x80\x93 /' plain.log >pasted.log
    for form in mpirun srun windows in-a-row torn joined unended flattened ray container pasted; do
        "$harness" audit --json $form.log | jq "$facts" | diff expected - || fail "$form.log reads differently"
    done
}

test_warnings_are_grouped_and_stay_text() { # offline
    for peer in 1 2 3; do
        printf '\n[2026-03-04 05:06:07] gpu0:700:740 [0] transport/net_ib.cc:2453 (ncclIbTest) NCCL WARN NET/IB: error from 192.0.2.%d<7> \033[2J\377\n' $peer
    done >job.log
    audit 0 '[.warnings[] | [.lines, .hosts, .proof.line]] == [[3, ["gpu0"], 2]]' job.log
    expect_exit 0 "$harness" audit job.log
    expect_no_text $'\033'
    for word in {a..z}{a..z}; do echo "a:1:1 [0] x.cc:1 NCCL WARN $word"; done >many.log
    audit 0 '(.warnings | length) == 512 and .warnings_not_listed == 676 - 512' many.log
}

test_bad_usage_and_input_are_refused() { # offline
    echo hello >other.txt
    expect_exit 2 "$harness" audit other.txt
    expect_text "NCCL_DEBUG=INFO"
    expect_exit 2 "$harness" audit absent.log
    expect_exit 2 "$harness" audit .
    expect_exit 2 "$harness" audit
    healthy >job.log
    expect_exit 2 "$harness" audit job.log --expect-algo Rign
    expect_text "not 'Rign'"
    expect_exit 2 "$harness" audit job.log --expect-algo Gather:Ring
    head -c 17M /dev/zero | tr '\0' x >>job.log
    expect_exit 2 "$harness" audit job.log
    expect_text "job.log:49: the line is longer"
}

test_published_logs() { # offline
    [[ -d $data/public/nccl-logs ]] || skip "../shared/data/public is absent"
    local logs=$data/public/nccl-logs
    brief() {
        audit 0 "[.nccl_version, .networks, .transports, .algorithms, .nvls, .collnet, .ranks, .processes,
            ([.choices[].calls] | add // 0), ([.warnings[].lines] | add // 0), [.findings[].id]] == $2" "$logs/$1"*
    }
    brief 2.18 '["2.18.3", ["AWS Libfabric"], ["NET/AWS Libfabric", "P2P"], [], "absent", "absent", 16, 16, 0, 0, []]'
    brief 2.20 '["2.20.5", ["Socket"], ["NET/Socket", "P2P"], [], "absent", "absent", 8, 8, 0, 0, ["sockets-between-nodes"]]'
    brief 2.23 '["2.23.4", ["IBext_v8"], ["COLLNET/SHARP"], [], "unknown", "ready", 8, 1, 0, 1, ["init-incomplete"]]'
    brief 2.27 '["2.27.7", ["IB"], ["P2P"], ["Ring"], "absent", "absent", 2, 1, 495, 0, []]'
    brief 2.28 '["2.28.9", ["IB"], ["NET/IB", "P2P"], [], "ready", "absent", 16, 16, 0, 0, []]'
    brief 2.29 '["2.29.2", ["Socket"], [], ["NVLS"], "used", "absent", 6, 1, 654, 0, ["plugin-init-failed"]]'
}

# What a scenario's settings and return codes imply, as a filter on the JSON.
implied() {
    local minor=$1 scenario=$2 settings=$3 result=$4
    local plugin=not-found network='["Socket"]' nvls=absent collnet=absent forced=${scenario#algo-}
    forced=${forced%%-*}
    case $scenario in
    plugin-none) ((minor < 27)) || plugin=unknown ;;
    plugin-nosym | plugin-old | plugin-collonly) plugin=rejected ;;
    plugin-zerodev | plugin-initfail*) plugin=accepted && ((minor < 28)) || plugin=init-failed ;;
    plugin-good-net-socket) plugin=accepted ;;
    plugin-good* | plugin-shortname) plugin=used network='["Example"]' ;;
    algo-NVLSTree-one-node) nvls=ready ;;
    algo-NVLS-supported) nvls=used ;;
    algo-NVLS-supported-2ranks) ((minor < 28)) || nvls=used ;;
    algo-CollNet*-supported) collnet=used ;;
    algo-CollNetDirect-no-nvswitch) collnet=ready ;;
    esac
    [[ $scenario != algo-* || $settings != *NCCL_NET_PLUGIN* ]] || plugin=used network='["Example"]'
    [[ $minor/$scenario != 28/plugin-good-second-comm ]] || network='["Example", "Socket"]'
    ((minor > 19)) || nvls=${nvls/used/ready} collnet=${collnet/used/ready}
    echo ".plugin == \"$plugin\""
    if [[ $result != init=0* ]]; then
        echo 'and .algorithms == [] and ([.nvls, .collnet] - ["absent", "unknown"] == [])'
        return
    fi
    echo "and .networks == $network and .nvls == \"$nvls\" and .collnet == \"$collnet\""
    [[ "$nvls $collnet" != *used* ]] || echo "and any(.algorithms[]; . == \"$forced\")"
    [[ $settings == *PPN* && $network == *Socket* ]] && echo and || echo "and false =="
    echo 'any(.findings[]; .id == "sockets-between-nodes")'
    # Each collective that returned 0 has its line, and each that returned 5 its warning.
    local ran refused
    ran=$(grep -oE '\b[A-Z]{2}\w*=0' <<<"$result" | wc -l)
    refused=$(grep -oE '\b[A-Z]{2}\w*=5' <<<"$result" | wc -l)
    ((minor > 19)) || ran=0
    echo "and ([.choices[].calls] | add // 0) == $ran"
    echo "and ([.warnings[] | select(.message | contains(\"algorithm/protocol\")).lines] | add // 0) == $refused"
}

test_logs_of_each_release() { # offline
    [[ -e $data/nccl-releases/index.tsv ]] || skip "../shared/data/nccl-releases is absent"
    local version scenario ranks settings result minor count=0
    while IFS='|' read -r version scenario ranks settings result; do
        minor=$(cut -d. -f2 <<<"$version")
        audit 0 ".nccl_version == \"$version\" and (.ranks // $ranks) == $ranks and
            $(implied "$minor" "$scenario" "$settings" "$result")" "$data/nccl-releases/$version/$scenario.log"
        count=$((count + 1))
    done < <(tail -n +2 "$data/nccl-releases/index.tsv" | tr '\t' '|')
    [[ $count == $(find "$data/nccl-releases/" -name '*.log' | wc -l) ]] || fail "only $count logs were checked"
}

test_lines_of_2_31_and_2_32() { # offline
    {
        rank_log 0 IB
        say gpu0 700 'AllGather [Hierarchical CE]: 4096 Bytes -> Rail ring RMA proxy + CE' \
            'AllReduce: 4096 Bytes -> Algo NVLS proto SIMPLE channel{Lo..Hi}={0..3} cgaClusterSize 4' \
            'NVLS multicast support is available on dev 0, transport enabled, symmetric multimem enabled'
        echo '[2026-01-02 03:04:05] gpu0:700:740 [0] init.cc:9 (commAlloc) NCCL ATTN a setting is deprecated'
        echo 'gpu0:700:740 [0] tuning.cc:7 (pick) NCCL WARN No algorithm/protocol nor symKernelId available for function Reduce with datatype ncclInt8'
    } >new.log
    audit 0 '[.. | strings] | any(. == "CopyEngine") and any(. == "no-algorithm") and any(. == "a setting is deprecated")' new.log --expect-nvls
    echo 'gpu0:700 NCCL DIAG === NCCL Diagnostics ===' >diag.log
    outcome met 'used NVLS' new.log diag.log --expect-nvls
}

"$@"
