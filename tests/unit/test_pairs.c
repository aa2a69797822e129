#include "unit.h"

#include "cases/pairs_search.h"

#include <stdlib.h>

#define MOST_HOSTS 600

/* A letter for each host: '.' is healthy, 's' slow, 'n' slow and 'h' hung only over the network,
 * 'w' gives wrong data, 'l' is slow only with another 'l', 'f' and 'o' are slow or hang only in
 * their first pair, and '4' is healthy with half the ranks. */
static void play(const char *hosts, trial *t, unsigned *seed)
{
    char a = hosts[t->host];
    int b = t->peer < 0 ? 0 : hosts[t->peer];
#define EITHER(letter) (a == (letter) || b == (letter))
    bool slow = EITHER('s') || (b && EITHER('n')) || (a == 'l' && b == 'l') ||
                (t->round == 2 && EITHER('f'));
    t->result = EITHER('w')                                            ? TRIAL_WRONG
                : (b && EITHER('h')) || (t->round == 2 && EITHER('o')) ? TRIAL_HUNG
                                                                       : TRIAL_OK;
    t->median_us = (b ? 400 : 100) * (slow ? 1.3 : 1) * (EITHER('4') ? 2 : 1) *
                   (1 + rand_r(seed) % 50 / 1000.0);
    t->worst_us = t->median_us * 1.03;
}

static int rounds;

/* '.' passed, '-' not compared, '?' not localised, 'L' link, 'N' node. */
static const char *verdicts(const char *hosts)
{
    static trial trials[8 * MOST_HOSTS];
    static int rank_counts[MOST_HOSTS];
    static host_finding findings[MOST_HOSTS];
    static char letters[MOST_HOSTS + 1];
    search s = {.host_count = (int)strlen(hosts),
                .rank_counts = rank_counts,
                .margin_percent = 15,
                .trials = trials};
    for (int h = 0; h < s.host_count; h++)
        rank_counts[h] = hosts[h] == '4' ? 4 : 8;
    unsigned seed = 1;
    size_t count = 1;
    for (rounds = -1; count; rounds++) {
        assert_true(rounds < 30 && search_judge(&s) &&
                    search_plan(&s, trials + s.trial_count, &count));
        bool busy[MOST_HOSTS + 1] = {0};
        for (size_t i = 0; i < count; i++) {
            trial *t = &trials[s.trial_count++];
            assert_false(busy[t->host] || (t->peer >= 0 && busy[t->peer]) || t->host == t->peer);
            busy[t->host] = busy[t->peer < 0 ? t->host : t->peer] = true;
            play(hosts, t, &seed);
        }
    }
    assert_true(search_conclude(&s, findings));
    for (int h = 0; h < s.host_count; h++)
        letters[h] = ".-?LN"[findings[h].verdict];
    letters[s.host_count] = '\0';
    return letters;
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
            for (const char *kind = "snhw"; *kind; kind++) {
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
}

TEST(what_cannot_be_told_is_not_guessed)
{
    assert_string_equal(verdicts("h."), "??");
    assert_string_equal(verdicts("hhhh"), "????");
    assert_string_equal(verdicts("..o....."), "..??....");
    assert_string_equal(verdicts("..f....."), "........");
    assert_string_equal(verdicts("n."), "--");
    assert_string_equal(verdicts("."), "-");
    assert_string_equal(verdicts("4....."), "-.....");
}

TEST(the_rounds_do_not_grow_with_the_hosts)
{
    char hosts[MOST_HOSTS + 1] = {0};
    char expected[MOST_HOSTS + 1] = {0};
    for (int h = 0; h < MOST_HOSTS; h++) {
        hosts[h] = h % 37 == 5 ? 'n' : '.';
        expected[h] = h % 37 == 5 ? 'N' : '.';
    }
    assert_string_equal(verdicts(hosts), expected);
    assert_true(rounds <= 5);
}

RUN_TESTS(T(healthy_hosts_pass_in_two_rounds), T(one_bad_host_is_found_wherever_it_is),
          T(several_bad_hosts_are_found), T(a_link_is_told_from_its_hosts),
          T(what_cannot_be_told_is_not_guessed), T(the_rounds_do_not_grow_with_the_hosts))
