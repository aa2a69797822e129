#!/usr/bin/env bash
# The offload suite, and --expect-net and the like.
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
unset NCCL_NET NCCL_NET_PLUGIN NCCL_ALGO NCCL_PROTO
recorded=$root/../shared/data/recorded/offload
offload_hardware=(--sim-fabric 'nvls,sharp' --sim-hosts 2)

# expect_row FILE START: a line of the CSV starts so.
expect_row() {
    grep -q "^$2" "out/$1.csv" || fail "no row of $1 starts with $2: $(cat "out/$1.csv")"
}

without_hardware() {
    sim 0 4 offload --sim-nccl "$1"
    expect_json '[.cases[] | select(.status == "skip") | .name | sub("@.*"; "")] | unique == ["offload/plugin", "offload/plugin-symbols", "offload/speed"]'
    expect_case offload/speed@NVLS.1 skip '[]' 'HARDWARE_BLOCKED: a GPU does not support multicast'
    expect_case offload/speed@CollNetChain.2 skip '[]' "HARDWARE_BLOCKED: the network in use is not a plugin's"
    expect_row plugin_runtime 'no_devices,1,1,0,1,1,6,Socket'
    expect_row plugin_runtime 'bad_abi,1,0,0,1,1,0,Socket'
    expect_row plugin_runtime 'missing,0,0,0,1,1,0,Socket'
    expect_row nvls_capability '3,0,90,0,'
    for algorithm in CollNetDirect CollNetChain NVLS NVLSTree; do
        expect_row forced_algorithm_fallback "$algorithm,$2"
    done
    [[ $(wc -l <out/negative_control_measurements.csv) == 141 ]] || fail "not 140 measurements"
    [[ $(tail -n +2 out/negative_control_paths.csv | cut -d, -f1 | xargs) == \
        "baseline collnet_0 collnet_1 nvls_0 nvls_auto bad_plugin missing_plugin missing_plugin bad_plugin nvls_auto nvls_0 collnet_1 collnet_0 baseline" ]] ||
        fail "the controls did not run forwards and then backwards"
    [[ $(grep -c '^[a-z_01]*,[0-9]*,10,' out/negative_control_summary.csv) == 14 ]] || fail "not 14 medians of 10"
}

with_hardware() {
    sim 0 6 offload --no-skip --sim-nccl "$1" "${offload_hardware[@]}"
    expect_row plugin_runtime 'site,1,1,1,0,1,6,SimSharp'
    expect_row plugin_runtime 'bad_abi,1,0,0,0,1,0,IB'
    expect_row plugin_symbols 'collnet,6,ncclCollNetPlugin_v6,1,1'
    expect_row plugin_symbols "net,$2,ncclNetPlugin_v$2,0,1"
    expect_no_text "_v$(($2 + 1))" out/plugin_symbols.csv
    expect_row forced_algorithm_fallback 'CollNetDirect,0,2,CollNetDirect,0,0,ran as asked'
    expect_row forced_algorithm_fallback 'NVLSTree,0,5,NVLSTree,0,0,ran as asked'
    [[ $(wc -l <out/offload_speed.csv) == 11 ]] || fail "not five algorithms at two sizes"
    expect_text 'time over Ring'
}

test_2_22_without_hardware() {
    without_hardware 2.22 0,1,Ring,1,0
    [[ -d $recorded ]] || return 0
    for table in offload_source_model:1-5 forced_algorithm_fallback:1-6 negative_control_paths:1-6; do
        diff --strip-trailing-cr <(cut -d, -f "${table#*:}" "out/${table%:*}.csv" | tr -d '"') "$recorded/${table%:*}.csv" ||
            fail "${table%:*} is not as recorded"
    done
}

test_2_28_without_hardware() { without_hardware 2.28 5,-1,,0,0,refused; }
test_2_30_without_hardware() { without_hardware 2.30 5,-1,,0,0,refused; }
test_2_22_with_hardware() { with_hardware 2.22 8; }
test_2_28_with_hardware() { with_hardware 2.28 11; }
test_2_30_with_hardware() { with_hardware 2.30 12; }

test_each_shut_gate_is_named() {
    sim 0 4 offload/forced --sim-fabric nvls,sharp
    expect_case offload/forced@NVLS.1 pass '[]' 'ran as asked'
    expect_case offload/forced@NVLSTree.1 pass '[]' 'refused, since NVLSTree needs more than one node'
    expect_case offload/forced@CollNetChain.1 pass '[]' 'fewer nodes than the CollNet threshold'
    sim 0 4 offload/forced --sim-fabric sharp --sim-hosts 2
    expect_case offload/forced@CollNetChain.1 pass '[]' 'ran as asked'
    expect_case offload/forced@CollNetDirect.1 pass '[]' 'there is no NVSwitch'
    sim 0 4 offload/forced --sim-fabric sharp --sim-hosts 2 --sim-fault offload-setup
    expect_case offload/forced@CollNetChain.1 pass '[]' 'could not connect'
    sim 0 2 offload/forced --sim-fabric nvls --sim-nccl 2.22
    expect_case offload/forced@NVLS.1 pass '[]' 'fell back to Ring, since a node has fewer than 3 GPUs'
}

