/* The tables of `check`. */
#include "run/supervisor/check.h"

#include "base/memory.h"
#include "base/stats.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A host's best figures. Its lanes between hosts follow these. */
enum { ALONE, PAIR, ALL_TO_ALL, FIRST_LANE, FIGURES = FIRST_LANE + NH_LANES };

typedef struct {
    const nh_load *loads[FIRST_LANE];
    double rates_GBs[FIGURES];
    double of_fleet[FIGURES];
    bool tested[2]; /* alone, and in a pair */
    bool at_fault;
    int side; /* of a boundary, plus one */
} host_figures;

typedef struct {
    nh_lead *lead;
    const nh_check *k;
    const nh_cluster *c;
    host_figures *hosts;
    int64_t line;
} writer;

static nh_row begin(writer *w, const char *table, int host)
{
    nh_row row = nh_rank_writer_row(&w->lead->member->log, table);
    nh_row_set_int(&row, "line", w->line++);
    if (host >= 0)
        nh_row_set_text(&row, "host", w->c->hosts[host].name);
    return row;
}

static void add(writer *w, nh_row *row)
{
    nh_rank_writer_add(&w->lead->member->log, row);
}

/* To four digits, which is more than a repeat would agree in. */
static void set_rate(nh_row *row, const char *column, double value)
{
    if (value <= 0 || isinf(value))
        return;
    double scale = pow(10, 3 - floor(log10(value)));
    nh_row_set_real(row, column, round(value * scale) / scale);
}

static void take_load(host_figures *h, const nh_load *load)
{
    bool pair = nh_load_is_pair(load);
    h->tested[pair] |= load->result != NH_TRIAL_VOID;
    for (int i = pair ? PAIR : ALONE; load->result == NH_TRIAL_OK && i < (pair ? FIGURES : PAIR);
         i++) {
        double rate_GBs = i >= FIRST_LANE
                              ? load->lanes_GBs[i - FIRST_LANE]
                              : load->figures_GBs[i == ALL_TO_ALL ? NH_ALL_TO_ALL : NH_RING];
        if (i < FIRST_LANE && rate_GBs > h->rates_GBs[i])
            h->loads[i] = load;
        h->rates_GBs[i] = fmax(h->rates_GBs[i], rate_GBs);
    }
}

/* Lanes that are alike by design count as one fleet, so that a slow rail shows. */
static void compare_with_fleet(writer *w, int kind, int first, int end)
{
    NH_AUTO_FREE double *rates_GBs = NULL;
    size_t count = 0;
    for (int host = 0; host < w->c->host_count; host++)
        for (int i = first; i < end && w->c->hosts[host].kind == kind; i++)
            if (w->hosts[host].rates_GBs[i] > 0)
                *NH_APPEND(rates_GBs, count) = w->hosts[host].rates_GBs[i];
    double median_GBs = nh_median(rates_GBs, count);
    for (int host = 0; count && host < w->c->host_count; host++)
        for (int i = first; i < end && w->c->hosts[host].kind == kind; i++)
            w->hosts[host].of_fleet[i] = w->hosts[host].rates_GBs[i] / median_GBs;
}

static void take_fault(writer *w, const nh_fault *fault)
{
    for (int host = 0; host < w->c->host_count; host++)
        NH_EACH_RANK (rank, &w->c->hosts[host].ranks)
            w->hosts[host].at_fault |= nh_rank_set_has(&fault->ranks, rank);
    for (size_t side = 0; side < fault->groups.count; side++) {
        NH_AUTO(nh_strings) names = {0};
        nh_strings_split(&names, fault->groups.items[side], ',');
        for (int host = 0; host < w->c->host_count; host++)
            if (nh_strings_has(&names, w->c->hosts[host].name))
                w->hosts[host].side = (int)side + 1;
    }
}

