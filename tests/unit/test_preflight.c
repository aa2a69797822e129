#include "unit.h"

#include "run/settings.h"
#include "run/supervisor/preflight.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define RANKS 8

static nh_roster roster;
static nh_run_options options;
static nh_preflight result;

static int fill_roster(void **state)
{
    (void)state;
    options = (nh_run_options){0};
    roster = (nh_roster){RANKS, calloc(RANKS, sizeof(nh_probe)), calloc(RANKS, sizeof(nh_strings))};
    for (int rank = 0; rank < RANKS; rank++)
        roster.probes[rank] = (nh_probe){.host = {rank < 4 ? 'a' : 'b'},
                                         .uuid = {(unsigned char)rank},
                                         .nccl_version = 22809,
                                         .driver = "580.65",
                                         .driver_version = 13000};
    return 0;
}

static int free_roster(void **state)
{
    (void)state;
    nh_roster_free(&roster);
    return 0;
}

static int check(void)
{
    nh_strings_free(&result.errors);
    nh_strings_free(&result.warnings);
    result = (nh_preflight){0};
    nh_preflight_check(&options, &roster, &result);
    return result.exit_code;
}

static void set(int first, int last, const char *setting)
{
    for (int rank = first; rank <= last; rank++) {
        nh_strings_add(&roster.settings[rank], setting);
        nh_strings_sort(&roster.settings[rank]);
    }
}

TEST(ranks_on_one_gpu_are_listed)
{
    assert_int_equal(check(), 0);
    roster.probes[2].uuid[0] = 0;
    roster.probes[7].uuid[0] = roster.probes[6].uuid[0] = 5;
    assert_int_equal(check(), 3);
    assert_contains(result.errors.items[0], "ranks 0 and 2 are both on GPU");
    assert_contains(result.errors.items[0], "ranks 0,2,5-7 share GPUs");
    options.share_gpu = true;
    assert_int_equal(check(), 0);
}

TEST(a_rank_that_cannot_run_is_named)
{
    roster.probes[1] = (nh_probe){.exit_code = 3, .error = "dead", .host = "b"};
    assert_int_equal(check(), 3);
    assert_string_equal(result.errors.items[0], "rank 1 (b): dead");
    assert_true(result.names_ranks);
}

TEST(the_size_of_the_job_is_checked)
{
    options = (nh_run_options){.expect_ranks = RANKS, .expect_nodes = 2};
    assert_int_equal(check(), 0);
    options = (nh_run_options){.expect_ranks = 16, .expect_nodes = 4};
    assert_int_equal(check(), 3);
    assert_contains(result.errors.items[0], "--expect-ranks is 16, but MPI sees 8");
    assert_contains(result.errors.items[1], "--expect-nodes is 4, but the ranks are on 2");
}

TEST(only_differing_releases_cannot_be_allowed)
{
    for (int rank = 4; rank < RANKS; rank++) {
        roster.probes[rank].nccl_bytes = 7;
        roster.probes[rank].driver[2] = '1';
    }
    assert_int_equal(check(), 3);
    assert_contains(result.errors.items[0], "2.28.9 in a file of 7 bytes on ranks 4-7");
    assert_contains(result.errors.items[1], "580.65 for CUDA 13.0 on ranks 0-3; 581.65");
    options.allow_differences = true;
    assert_int_equal(check(), 0);
    assert_int_equal(result.warnings.count, 2);
    roster.probes[1].nccl_version = 22203;
    assert_int_equal(check(), 3);
    assert_contains(result.errors.items[0], "2.28.9 on ranks 0,2-7; 2.22.3 on rank 1");
}

TEST(settings_are_compared_unless_they_are_a_ranks_own)
{
    set(0, 7, "NCCL_PROTO=LL");
    set(0, 3, "NCCL_IB_HCA=mlx5_0");
    set(4, 7, "NCCL_IB_HCA=mlx5_1");
    set(0, 0, "NCCL_DEBUG=INFO");
    set(2, 2, "NCCL_HOSTID=x");
    set(1, 1, "CUDA_VISIBLE_DEVICES=1");
    assert_int_equal(check(), 0);
    set(0, 2, "NCCL_NET=IB");
    set(3, 3, "NCCL_NET=Socket");
    set(0, 7, "NCCL_NET_GDR_READ=1");
    set(5, 6, "NCCL_TOKEN=0123abcd");
    assert_int_equal(check(), 3);
    assert_int_equal(result.errors.count, 2);
    assert_contains(result.errors.items[0], "NCCL_NET differs among the ranks: IB on ranks 0-2; "
                                            "Socket on rank 3; unset on ranks 4-7.");
    assert_contains(result.errors.items[1], "unset on ranks 0-4,7; a value on ranks 5-6.");
}

TEST(clearing_takes_only_tuning_and_allows_for_the_files)
{
    char path[] = "/tmp/nh-conf-XXXXXX";
    int fd = mkstemp(path);
    dprintf(
        fd,
        "# "
        "site\nNCCL_IB_HCA=mlx5_3\nNCCL_SOCKET_IFNAME=ib0\nNCCL_PROTO=LL\nNCCL_MAX_NCHANNELS=1\n");
    close(fd);
    setenv("NCCL_CONF_FILE", path, 1);
    setenv("NCCL_SOCKET_IFNAME", "lo", 1);
    setenv("NCCL_ALGO", "Tree", 1);
    setenv("NCCL_FASTRAK_IFNAME", "eth1", 1);
    nh_settings_clear_tuning();
    unlink(path);
    assert_string_equal(getenv("NCCL_FASTRAK_IFNAME"), "eth1");
    assert_string_equal(getenv("NCCL_SOCKET_IFNAME"), "lo");
    assert_string_equal(getenv("NCCL_CONF_FILE"), path);
    assert_null(getenv("NCCL_ALGO"));
    assert_string_equal(getenv("NCCL_PROTO"), "LL,Simple");
    assert_string_equal(getenv("NCCL_MAX_NCHANNELS"), "");
}

#define R(test) cmocka_unit_test_setup_teardown(test, fill_roster, free_roster)
RUN_TESTS(R(ranks_on_one_gpu_are_listed), R(a_rank_that_cannot_run_is_named),
          R(the_size_of_the_job_is_checked), R(only_differing_releases_cannot_be_allowed),
          R(settings_are_compared_unless_they_are_a_ranks_own),
          T(clearing_takes_only_tuning_and_allows_for_the_files))