test_offload_that_is_claimed_and_not_used_fails() {
    sim 1 6 offload/forced offload/speed --sim-nccl 2.22 "${offload_hardware[@]}" --sim-fault idle-offload
    expect_case offload/forced@CollNetChain.1 fail '[]' "observed 'fell back' (ncclSuccess, algorithm 'Ring'), but predicted 'ran as asked'"
    expect_case offload/speed@NVLS.1 fail '[]' "NCCL ran 'Ring'"
    expect_no_text NVLS out/offload_speed.csv
    sim 1 4 offload/model offload/forced --sim-fabric nvls --sim-fault offload-setup
    expect_case offload/model fail '[]' 'every precondition of NVLS holds'
    expect_case offload/forced@NVLS.1 fail '[]' "observed 'refused'"
    sim 1 4 offload/capability --sim-fabric nvls --sim-fault no-multicast:rank=2
    expect_case offload/capability fail '[2]' 'no multicast support, unlike other GPUs'
}

test_offload_in_a_negative_control_fails() {
    sim 1 2 offload/control --sim-fault stray-offload
    expect_case offload/control@nvls_0.1 fail '[]' "algorithm 'NVLS'"
    expect_row negative_control_paths 'nvls_0,1,0,0,1,0'
}

test_a_site_plugin_that_is_not_used_fails() {
    local plugins=$build/lib/nccl-harness/plugins
    NCCL_NET_PLUGIN=$plugins/libnccl-net-nh-no-devices.so sim 1 2 'offload/plugin*' --sim-hosts 2
    expect_case offload/plugin-symbols pass '[]' 'Net v6'
    expect_case offload/plugin@site.1 fail '[0,1]' 'falls back to sockets between hosts'
    mkdir site
    cp "$plugins/libnccl-net-nh-bad-abi.so" site/libnccl-net.so
    LD_LIBRARY_PATH=$PWD/site:${LD_LIBRARY_PATH:-} sim 1 2 offload/plugin-symbols
    expect_case offload/plugin-symbols fail '[0,1]' 'no Net ABI from v6 to v11'
    expect_row plugin_symbols 'net,3,ncclNetPlugin_v3,1,0'
    NCCL_NET_PLUGIN=typo sim 1 2 offload/plugin-symbols
    expect_text "NCCL_NET_PLUGIN is 'typo', but no such library is found"
}

test_tuning_is_cleared_and_what_connects_is_kept() {
    NCCL_ALGO=Bogus NCCL_IB_HCA=mlx5_7 sim 1 2 offload/model offload/path
    expect_case offload/model pass '[]'
    expect_case offload/path fail '[0,1]' Bogus
    expect_text kept.NCCL_IB_HCA=mlx5_7 out/manifest.txt
    expect_no_text kept.NCCL_ALGO out/manifest.txt
}