static void gather(writer *w)
{
    for (const nh_load *load = w->c->loads; load < w->c->loads + w->c->load_count; load++)
        for (int side = 0; side <= nh_load_is_pair(load); side++)
            take_load(&w->hosts[load->hosts[side]], load);
    for (int host = 0; host < w->c->host_count; host++) {
        for (int i = 0, end; w->c->hosts[host].kind == host && i < FIGURES; i = end) {
            end = i == FIRST_LANE && w->c->hosts[host].lane_GBs > 0 ? FIGURES : i + 1;
            compare_with_fleet(w, host, i, end);
        }
    }
    for (size_t i = 0; i < w->k->findings.faults.count; i++)
        take_fault(w, &w->k->findings.faults.items[i]);
}

typedef struct {
    double of_fleet;
    int host;
    int rank;
    int figure;
} entry;

static int slowest_first(const void *a, const void *b)
{
    const entry *x = a;
    const entry *y = b;
    return x->of_fleet != y->of_fleet ? NH_COMPARE(x->of_fleet, y->of_fleet)
           : x->host != y->host       ? NH_COMPARE(x->host, y->host)
                                      : NH_COMPARE(x->rank, y->rank);
}

static bool is_tested(const writer *w, int host)
{
    return w->hosts[host].tested[0] && (w->hosts[host].tested[1] || w->c->host_count == 1);
}

static void record_nodes(writer *w)
{
    static const char *const columns[][2] = {{"alone_GBs", "alone_expected_GBs"},
                                             {"pair_GBs", "pair_expected_GBs"},
                                             {"all_to_all_GBs", "all_to_all_expected_GBs"}};
    bool doubt = false;
    for (size_t i = 0; i < w->k->findings.faults.count; i++)
        doubt |= !nh_fault_is_hardware(&w->k->findings.faults.items[i]);
    NH_AUTO_FREE entry *order = nh_calloc((size_t)w->c->host_count, sizeof(entry));
    for (int host = 0; host < w->c->host_count; host++) {
        const host_figures *h = &w->hosts[host];
        order[host] =
            (entry){.of_fleet = h->loads[ALONE] || h->loads[PAIR] ? INFINITY : 0, .host = host};
        for (int i = 0; i < FIRST_LANE; i++)
            if (h->loads[i])
                order[host].of_fleet = fmin(order[host].of_fleet, h->of_fleet[i]);
    }
    nh_sort(order, (size_t)w->c->host_count, sizeof(entry), slowest_first);
    for (const entry *e = order; e < order + w->c->host_count; e++) {
        const host_figures *h = &w->hosts[e->host];
        nh_row row = begin(w, "nodes", e->host);
        nh_row_set_text(&row, "verdict",
                        h->at_fault              ? "at fault"
                        : !is_tested(w, e->host) ? "not tested"
                        : doubt                  ? "not cleared"
                                                 : "passed");
        nh_row_set_int(&row, "group", w->k->findings.groups[e->host]);
        if (h->side)
            nh_row_set_int(&row, "side", h->side - 1);
        for (int i = 0; i < FIRST_LANE; i++) {
            set_rate(&row, columns[i][0], h->rates_GBs[i]);
            if (h->loads[i])
                set_rate(&row, columns[i][1],
                         nh_load_ceiling_GBs(w->c, h->loads[i],
                                             i == ALL_TO_ALL ? NH_ALL_TO_ALL : NH_RING));
        }
        set_rate(&row, "of_fleet_percent", 100 * e->of_fleet);
        add(w, &row);
    }
}

static void record_nics(writer *w)
{
    NH_AUTO_FREE entry *order = NULL;
    size_t count = 0;
    for (int host = 0; host < w->c->host_count; host++) {
        int i = FIRST_LANE;
        NH_EACH_RANK (rank, &w->c->hosts[host].ranks) {
            if (i < FIGURES && w->hosts[host].rates_GBs[i] > 0)
                *NH_APPEND(order, count) = (entry){w->hosts[host].of_fleet[i], host, rank, i};
            i++;
        }
    }
    nh_sort(order, count, sizeof(entry), slowest_first);
    for (size_t i = 0; i < count; i++) {
        const entry *e = &order[i];
        nh_row row = begin(w, "nics", e->host);
        nh_row_set_int(&row, "gpu_rank", e->rank);
        nh_row_set_text(&row, "device", w->k->ranks[e->rank].first.nics);
        set_rate(&row, "measured_GBs", w->hosts[e->host].rates_GBs[e->figure]);
        set_rate(&row, "expected_GBs", w->c->hosts[e->host].lane_GBs);
        set_rate(&row, "of_fleet_percent", 100 * e->of_fleet);
        add(w, &row);
    }
}

