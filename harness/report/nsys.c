#include "report/nsys.h"

#include "base/memory.h"
#include "report/document.h"
#include "report/json_writer.h"
#include "table/csv_write.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { KERNELS_SHOWN = 10, NAME_BYTES_SHOWN = 100 };

/* Doubles, since the files together may exceed any one's limit. */
typedef struct {
    double instances;
    double time_ns;
    double nccl_instances;
    double nccl_time_ns;
} totals;

static void add_up(totals *sum, const nh_nsys_group *group)
{
    for (const nh_nsys_kernel *k = group->kernels; k < group->kernels + group->count; k++) {
        sum->instances += (double)k->instances;
        sum->time_ns += (double)k->time_ns;
        sum->nccl_instances += k->nccl ? (double)k->instances : 0;
        sum->nccl_time_ns += k->nccl ? (double)k->time_ns : 0;
    }
}

static totals total_of_group(const nh_nsys_group *group)
{
    totals sum = {0};
    add_up(&sum, group);
    return sum;
}

static totals total_of_report(const nh_nsys_report *report)
{
    totals sum = {0};
    for (size_t i = 0; i < report->count; i++)
        if (report->parts[i].counted)
            add_up(&sum, report->parts[i].group);
    return sum;
}

static double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}

/* To a tenth, as Nsight Systems gives it. */
static double average_ns(const nh_nsys_kernel *kernel)
{
    return floor(10 * (double)kernel->time_ns / (double)kernel->instances + 0.5) / 10;
}

static void describe(nh_document *page, totals sum)
{
    nh_document_add(page, NH_BLOCK_PARAGRAPH,
                    "%.0f launches take %.3f ms; NCCL's %.0f take %.3f ms, or %.1f%%.",
                    sum.instances, sum.time_ns / 1e6, sum.nccl_instances, sum.nccl_time_ns / 1e6,
                    percent(sum.nccl_time_ns, sum.time_ns));
}

static void add_kernels(nh_document *page, const nh_nsys_group *group, double time_ns)
{
    nh_strings *cells =
        nh_document_table(page, "rrrrl", "launches,total ns,average ns,share,kernel");
    size_t hidden = 0;
    for (size_t i = 0; i < group->count; i++) {
        const nh_nsys_kernel *k = &group->kernels[i];
        if (i >= KERNELS_SHOWN && !k->nccl) {
            hidden++;
            continue;
        }
        nh_strings_printf(cells, "%" PRId64, k->instances);
        nh_strings_printf(cells, "%" PRId64, k->time_ns);
        nh_strings_printf(cells, "%.1f", average_ns(k));
        nh_strings_printf(cells, "%.1f%%", percent((double)k->time_ns, time_ns));
        nh_strings_printf(cells, "%.*s%s", NAME_BYTES_SHOWN, k->name,
                          strlen(k->name) > NAME_BYTES_SHOWN ? "..." : "");
    }
    if (hidden)
        nh_document_add(page, NH_BLOCK_PARAGRAPH, "and %zu more, none NCCL's; see --json", hidden);
}

void nh_nsys_to_text(const nh_nsys_report *report, nh_text *out)
{
    NH_AUTO(nh_document) page = {0};
    for (size_t i = 0; i < report->count; i++) {
        const nh_nsys_part *part = &report->parts[i];
        const char *range = part->group->range;
        totals sum = total_of_group(part->group);
        nh_document_add(&page, NH_BLOCK_HEADING, "%s: %s%s", part->file,
                        !range   ? "whole capture"
                        : *range ? "range "
                                 : "outside any range",
                        range ? range : "");
        add_kernels(&page, part->group, sum.time_ns);
        describe(&page, sum);
    }
    nh_document_add(&page, NH_BLOCK_HEADING, "Total");
    describe(&page, total_of_report(report));
    for (size_t i = 0; i < report->notes.count; i++)
        nh_document_add(&page, NH_BLOCK_PARAGRAPH, "Note: %s", report->notes.items[i]);
    nh_document_to_terminal(&page, out);
}

static void put_totals(nh_json json, totals sum)
{
    nh_json_int(json, "kernel_instances", (int64_t)fmin(sum.instances, 0x1p62));
    nh_json_int(json, "total_time_ns", (int64_t)fmin(sum.time_ns, 0x1p62));
    nh_json_int(json, "nccl_instances", (int64_t)fmin(sum.nccl_instances, 0x1p62));
    nh_json_int(json, "nccl_time_ns", (int64_t)fmin(sum.nccl_time_ns, 0x1p62));
    nh_json_real(json, "nccl_share_percent", percent(sum.nccl_time_ns, sum.time_ns));
}

static void put_part(nh_json json, const nh_nsys_part *part)
{
    const nh_nsys_group *group = part->group;
    nh_json_open_object(json, NULL);
    nh_json_text(json, "file", part->file);
    nh_json_text(json, "range", group->range);
    nh_json_bool(json, "counted", part->counted);
    put_totals(json, total_of_group(group));
    nh_json_open_array(json, "kernels", false);
    for (const nh_nsys_kernel *k = group->kernels; k < group->kernels + group->count; k++) {
        nh_json_open_object(json, NULL);
        nh_json_int(json, "nvtx_instances", k->range_instances);
        nh_json_int(json, "kernel_instances", k->instances);
        nh_json_int(json, "total_time_ns", k->time_ns);
        nh_json_exact(json, "average_ns", average_ns(k));
        nh_json_text(json, "kernel_name", k->name);
        nh_json_bool(json, "nccl", k->nccl);
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
    nh_json_close_object(json);
}

void nh_nsys_to_json(const nh_nsys_report *report, nh_text *out)
{
    nh_json json = nh_json_begin(out);
    nh_json_int(json, "schema", 1);
    nh_json_bool(json, "complete", report->complete);
    nh_json_bool(json, "may_overlap", report->may_overlap);
    put_totals(json, total_of_report(report));
    nh_json_strings(json, "notes", &report->notes);
    nh_json_open_array(json, "groups", false);
    for (size_t i = 0; i < report->count; i++)
        put_part(json, &report->parts[i]);
    nh_json_close_array(json);
    nh_json_end(json);
}

void nh_nsys_to_csv(const nh_nsys_report *report, nh_text *out)
{
    NH_AUTO(nh_rows) rows = {0};
    for (size_t i = 0; i < report->count; i++) {
        const nh_nsys_group *group = report->parts[i].group;
        for (size_t k = 0; report->parts[i].counted && k < group->count; k++) {
            const nh_nsys_kernel *kernel = &group->kernels[k];
            nh_row row = {.table = nh_built_in("kernel_summary")};
            nh_row_set_text(&row, "mode",
                            !group->range   ? "(all)"
                            : *group->range ? group->range
                                            : "(none)");
            nh_row_set_int(&row, "nvtx_instances", kernel->range_instances);
            nh_row_set_int(&row, "kernel_instances", kernel->instances);
            nh_row_set_int(&row, "total_time_ns", kernel->time_ns);
            nh_row_set_real(&row, "average_ns", average_ns(kernel));
            nh_row_set_text(&row, "kernel_name", kernel->name);
            nh_rows_add(&rows, &row);
        }
    }
    nh_csv_add_table(out, nh_built_in("kernel_summary"), &rows);
}