test_expectations_need_evidence() {
    sim 0 4 group/empty-group "${offload_hardware[@]}" --expect-net simsharp --expect-nvls
    expect_case offload/path pass '[]' '--expect-nvls is met'
    expect_exit 0 "$harness" audit out/nccl-logs/offload/path/*.log --expect-net SimSharp --expect-nvls
    sim 1 4 group/empty-group --sim-hosts 2 --expect-net IB
    expect_case offload/path fail '[0,1,2,3]' Socket
    sim 1 2 group/empty-group --sim-fabric ib --expect-net IB
    expect_case offload/path fail '[]' '--expect-net IB: '
    sim 1 4 group/empty-group --sim-fabric nvls --sim-fault idle-offload --expect-nvls
    sim 1 4 group/empty-group "${offload_hardware[@]}" --expect-collnet
    NCCL_COLLNET_ENABLE=1 sim 0 4 group/empty-group --sim-fabric sharp --sim-hosts 2 --expect-collnet
    sim 1 2 group/empty-group --expect-algo Tree
    NCCL_ALGO=Tree sim 0 2 group/empty-group --expect-algo Tree
    sim 1 1 group/empty-group --expect-algo Ring
}

test_the_plugin_outlives_the_first_case() {
    NCCL_DEBUG=INFO sim 0 2 group/empty-group group/nested-depth-two --sim-fabric sharp
    expect_text 'Using network SimSharp'
    expect_no_text 'Using network IB'
    NCCL_NET_PLUGIN_REF_COUNT=0 NCCL_DEBUG=INFO sim 0 2 group/empty-group group/nested-depth-two --sim-fabric sharp
    expect_text 'Using network IB'
}

test_the_recorded_run_is_reproduced() {
    [[ -d $recorded ]] || skip "there is no ../shared/data"
    expect_exit 0 "$harness" reduce "$recorded" --out out
    diff --strip-trailing-cr {out,"$recorded"}/negative_control_summary.csv || fail "the medians differ"
    expect_json '.ranks == 4 and (.cases | length) == 6'
    for damage in 'measurements 3d' 'measurements 3s/,0,0/,0,7/' 'paths 4s/1,1,0,0,1/1,1,0,1,1/'; do
        rm -rf run
        cp -r --no-preserve=mode "$recorded" run
        sed -i "${damage#* }" "run/negative_control_${damage% *}.csv"
        expect_exit 1 "$harness" reduce run
    done
}

test_2_32_without_hardware() { without_hardware 2.32 5,-1,,0,0,refused; }
test_2_32_with_hardware() { with_hardware 2.32 12; }

test_the_hpcx_plugin_counts_as_infiniband() {
    sim 0 4 group/empty-group --sim-hosts 2 --sim-fabric ibext --expect-net IB
    expect_exit 0 "$harness" audit out/nccl-logs/offload/path/*.log --expect-net ibext
    expect_exit 1 "$harness" audit out/nccl-logs/offload/path/*.log --expect-net IBext_v8
    sim 1 4 group/empty-group --sim-hosts 2 --sim-fabric ib --expect-net IBext
}

test_offload_is_proven_where_no_size_chooses_it() {
    sim 0 4 group/empty-group --sim-fabric nvls --expect-nvls
    expect_case offload/path pass '[]' '--expect-nvls is met'
    expect_no_text NVLS out/raw/rank0_algorithms.csv
    NCCL_ALGO=Ring,NVLS sim 0 5 group/empty-group --sim-fabric nvls --expect-nvls
    NCCL_ALGO=Ring sim 1 5 group/empty-group --sim-fabric nvls --expect-nvls
    NCCL_COLLNET_ENABLE=1 sim 0 4 group/empty-group "${offload_hardware[@]}" --expect-collnet --expect-nvls
    sim 1 4 group/empty-group --sim-fabric nvls --expect-nvls --sim-nccl 2.22 --sim-fault idle-offload
}

test_nvls_between_nodes_needs_two_nics() {
    local one_nic=(--sim-fabric 'nvls,ib,one-nic' --sim-hosts 2)
    sim 0 6 offload/{model,forced,speed} "${one_nic[@]}"
    expect_case offload/forced@NVLSTree.1 pass '[]' 'refused, since NVLS between nodes needs two NICs'
    sim 0 6 offload/forced "${one_nic[@]}" --sim-nccl 2.22
    expect_case offload/forced@NVLSTree.1 pass '[]' 'ran as asked'
    sim 1 6 group/empty-group "${one_nic[@]}" --expect-nvls
    expect_case offload/path fail '[]' 'two NICs'
}

test_settings_that_a_network_needs_are_kept() {
    NCCL_NET=FasTrak NCCL_FASTRAK_IFNAME=eth1 sim 0 4 offload/{model,plugin} --sim-fabric fastrak --sim-hosts 2
    expect_case offload/plugin@site.1 pass '[]' 'data through FasTrak'
    expect_case offload/plugin@missing.1 pass '[]' 'data through Socket'
    expect_text kept.NCCL_FASTRAK_IFNAME= out/manifest.txt
    expect_no_text eth1 out/manifest.txt
}

# NCCL fills in from its configuration files whatever is unset.
test_a_configuration_file_does_not_bring_tuning_back() {
    printf '%s\n' NCCL_ALGO=Bogus NCCL_PROTO=LL NCCL_COMM_BLOCKING=0 NCCL_NET=FasTrak NCCL_FASTRAK_IFNAME=eth1 >site.conf
    export NCCL_CONF_FILE=$PWD/site.conf
    sim 0 4 offload/{model,plugin,forced} --sim-fabric fastrak,nvls --sim-hosts 2
    expect_case offload/model pass '[]'
    expect_case offload/plugin@site.1 pass '[]' 'data through FasTrak'
    expect_case offload/plugin@missing.1 skip '[]' 'sets NCCL_NET=FasTrak'
    echo NCCL_ALGO=Bogus >site.conf
    sim 1 2 group/empty-group --variant plain:NCCL_ALGO= --launches 1
    expect_case group/empty-group@plain.1 pass '[]'
}

test_no_traffic_goes_between_the_nics_of_one_host() {
    sim 0 6 offload/{plugin,control} --no-skip --sim-fabric nvls,ibext,rails --sim-hosts 2
    expect_row negative_control_paths 'baseline,1,1,0,0,1'
    sim 1 6 offload/control --sim-fabric nvls,rails --sim-hosts 2 --sim-fault stray-offload
}

"$@"