static int known_counters(const nh_survey *s)
{
    int count = 0;
    for (size_t i = 0; s->read && i < NH_COUNTER_COUNT; i++)
        count += s->first.counters[i] >= 0 && s->last.counters[i] >= 0;
    return count;
}

static void record_hardware(writer *w, int host, int rank)
{
    static const char *const columns[] = {"gpu", "pcie", "nic_pcie", "nvlinks", "nics", "counters"};
    const nh_survey *s = &w->k->ranks[rank];
    const nh_hardware *h = &s->last;
    const nh_pcie_link *links[] = {&h->pcie, &h->nic_pcie};
    nh_text texts[NH_COUNT(columns)] = {0};
    nh_text_printf(&texts[0], "%s, %s", s->gpu, w->lead->roster->probes[rank].pci);
    for (size_t i = 0; i < NH_COUNT(links); i++)
        if (links[i]->width > 0)
            nh_text_printf(&texts[1 + i], "x%.0f of x%.0f", links[i]->width, links[i]->max_width);
    if (s->read && h->nvlinks >= 0)
        nh_text_printf(&texts[3], "%" PRId64 "%s", h->nvlinks,
                       h->switch_links > 0 ? ", to NVSwitch" : "");
    if (h->nic_count)
        nh_text_printf(&texts[4], h->nic_Gbs > 0 ? "%s, %.4g Gb/s" : "%s", h->nics, h->nic_Gbs);
    nh_text_add_rises(&texts[5], s, NULL);
    if (!texts[5].length && known_counters(s))
        nh_text_printf(&texts[5], "none of %d rose", known_counters(s));
    nh_row row = begin(w, "hardware", host);
    nh_row_set_int(&row, "gpu_rank", rank);
    for (size_t i = 0; i < NH_COUNT(columns); i++)
        nh_row_set_text(&row, columns[i], texts[i].data);
    add(w, &row);
    for (size_t i = 0; i < NH_COUNT(columns); i++)
        nh_text_free(&texts[i]);
}

static void record_load(writer *w, size_t index)
{
    const nh_load *load = &w->c->loads[index];
    nh_row row = begin(w, "loads", load->hosts[0]);
    nh_row_set_int(&row, "round", load->round);
    nh_row_set_text(&row, "peer", nh_load_is_pair(load) ? w->c->hosts[load->hosts[1]].name : "");
    nh_row_set_text(&row, "result", nh_trial_result_name(load->result));
    set_rate(&row, "ring_GBs", load->figures_GBs[NH_RING]);
    set_rate(&row, "all_to_all_GBs", load->figures_GBs[NH_ALL_TO_ALL]);
    set_rate(&row, "of_peers_percent", 100 * (double)w->k->findings.shares[index]);
    add(w, &row);
}

NH_PRINTF(3, 4) static void cover(writer *w, const char *subject, const char *format, ...)
{
    NH_AUTO(nh_text) text = {0};
    va_list args;
    va_start(args, format);
    nh_text_vprintf(&text, format, args);
    va_end(args);
    nh_row row = begin(w, "coverage", -1);
    nh_row_set_text(&row, "subject", subject);
    nh_row_set_text(&row, "result", text.data);
    add(w, &row);
}

