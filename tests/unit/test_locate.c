#include "unit.h"

#include "base/memory.h"
#include "locate/search.h"

#include <stdio.h>

#define MOST_PARTS 600

static int rank_counts[MOST_PARTS];
static int hosts_of[MOST_PARTS];
static int identity[MOST_PARTS];
static nh_part_finding findings[MOST_PARTS];
static nh_search search;
static nh_faults faults;
static int rounds;
static unsigned seed;
static int percent_missed; /* of the trials that should break */

/* A letter for each part. '.' is healthy, and '4' has half the ranks. 's' is slow, 'u' unsteady,
 * 'w' wrong, and 'v' cannot be tried. With a partner, 'n' is slow, 'h' hangs, 'S' sends and 'R'
 * receives wrong data, and 'x' does so only towards other hosts. 'l' is slow, and 'k' wrong, only
 * with its like. 'f' is slow, and 'o' hangs, only in its first pair, and 'a' is wrong only the
 * first time alone. */
static void play(const char *parts, nh_trial *t)
{
    char a = parts[t->parts[0]];
    int b = t->parts[1] < 0 ? 0 : parts[t->parts[1]];
    bool far = b && hosts_of[t->parts[0]] != hosts_of[t->parts[1]];
#define EITHER(letter) (a == (letter) || b == (letter))
    bool slow = EITHER('s') || (b && EITHER('n')) || (a == 'l' && b == 'l') ||
                (t->round == 2 && EITHER('f'));
    bool wrong = EITHER('w') || (b && (EITHER('S') || EITHER('R'))) || (far && EITHER('x')) ||
                 (a == 'k' && b == 'k') || (t->round == 1 && a == 'a');
    wrong &= rand_r(&seed) % 100 >= percent_missed;
    t->result = EITHER('v')                                            ? NH_TRIAL_VOID
                : wrong                                                ? NH_TRIAL_WRONG
                : (b && EITHER('h')) || (t->round == 2 && EITHER('o')) ? NH_TRIAL_HUNG
                                                                       : NH_TRIAL_OK;
    t->seen_by[0] = wrong && b != 'R';
    t->seen_by[1] = wrong && b && a != 'R';
    double median_us = (b ? 400 : 100) * (slow ? 1.3 : 1) * (EITHER('4') ? 2 : 1) *
                       (1 + rand_r(&seed) % 50 / 1000.0);
    *t->times = (nh_trial_times){median_us, median_us * (EITHER('u') ? 3 : 1),
                                 median_us * (EITHER('u') ? 9 : 1.03)};
}

/* '.' passed, '-' not compared, '_' not tested, '?' not localised, 'L' link, 'N' bad.
 * With `per_host` 0 the parts are hosts, and timed; else they are GPUs, after a failure. */
static const char *verdicts_of(const char *parts, int per_host)
{
    static char letters[MOST_PARTS + 1];
    int count = (int)strlen(parts);
    free(search.trials);
    nh_faults_free(&faults);
    for (int p = 0; p < count; p++) {
        rank_counts[p] = parts[p] == '4' ? 4 : 8;
        hosts_of[p] = p / (per_host ? per_host : 1);
        identity[p] = p;
    }
    search = (nh_search){.part_count = count,
                         .rank_counts = rank_counts,
                         .hosts = hosts_of,
                         .host_count = hosts_of[count - 1] + 1,
                         .size_count = !per_host,
                         .exploring_rounds = per_host ? 22 : 0,
                         .margin_percent = 15};
    size_t planned;
    for (rounds = 0; (planned = nh_search_plan(&search)); rounds++) {
        assert_true(rounds < 40);
        bool busy[MOST_PARTS] = {0};
        for (size_t i = search.trial_count - planned; i < search.trial_count; i++) {
            for (int side = 0; side < 2 && search.trials[i].parts[side] >= 0; side++) {
                assert_false(busy[search.trials[i].parts[side]]);
                busy[search.trials[i].parts[side]] = true;
            }
            play(parts, &search.trials[i]);
        }
        nh_search_judge(&search);
    }
    nh_search_add_faults(&search, findings, nh_search_conclude(&search, findings), identity, count,
                         &faults);
    for (int p = 0; p < count; p++)
        letters[p] = ".-_?LN"[findings[p].verdict];
    letters[count] = '\0';
    return letters;
}

static const char *verdicts(const char *hosts)
{
    return verdicts_of(hosts, 0);
}

static void expect_faults(const char *gpus, int per_host, const char *expected)
{
    NH_AUTO(nh_text) text = {0};
    verdicts_of(gpus, per_host);
    for (size_t i = 0; i < faults.count; i++) {
        nh_text_printf(&text, "%s%s %s%s", i ? "; " : "", faults.items[i].part,
                       faults.items[i].direction, *faults.items[i].direction ? " " : "");
        nh_text_add_ranges(&text, &faults.items[i].ranks);
    }
    assert_string_equal(nh_text_str(&text), expected);
}

