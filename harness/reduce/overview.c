#include "reduce/overview.h"

#include "base/memory.h"
#include "base/number.h"

#include <math.h>
#include <string.h>

static void add_devices(const nh_summary *summary, nh_overview *overview)
{
    NH_AUTO_FREE nh_device *devices = nh_devices_read(summary->plan->manifest, summary->rank_count);
    NH_AUTO_FREE char **hosts = (char **)nh_calloc((size_t)summary->rank_count, sizeof(char *));
    NH_AUTO(nh_strings) models = {0};
    for (int rank = 0; rank < summary->rank_count; rank++) {
        hosts[rank] = devices[rank].host;
        if (*devices[rank].gpu && !nh_strings_has(&models, devices[rank].gpu)) {
            nh_strings_add(&models, devices[rank].gpu);
            nh_text_separate(&overview->gpu, ", ");
            nh_text_add(&overview->gpu, devices[rank].gpu);
        }
    }
    nh_strings_sort_numbered(&(nh_strings){hosts, (size_t)summary->rank_count});
    for (int rank = 0; rank < summary->rank_count; rank++)
        if (*hosts[rank] && (!rank || strcmp(hosts[rank], hosts[rank - 1]) != 0))
            nh_strings_add(&overview->hosts, hosts[rank]);
}

/* Of a sweep, out of place; of a declared table, the first line of its chart. */
static bool is_headline(const nh_series *s, const char *case_name)
{
    const char *lines = s->table ? s->table->def.lines : NULL;
    return !s->unproven && s->sample_count && s->figures.busbw_GBs > 0 &&
           s->placement != NH_IN_PLACE && strcmp(s->key.case_name, case_name) == 0 &&
           (!lines || (strcspn(lines, "=,") == strlen(s->key.form) &&
                       strncmp(lines, s->key.form, strlen(s->key.form)) == 0));
}

static void add_case(const nh_run *run, nh_headline headline, nh_overview *overview)
{
    NH_AUTO_FREE double *values = NULL;
    size_t count = 0;
    const nh_series *largest = NULL;
    for (const nh_series *s = run->series; s < run->series + run->series_count; s++) {
        if (!is_headline(s, headline.name))
            continue;
        if (!largest || s->key.size_bytes > largest->key.size_bytes) {
            largest = s;
            count = 0;
        }
        if (nh_series_key_order(&s->key, &largest->key) == 0)
            *NH_APPEND(values, count) = s->figures.busbw_GBs;
    }
    if (!largest)
        return;
    headline.size_bytes = largest->key.size_bytes;
    headline.busbw_GBs = nh_median(values, count);
    headline.expected_GBs = largest->table ? NAN : headline.expected_GBs;
    *NH_APPEND(overview->headlines, overview->headline_count) = headline;
}

static double median_of_column(const nh_rows *rows, const char *column)
{
    NH_AUTO_FREE double *values = nh_calloc(rows->count, sizeof(double));
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (nh_row_has(&rows->items[i], column))
            values[count++] = nh_row_real(&rows->items[i], column);
    return count ? nh_median(values, count) : NAN;
}

const nh_host_figure nh_host_figures[NH_HOST_FIGURES] = {
    {"all-reduce in a pair of hosts", "pair_GBs", "pair_expected_GBs"},
    {"all-to-all in a pair of hosts", "all_to_all_GBs", "all_to_all_expected_GBs"},
    {"all-reduce within a host", "alone_GBs", "alone_expected_GBs"},
};

nh_overview nh_overview_of(const nh_summary *summary)
{
    const nh_manifest *manifest = summary->plan->manifest;
    nh_overview overview = {.time = nh_manifest_get(manifest, "timestamp_utc")};
    add_devices(summary, &overview);
    const nh_rows *nodes = &summary->tables[nh_built_in("check_nodes")->index];
    for (const nh_host_figure *f = nh_host_figures; f < nh_host_figures + NH_HOST_FIGURES; f++) {
        nh_headline headline = {f->name, "", 0, median_of_column(nodes, f->column),
                                median_of_column(nodes, f->expected_column)};
        if (!isnan(headline.busbw_GBs))
            *NH_APPEND(overview.headlines, overview.headline_count) = headline;
    }
    const char *floor = nh_manifest_get(manifest, "expect_busbw_GBs");
    double floor_GBs;
    if (!floor || !nh_parse_real(floor, &floor_GBs))
        floor_GBs = NAN;
    for (const nh_run_set *set = summary->variants;
         set < summary->variants + summary->variant_count; set++)
        for (size_t i = 0; i < set->runs->case_count; i++)
            add_case(set->runs,
                     (nh_headline){.name = set->runs->cases[i].name,
                                   .variant = summary->variant_count > 1 ? set->name : "",
                                   .expected_GBs = floor_GBs},
                     &overview);
    return overview;
}

void nh_overview_free(nh_overview *overview)
{
    nh_strings_free(&overview->hosts);
    nh_text_free(&overview->gpu);
    free(overview->headlines);
}