/* By the median host. Returns whether there was anything to judge it by. */
static bool cover_rate(writer *w, const char *subject, int figure)
{
    NH_AUTO_FREE entry *order = NULL;
    size_t count = 0;
    for (int host = 0; host < w->c->host_count; host++)
        if (w->hosts[host].loads[figure])
            *NH_APPEND(order, count) =
                (entry){.of_fleet = w->hosts[host].rates_GBs[figure], .host = host};
    if (!count) {
        cover(w, subject, "not covered");
        return false;
    }
    nh_sort(order, count, sizeof(entry), slowest_first);
    const nh_load *load = w->hosts[order[count / 2].host].loads[figure];
    size_t alike = 0;
    for (size_t i = 0; i < count; i++)
        alike += w->c->hosts[order[i].host].kind == w->c->hosts[load->hosts[0]].kind;
    int kind = figure == ALL_TO_ALL ? NH_ALL_TO_ALL : NH_RING;
    bool has_ceiling = nh_load_ceiling_GBs(w->c, load, kind) > 0;
    bool has_peers = alike > (figure == ALONE ? 1U : 2U);
    bool has_floor = w->c->floor_GBs > 0 && figure == (w->c->floor_is_for_one_host ? ALONE : PAIR);
    NH_AUTO(nh_text) rate = {0};
    nh_text_add_load_rate(&rate, w->c, load, kind);
    cover(w, subject, "%s%s%s", rate.data, count > 1 ? " for the median host" : "",
          has_ceiling ? ""
          : has_peers ? "; no ceiling can be derived, so hosts are judged against their peers"
          : has_floor ? "; no ceiling can be derived, so it is judged against --expect-busbw"
                      : "; not judged, with no ceiling and no peers");
    return has_ceiling || has_peers || has_floor;
}

static bool record_coverage(writer *w)
{
    const nh_cluster *c = w->c;
    bool within = cover_rate(w, "within a host", ALONE);
    bool between = cover_rate(w, "between hosts", PAIR);
    cover_rate(w, "AlltoAll between hosts", ALL_TO_ALL);
    NH_AUTO_FREE nh_rank_set *partners = nh_calloc((size_t)c->host_count, sizeof(nh_rank_set));
    int64_t pairs = 0;
    for (const nh_load *load = c->loads; load < c->loads + c->load_count; load++)
        if (nh_load_is_pair(load) && load->result != NH_TRIAL_VOID)
            pairs += nh_rank_set_add(&partners[NH_MIN(load->hosts[0], load->hosts[1])],
                                     NH_MAX(load->hosts[0], load->hosts[1]));
    for (int host = 0; host < c->host_count; host++)
        nh_rank_set_free(&partners[host]);
    int64_t all = (int64_t)c->host_count * (c->host_count - 1) / 2;
    if (all)
        cover(w, "links", "%" PRId64 " of %" PRId64 " pairs of hosts%s", pairs, all,
              pairs == all        ? ""
              : w->k->out_of_time ? "; the rest are not covered"
                                  : "; --all-pairs covers the rest");
    int counted = 0;
    int logged = 0;
    for (int rank = 0; rank < w->lead->rank_count; rank++) {
        counted += known_counters(&w->k->ranks[rank]) > 0;
        logged += w->k->ranks[rank].sockets != NH_UNKNOWN;
    }
    if (all)
        cover(w, "network path", "from NCCL's log of %d of %d ranks", logged, w->lead->rank_count);
    cover(w, "error counters", "read on %d of %d ranks", counted, w->lead->rank_count);
    cover(w, "rounds", "%d; each rank makes one communicator in each%s", w->k->rounds,
          w->k->out_of_time ? "; --budget ran out" : "");
    return c->host_count > 1 ? between : within;
}

int nh_check_record(nh_lead *lead, const nh_check *check, bool *speed_judged)
{
    const nh_cluster *c = &check->cluster;
    NH_AUTO_FREE host_figures *hosts = nh_calloc((size_t)c->host_count, sizeof(host_figures));
    writer w = {.lead = lead, .k = check, .c = c, .hosts = hosts};
    gather(&w);
    *speed_judged = record_coverage(&w);
    record_nodes(&w);
    record_nics(&w);
    int untested = 0;
    for (int host = 0; host < c->host_count; host++) {
        untested += !is_tested(&w, host);
        NH_EACH_RANK (rank, &c->hosts[host].ranks)
            record_hardware(&w, host, rank);
    }
    for (size_t i = 0; i < c->load_count; i++)
        record_load(&w, i);
    return untested;
}
