/* Reading hardware, from a made-up sysfs and NVML, and what the readings amount to. */
#include "hardware/survey.h"

#include "base/memory.h"
#include "unit.h"

#include <fnmatch.h>
#include <stdio.h>

#define SWITCH "/sys/devices/pci0000:16/0000:16:01.0/0000:17:00.0/"

static const char *changed[2];

static bool answer_for(nh_sysfs_request request, const char *path, char *answer, size_t size)
{
    const char *const files[][2] = {
        {changed[0] ? changed[0] : "", changed[1]},
        {"class/infiniband", "mlx5_0,mlx5_1,mlx5_10,"},
        {"bus/pci/devices/0000:1b:00.0", SWITCH "0000:18:00.0/0000:1b:00.0"},
        {"*/mlx5_0/device", "/sys/devices/pci0000:30/0000:30:01.0/0000:31:00.0"},
        {"*/mlx5_1*/device", SWITCH "0000:19:00.0/0000:1c:00.0"},
        {"*/mlx5_1/*/rate", "400 Gb/sec (4X NDR)\n"},
        {"*/rate", "100 Gb/sec (4X EDR)\n"},
        {"*/state", "4: ACTIVE\n"},
        {"*_link_width", "16\n"},
        {"*/max_link_speed", "32.0 GT/s PCIe\n"},
        {"*/link_downed", "7\n"}};
    (void)request;
    for (size_t i = 0; i < NH_COUNT(files); i++)
        if (fnmatch(files[i][0], path, 0) == 0)
            return snprintf(answer, size, "%s", files[i][1]) > 0;
    return false;
}

static nh_hardware read_with(const char *pattern, const char *content, const char *wanted)
{
    nh_hardware h;
    changed[0] = pattern;
    changed[1] = content;
    nh_hardware_read(&(nh_hardware_source){.sysfs = answer_for}, "0000:1B:00.0", wanted, &h);
    return h;
}

TEST(a_gpu_gets_its_nearest_and_fastest_adapter)
{
    nh_hardware h = read_with(NULL, NULL, NULL);
    assert_string_equal(h.nics, "mlx5_1");
    assert_true(h.nics_share_switch);
    assert_near(h.nic_GBs, 48);
    assert_near(read_with("*/device/max_link_speed", "16.0 GT/s PCIe", NULL).nic_GBs, 24);
    assert_string_equal(read_with(NULL, NULL, "^=mlx5_1:1").nics, "mlx5_10");
    h = read_with(NULL, NULL, "^mlx5_1");
    assert_string_equal(h.nics, "mlx5_0");
    assert_false(h.nics_share_switch);
}

TEST(what_cannot_be_read_is_unknown)
{
    nh_hardware h = read_with("*", "", NULL);
    assert_true(h.nvlinks == NH_UNKNOWN && h.nic_Gbs == NH_UNKNOWN && h.pcie.width == NH_UNKNOWN);
    for (size_t i = 0; i < NH_COUNTER_COUNT; i++)
        assert_true(h.counters[i] == NH_UNKNOWN);
}

TEST(this_machines_sysfs_is_read_in_all_three_ways)
{
    char answer[4096];
    nh_hardware_source source = nh_hardware_source_open();
    assert_false(source.sysfs(NH_SYSFS_READ, "no/such/file", answer, sizeof(answer)));
    if (!source.sysfs(NH_SYSFS_LIST, "devices/system", answer, sizeof(answer)))
        skip();
    assert_contains(answer, "cpu,");
    assert_true(source.sysfs(NH_SYSFS_RESOLVE, "devices/system/../system", answer, sizeof(answer)));
    assert_string_equal(answer, "/sys/devices/system");
    assert_true(source.sysfs(NH_SYSFS_READ, "devices/system/cpu/online", answer, sizeof(answer)));
    assert_contains(answer, "0");
}

/* Three hosts of one GPU, of which the last has these readings. */
static void judge(nh_hardware first, nh_hardware last, const char *cause, const char *words)
{
    NH_AUTO(nh_cluster) c = {.hosts = nh_calloc(3, sizeof(nh_cluster_host)), .host_count = 3};
    NH_AUTO(nh_cluster_findings) found = {0};
    nh_survey ranks[3];
    for (int i = 0; i < 3; i++) {
        nh_hardware sound = read_with(NULL, NULL, NULL);
        sound.nvlinks = sound.switch_links = 18;
        ranks[i] = (nh_survey){"H100", true, i < 2 ? sound : first, i < 2 ? sound : last, 0, 1};
        c.hosts[i].gpu_count = nh_rank_set_add(&c.hosts[i].ranks, i);
    }
    nh_survey_design(ranks, &c);
    assert_near(c.hosts[2].network_GBs, 48); /* a fault does not lower its own mark */
    nh_survey_judge(ranks, &c, &found);
    assert_int_equal(found.faults.count, cause != NULL);
    assert_int_equal(found.warnings.count, cause == NULL);
    assert_contains(cause ? found.faults.items[0].evidence.data : found.warnings.items[0], words);
    if (cause) {
        assert_string_equal(found.faults.items[0].cause, cause);
        assert_true(nh_rank_set_has(&found.faults.items[0].ranks, 2));
    }
}

TEST(counters_count_by_their_change_and_hosts_by_the_rest)
{
    nh_hardware h = read_with(NULL, NULL, NULL);
    judge(h, read_with("*/link_downed", "9", NULL), "counters", "link_downed rose by 2");
    h.nvlinks = h.switch_links = 16;
    judge(h, h, "port-down", "16 of 18 NVLinks");
    h = read_with("*/device/current_link_width", "8", NULL);
    judge(h, h, NULL, "PCIe x8 of x16");
    h = read_with("*/mlx5_1/*/rate", "200 Gb/sec", NULL);
    judge(h, h, NULL, "200 Gb/s, where other hosts have 400");
    h = read_with("*/mlx5_1*/state", "1: DOWN", NULL);
    judge(h, h, "port-down", "is down");
}

RUN_TESTS(T(a_gpu_gets_its_nearest_and_fastest_adapter), T(what_cannot_be_read_is_unknown),
          T(this_machines_sysfs_is_read_in_all_three_ways),
          T(counters_count_by_their_change_and_hosts_by_the_rest))