TEST(healthy_hosts_pass_in_two_rounds)
{
    assert_string_equal(verdicts("........"), "........");
    assert_int_equal(rounds, 2);
    assert_string_equal(verdicts("......."), ".......");
    assert_string_equal(verdicts("..."), "...");
    assert_string_equal(verdicts("4444...."), "........");
}

TEST(one_bad_host_is_found_wherever_it_is)
{
    for (int count = 3; count <= 9; count++) {
        for (int bad = 0; bad < count; bad++) {
            for (const char *kind = "snhwuSR"; *kind; kind++) {
                char hosts[10] = {0};
                memset(hosts, '.', count);
                hosts[bad] = *kind;
                const char *found = verdicts(hosts);
                for (int h = 0; h < count; h++)
                    if (h == bad ? found[h] != 'N' : !strchr(".-", found[h]))
                        fail_msg("%s gives %s", hosts, found);
            }
        }
    }
}

TEST(several_bad_hosts_are_found)
{
    assert_string_equal(verdicts("nn..h..s"), "NN..N..N");
    assert_string_equal(verdicts("h.h."), "N-N-");
    assert_string_equal(verdicts("n.n.n..."), "N.N.N...");
}

TEST(a_link_is_told_from_its_hosts)
{
    assert_string_equal(verdicts("..ll...."), "..LL....");
    assert_string_equal(verdicts("kk."), "LL-");
}

TEST(what_cannot_be_told_is_not_guessed)
{
    assert_string_equal(verdicts("h."), "??");
    assert_string_equal(verdicts("hhhh"), "????");
    assert_string_equal(verdicts("..o....."), "..??....");
    assert_string_equal(verdicts("..a....."), "..?.....");
    assert_string_equal(verdicts("..v....."), ".._.....");
    assert_string_equal(verdicts("..f....."), "........");
    assert_string_equal(verdicts("n."), "--");
    assert_string_equal(verdicts("."), "-");
    assert_string_equal(verdicts("4....."), "-.....");
}

TEST(the_rounds_do_not_grow_with_the_hosts)
{
    char hosts[MOST_PARTS + 1] = {0};
    char expected[MOST_PARTS + 1] = {0};
    for (int h = 0; h < MOST_PARTS; h++) {
        hosts[h] = h % 37 == 5 ? 'n' : '.';
        expected[h] = h % 37 == 5 ? 'N' : '.';
    }
    assert_string_equal(verdicts(hosts), expected);
    assert_true(rounds <= 5);
}

TEST(each_kind_of_source_is_told_apart)
{
    expect_faults("..S.", 4, "gpu sender 2");
    expect_faults(".R.", 4, "gpu receiver 1");
    expect_faults(".w", 4, "gpu sender 1");
    expect_faults("k..k....", 4, "nvlink 0,3");
    expect_faults(".k....k.", 4, "link 1,6");
    expect_faults(".....x......", 4, "nic sender 5");
    expect_faults("....xxxx........", 4, "node sender 4-7");
    expect_faults("SSSSS", 4, "cluster ");
    expect_faults("ww", 4, "cluster ");
    expect_faults(".S", 4, "");
    expect_faults("....xxxx", 4, ""); /* it could as well be the other host */
    expect_faults("........", 4, "");
}

/* A trial misses a fault that shows on one call in ten once in 170 times at most. These miss it
 * once in 100. */
TEST(a_fault_that_comes_and_goes_convicts_no_innocent)
{
    int named = 0;
    int tried = 0;
    percent_missed = 1;
    for (seed = 1; tried < 6000; tried++) {
        char gpus[17] = {0};
        int count = 3 + rand_r(&seed) % 14;
        int bad = rand_r(&seed) % count;
        memset(gpus, '.', count);
        gpus[bad] = "SRw"[tried % 3];
        const char *found = verdicts_of(gpus, 1 << rand_r(&seed) % 4);
        named += found[bad] == 'N';
        for (int p = 0; p < count; p++)
            if (p != bad && strchr("LN", found[p]))
                fail_msg("%s gives %s in search %d", gpus, found, tried);
    }
    percent_missed = 0;
    printf("named in %d of %d\n", named, tried);
    assert_true(named > tried * 0.95);
}

RUN_TESTS(T(healthy_hosts_pass_in_two_rounds), T(one_bad_host_is_found_wherever_it_is),
          T(several_bad_hosts_are_found), T(a_link_is_told_from_its_hosts),
          T(what_cannot_be_told_is_not_guessed), T(the_rounds_do_not_grow_with_the_hosts),
          T(each_kind_of_source_is_told_apart), T(a_fault_that_comes_and_goes_convicts_no_innocent))
