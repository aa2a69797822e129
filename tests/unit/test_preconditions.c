#include "unit.h"

#include "base/files.h"
#include "base/number.h"
#include "cases/precondition_scenarios.h"
#include "cases/preconditions.h"
#include "formats/nccl_log.h"

#include <stdio.h>
#include <stdlib.h>

static const int releases[] = {21806, 21904, 22005, 22105, 22203, 22304, 22403, 22501,
                               22602, 22707, 22803, 22809, 22907, 23007, 23100};

TEST(the_model_agrees_with_each_releases_scenarios)
{
    for (size_t r = 0; r < sizeof(releases) / sizeof(releases[0]); r++) {
        scenario scenarios[SCENARIO_COUNT];
        run_scenarios(releases[r], scenarios);
        for (int i = 0; i < SCENARIO_COUNT; i++)
            if (strcmp(scenarios[i].expected, scenarios[i].modelled) != 0)
                fail_msg("%d, %s: %s, expected %s", releases[r], scenarios[i].name,
                         scenarios[i].modelled, scenarios[i].expected);
    }
}

TEST(the_newest_abi_in_range_is_taken)
{
    uint32_t exported = 1 << 5 | 1 << 8 | 1 << 10 | 1 << 12 | 1 << 13;
    const int expected[][2] = {{21806, 5},  {22203, 8},  {22501, 8},
                               {22602, 10}, {22907, 10}, {23007, 12}};
    for (size_t i = 0; i < 6; i++)
        assert_int_equal(chosen_abi(expected[i][0], exported), expected[i][1]);
}

TEST(release_2_18_refuses_only_what_it_left_on)
{
    machine m = {.release = 21806, .nodes = 1, .fewest_local_ranks = 4, .most_local_ranks = 4};
    const int codes[][2] = {
        [COLLNET_DIRECT] = {0, 0}, [COLLNET_CHAIN] = {0, 0}, [NVLS] = {3, 0}, [NVLS_TREE] = {0, 3}};
    for (m.nodes = 1; m.nodes <= 2; m.nodes++) {
        for (algorithm a = COLLNET_DIRECT; a < ALGORITHM_COUNT; a++) {
            int code;
            assert_int_equal(predict_forced(&m, a, &code),
                             codes[a][m.nodes - 1] ? REFUSED : FELL_BACK);
            assert_int_equal(code, codes[a][m.nodes - 1]);
        }
    }
}

/* The machine that a row of the index describes. */
static machine machine_of(int release, int ranks, const char *settings)
{
    const char *per_node = strstr(settings, "PPN=");
    int local = per_node ? (int)strtol(per_node + 4, NULL, 10) : ranks;
    bool plugin = strstr(settings, "NCCL_NET_PLUGIN=");
    return (machine){.release = release,
                     .nodes = ranks / local,
                     .fewest_local_ranks = local,
                     .most_local_ranks = local,
                     .nvswitch = !strstr(settings, "FAKE_TOPO=pcie"),
                     .plugin_network = plugin,
                     .collnet_symbol = plugin,
                     .collnet_init = true,
                     .collnet_devices = true,
                     .collnet_enable = strstr(settings, "NCCL_COLLNET_ENABLE=1"),
                     .collnet_node_threshold = 2,
                     .collnet_channels = true,
                     .collnet_setup = !strstr(settings, "CONNFAIL"),
                     .nvls_enable = strstr(settings, "NCCL_NVLS_ENABLE=1") ? 1 : 2,
                     .multicast_api = true,
                     .multicast = strstr(settings, "FAKE_TOPO=nvls"),
                     .compute_capability = 90};
}

/* Returns whether the row is of a forced offload algorithm. */
static bool check_row(char *line)
{
    const char *version = strsep(&line, "\t");
    const char *name = strsep(&line, "\t");
    const char *ranks = strsep(&line, "\t");
    const char *settings = strsep(&line, "\t");
    const char *forced = line ? strstr(settings, "NCCL_ALGO=") : NULL;
    const char *result = line ? strstr(line, "AR4K=") : NULL;
    char wanted[32];
    if (!forced || !result || sscanf(forced, "NCCL_ALGO=%31s", wanted) != 1 ||
        algorithm_named(wanted) < COLLNET_DIRECT)
        return false;
    char *patch;
    int release = 20000 + 100 * (int)strtol(version + 2, &patch, 10);
    release += (int)strtol(patch + 1, NULL, 10);
    machine m = machine_of(release, (int)strtol(ranks, NULL, 10), settings);
    int code;
    forced_outcome predicted = predict_forced(&m, algorithm_named(wanted), &code);

    char path[512];
    nh_nccl_log log = {0};
    nh_error error;
    snprintf(path, sizeof(path), NH_SHARED "/nccl-releases/%s/%s.log", version, name);
    assert_true(nh_nccl_log_read(&log, path, &error));
    bool ran = nh_nccl_log_find(&log, NH_LOG_ALGORITHM, wanted);
    nh_nccl_log_free(&log);
    if (code != result[5] - '0' || (release >= 22000 && ran != (predicted == RAN_AS_ASKED)))
        fail_msg("%s %s: predicted %s with %d", version, name, forced_outcome_names[predicted],
                 code);
    return true;
}

TEST(the_model_predicts_what_real_nccl_did)
{
    nh_text index = {0};
    nh_error error;
    if (!nh_read_text_file(NH_SHARED "/nccl-releases/index.tsv", NH_MIB, &index, &error))
        skip();
    int checked = 0;
    for (char *rest = index.data; rest;)
        checked += check_row(strsep(&rest, "\n"));
    print_message("%d runs of real NCCL predicted\n", checked);
    assert_true(checked >= 80);
    nh_text_free(&index);
}

RUN_TESTS(T(the_model_agrees_with_each_releases_scenarios), T(the_newest_abi_in_range_is_taken),
          T(release_2_18_refuses_only_what_it_left_on), T(the_model_predicts_what_real_nccl_did))
