#include "report/study.h"

#include "base/memory.h"
#include "base/number.h"
#include "report/wording.h"
#include "table/csv_write.h"

#include <inttypes.h>
#include <math.h>

#define SLOW_TABLES_LISTED 20

static void add_text(nh_text *csv, const char *text)
{
    nh_csv_add_text(csv, text);
    nh_text_add(csv, ",");
}

/* Blank if it is negative, or unknown. */
static void add_number(nh_text *csv, double value)
{
    if (value >= 0 && value == floor(value))
        nh_text_printf(csv, "%.0f", value);
    else if (value >= 0)
        nh_text_add_real(csv, value);
    nh_text_add(csv, ",");
}

void nh_study_to_csv(const nh_study *study, nh_text *out)
{
    nh_text_add(out, "file,folder,collective,nodes,ranks,hosts,gpu,nccl_version,backend,type,redop,"
                     "root,placement,size_bytes,time_us,algbw_GBs,busbw_GBs,wrong,status\n");
    for (const nh_study_table *t = study->tables; t < study->tables + study->table_count; t++) {
        const nh_launch_info *launch = t->launch;
        NH_AUTO(nh_text) common = {0};
        add_text(&common, t->run->name);
        add_text(&common, t->folder);
        add_text(&common, t->collective);
        add_number(&common, t->nodes ? (double)t->nodes : NAN);
        add_number(&common, launch->rank_count ? (double)launch->rank_count : NAN);
        add_text(&common, t->hosts);
        add_text(&common, launch->device_count ? launch->devices->gpu : "");
        add_text(&common, launch->nccl_version);
        add_text(&common, launch->simulated ? "sim" : "gpu");
        for (const nh_series *s = t->series; s < t->series + launch->series_count; s++) {
            const double numbers[] = {(double)s->key.size_bytes, s->figures.time_us,
                                      s->figures.algbw_GBs, s->figures.busbw_GBs,
                                      (double)s->figures.wrong};
            if (!s->figures.present)
                continue;
            nh_text_add(out, common.data);
            add_text(out, s->call.type);
            add_text(out, s->call.redop);
            add_number(out, (double)s->call.root);
            add_text(out, s->placement == NH_IN_PLACE ? "in-place" : "out-of-place");
            for (size_t i = 0; i < NH_COUNT(numbers); i++)
                add_number(out, numbers[i]);
            nh_text_printf(out, "%s\n", t->status);
        }
    }
}

static void add_group_row(nh_strings *cells, const nh_study_group *g)
{
    NH_AUTO(nh_text) size = {0};
    double least = NAN;
    double most = NAN;
    for (const nh_study_table *t = g->tables; t < g->tables + g->table_count; t++) {
        least = fmin(least, t->busbw_GBs);
        most = fmax(most, t->busbw_GBs);
    }
    nh_text_add_size(&size, g->size_bytes);
    nh_strings_add(cells, g->tables->collective);
    nh_strings_add(cells, g->tables->folder);
    nh_strings_printf(cells, g->tables->nodes ? "%zu" : "-", g->tables->nodes);
    nh_strings_printf(cells, g->tables->launch->rank_count ? "%" PRId64 : "-",
                      g->tables->launch->rank_count);
    nh_strings_printf(cells, "%zu", g->table_count);
    nh_strings_add(cells, size.data);
    nh_strings_printf(cells, isnan(g->busbw_GBs) ? "-" : "%.2f", g->busbw_GBs);
    nh_strings_printf(cells, least < most ? "%.2f to %.2f" : "-", least, most);
}

void nh_sections_study(const nh_study *study, nh_document *document)
{
    const nh_study_group *end = study->groups + study->group_count;
    nh_document_add(document, NH_BLOCK_HEADING, "Bus bandwidth of each group%s",
                    nh_timing_caveat(!study->simulated, true));
    nh_strings *cells = nh_document_table(
        document, "llrrrrrr", "collective,folder,nodes,ranks,tables,size,median GB/s,range");
    for (const nh_study_group *g = study->groups; g < end; g++)
        add_group_row(cells, g);
    size_t slow = 0;
    for (const nh_study_group *g = study->groups; g < end; g++) {
        for (const nh_study_table *t = g->tables; g->has_fleet && t < g->tables + g->table_count;
             t++) {
            if (!(t->busbw_GBs < NH_STUDY_SLOW_SHARE * g->busbw_GBs) ||
                slow++ >= SLOW_TABLES_LISTED)
                continue;
            if (slow == 1) {
                nh_document_add(document, NH_BLOCK_HEADING, "Below %.0f%% of their group",
                                100 * NH_STUDY_SLOW_SHARE);
                cells =
                    nh_document_table(document, "lrrll", "collective,GB/s,of the group,file,hosts");
            }
            nh_strings_add(cells, t->collective);
            nh_strings_printf(cells, "%.2f", t->busbw_GBs);
            nh_strings_printf(cells, "%.0f%%", 100 * t->busbw_GBs / g->busbw_GBs);
            nh_strings_add(cells, t->run->name);
            nh_strings_printf(cells, "%.80s", t->hosts);
        }
    }
    if (slow > SLOW_TABLES_LISTED)
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "And %zu more, which the JSON lists.",
                        slow - SLOW_TABLES_LISTED);
}

void nh_study_to_json(const nh_study *study, nh_json json)
{
    nh_json_text(json, "backend", study->simulated ? "sim" : "gpu");
    nh_json_open_array(json, "groups", false);
    for (const nh_study_group *g = study->groups; g < study->groups + study->group_count; g++) {
        nh_json_open_object(json, NULL);
        nh_json_text(json, "collective", g->tables->collective);
        nh_json_text(json, "folder", g->tables->folder);
        nh_json_known(json, "nodes", (int64_t)g->tables->nodes);
        nh_json_int(json, "ranks", g->tables->launch->rank_count);
        nh_json_int(json, "size_bytes", g->size_bytes);
        nh_json_exact(json, "busbw_GBs", g->busbw_GBs);
        nh_json_open_array(json, "tables", false);
        for (const nh_study_table *t = g->tables; t < g->tables + g->table_count; t++) {
            NH_AUTO(nh_strings) hosts = {0};
            nh_strings_split(&hosts, t->hosts, ',');
            nh_json_open_object(json, NULL);
            nh_json_text(json, "file", t->run->name);
            nh_json_strings(json, "hosts", &hosts);
            nh_json_text(json, "status", t->status);
            nh_json_exact(json, "busbw_GBs", t->busbw_GBs);
            nh_json_exact(json, "of_group_percent", 100 * t->busbw_GBs / g->busbw_GBs);
            nh_json_close_object(json);
        }
        nh_json_close_array(json);
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
}
