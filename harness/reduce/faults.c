/* From what the ranks saw, and what trials found, to each case's culprits and the run's faults. */
#include "reduce/judge.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    nh_summary *summary;
    nh_device *devices;
    size_t source_count;       /* the first faults are those that trials found */
    const char *why_not_found; /* by the follow-up; NULL if there was none, or it found something */
    const nh_case_rows *followed;
} tracer;

typedef struct {
    nh_rank_set seen[NH_SYMPTOM_COUNT];
    nh_rank_set senders;
    bool any;
} symptoms;

static void symptoms_free(symptoms *s)
{
    for (size_t i = 0; i < NH_SYMPTOM_COUNT; i++)
        nh_rank_set_free(&s->seen[i]);
    nh_rank_set_free(&s->senders);
}

static bool is_of(const nh_merged_row *merged, const char *table)
{
    return merged->row.table == nh_built_in(table);
}

static void read_symptoms(const nh_case_rows *rows, int rank_count, symptoms *s)
{
    for (size_t i = 0; i < rows->merged_count; i++) {
        const nh_merged_row *merged = rows->merged_rows[i];
        if (!is_of(merged, "symptoms"))
            continue;
        s->any = true;
        for (nh_symptom symptom = 0; symptom < NH_SYMPTOM_COUNT; symptom++)
            if (strcmp(nh_row_text(&merged->row, "symptom"), nh_symptom_name(symptom)) == 0)
                nh_rank_set_add_all(&s->seen[symptom], &merged->seen);
        int64_t source = nh_row_int(&merged->row, "source");
        if (nh_row_has(&merged->row, "source") && source >= 0 && source < rank_count)
            nh_rank_set_add(&s->senders, (int)source);
    }
}

static void read_sides(const nh_case_rows *rows, nh_strings *groups)
{
    for (int64_t side = 0; groups->count == (size_t)side; side++) {
        NH_AUTO(nh_strings) hosts = {0};
        for (size_t i = 0; i < rows->merged_count; i++) {
            const nh_row *row = &rows->merged_rows[i]->row;
            if (is_of(rows->merged_rows[i], "nodes") && nh_row_has(row, "side") &&
                nh_row_int(row, "side") == side)
                nh_strings_add(&hosts, nh_row_text(row, "host"));
        }
        if (hosts.count)
            nh_groups_add(groups, &hosts);
    }
}

static void read_sources(tracer *t, const nh_case_rows *rows)
{
    for (size_t i = 0; i < rows->merged_count; i++) {
        const nh_row *row = &rows->merged_rows[i]->row;
        if (!is_of(rows->merged_rows[i], "sources"))
            continue;
        if (strcmp(nh_row_text(row, "part"), "unknown") == 0 && !nh_row_has(row, "confirmed")) {
            t->why_not_found = nh_row_text(row, "evidence");
            t->followed = rows;
            continue;
        }
        nh_fault *fault =
            nh_faults_add(&t->summary->faults, nh_row_text(row, "part"), nh_row_text(row, "cause"));
        NH_COPY_TEXT(fault->direction, nh_row_text(row, "direction"));
        nh_rank_set_parse(&fault->ranks, nh_row_text(row, "source_ranks"));
        nh_text_add(&fault->evidence, nh_row_text(row, "evidence"));
        nh_strings_add(&fault->cases, rows->name);
        nh_fault_place(fault, t->devices, t->summary->rank_count);
        nh_strings_split(&fault->devices, nh_row_text(row, "devices"), ',');
        if (nh_fault_is_of(fault, "boundary"))
            read_sides(rows, &fault->groups);
        fault->confirmed = !nh_row_has(row, "confirmed") || nh_row_int(row, "confirmed");
        t->source_count++;
    }
}

static bool overlap(const nh_rank_set *a, const nh_rank_set *b)
{
    NH_EACH_RANK (rank, a)
        if (nh_rank_set_has(b, rank))
            return true;
    return false;
}

static void add_case(nh_fault *fault, const nh_case_result *result, const nh_rank_set *seen_by)
{
    if (!nh_strings_has(&fault->cases, result->name))
        nh_strings_add(&fault->cases, result->name);
    NH_EACH_RANK (rank, seen_by)
        if (!nh_rank_set_has(&fault->ranks, rank))
            nh_rank_set_add(&fault->victim_ranks, rank);
}

/* Cases with the same part, cause and ranks share one fault, and the first gives the evidence. */
static void add_fault(tracer *t, const char *part, const char *cause, const nh_case_result *result,
                      const nh_rank_set *seen_by)
{
    static const nh_rank_set none;
    nh_faults *faults = &t->summary->faults;
    bool everywhere =
        result->culprits.count == t->summary->rank_count && result->culprits.count > 1;
    part = everywhere && strcmp(part, "job") != 0               ? "cluster"
           : result->culprits.count || strcmp(part, "job") == 0 ? part
                                                                : "unknown";
    const nh_rank_set *ranks = everywhere ? &none : &result->culprits;
    nh_fault *fault = faults->items;
    for (; fault < faults->items + faults->count; fault++) {
        bool same = nh_fault_is_of(fault, part) && strcmp(fault->cause, cause) == 0 &&
                    fault->ranks.count == ranks->count;
        NH_EACH_RANK (rank, ranks)
            same &= nh_rank_set_has(&fault->ranks, rank);
        if (same)
            break;
    }
    if (fault == faults->items + faults->count) {
        fault = nh_faults_add(faults, part, cause);
        nh_rank_set_add_all(&fault->ranks, ranks);
        nh_text_add(&fault->evidence, nh_text_str(&result->detail));
        nh_fault_place(fault, t->devices, t->summary->rank_count);
    }
    add_case(fault, result, seen_by);
}

static void put_before_detail(nh_case_result *result, nh_text *text)
{
    nh_text_printf(text, "; %s", nh_text_str(&result->detail));
    nh_text old = result->detail;
    result->detail = *text;
    *text = old;
}

/* A receiver's fault does not explain what only other ranks saw. */
static bool blame_sources(tracer *t, const char *cause, const nh_rank_set *seen_by,
                          nh_case_result *result, nh_text *text)
{
    for (nh_fault *source = t->summary->faults.items;
         source < t->summary->faults.items + t->source_count; source++) {
        bool followed = nh_strings_has(&source->cases, result->name);
        if (!followed &&
            (strcmp(source->cause, cause) != 0 ||
             (strcmp(source->direction, "receiver") == 0 && !overlap(&source->ranks, seen_by))))
            continue;
        add_case(source, result, seen_by);
        nh_rank_set_add_all(&result->culprits, &source->ranks);
        nh_text_add(text, text->length ? ", and " : "the source is ");
        if (!source->ranks.count)
            nh_text_add(text, "common to all ranks");
        else
            nh_text_add(text, nh_fault_is_of(source, "link") || nh_fault_is_of(source, "nvlink")
                                  ? "the link between "
                                  : "");
        if (source->ranks.count)
            nh_text_add_fault_place(text, source);
        if (*source->direction)
            nh_text_printf(text, ", a bad %s", source->direction);
    }
    return text->length;
}

/* Who saw a symptom is a victim until a trial says otherwise. */
static void trace_symptom(tracer *t, const nh_case_rows *rows, const char *cause,
                          const nh_rank_set *seen_by, const nh_rank_set *senders,
                          nh_case_result *result)
{
    NH_AUTO(nh_text) text = {0};
    NH_AUTO(nh_text) seen = {0};
    nh_rank_set_free(&result->culprits);
    if (seen_by->count) {
        nh_text_add(&seen, "seen on ");
        nh_text_add_ranks(&seen, seen_by);
    }
    bool found = blame_sources(t, cause, seen_by, result, &text);
    bool own = senders->count == 1 && seen_by->count == 1 && overlap(senders, seen_by);
    if (!found && senders->count) {
        nh_rank_set_add_all(&result->culprits, senders);
        nh_text_add(&text, "the data came from ");
        nh_text_add_ranks(&text, senders);
    }
    nh_text_separate(&text, seen.length ? "; " : "");
    nh_text_add(&text, nh_text_str(&seen));
    if (!found && !senders->count) {
        nh_text_separate(&text, ", ");
        nh_text_add(&text, "source unknown");
        if (rows == t->followed)
            nh_text_printf(&text, ": %s", t->why_not_found);
    }
    if (found || !own)
        put_before_detail(result, &text);
    if (!found)
        add_fault(t, "gpu", cause, result, seen_by);
}

static void blame_own_failures(const nh_case_rows *rows, const symptoms *s, nh_case_result *result)
{
    nh_rank_set_free(&result->culprits);
    NH_EACH_RANK (rank, &rows->outcomes[NH_OUTCOME_FAIL]->seen)
        if (!nh_rank_set_has(&s->seen[NH_SYMPTOM_WRONG_DATA], rank) &&
            !nh_rank_set_has(&s->seen[NH_SYMPTOM_REMOTE_ERROR], rank) &&
            !nh_rank_set_has(&s->seen[NH_SYMPTOM_BYSTANDER], rank))
            nh_rank_set_add(&result->culprits, rank);
}

static bool has_sources(const tracer *t, const char *case_name)
{
    for (size_t i = 0; i < t->source_count; i++)
        if (nh_strings_has(&t->summary->faults.items[i].cases, case_name))
            return true;
    return false;
}

static void trace_case(tracer *t, const nh_case_rows *rows, nh_case_result *result)
{
    NH_AUTO(symptoms) s = {0};
    read_symptoms(rows, t->summary->rank_count, &s);
    const nh_rank_set *seen = s.seen;
    const nh_rank_set *none = &seen[NH_SYMPTOM_NONE];
    /* A hang or a crash in a user's own case may well be that case's doing. */
    const char *node = nh_manifest_get(t->summary->plan->manifest, "program") ? "unknown" : "node";
    bool failed = result->status == NH_OUTCOME_FAIL;
    if (failed && s.any && rows->outcomes[NH_OUTCOME_FAIL])
        blame_own_failures(rows, &s, result);
    bool open = failed && !result->culprits.count;
    if (open && seen[NH_SYMPTOM_WRONG_DATA].count)
        trace_symptom(t, rows, "wrong-data", &seen[NH_SYMPTOM_WRONG_DATA], &s.senders, result);
    else if (open && seen[NH_SYMPTOM_REMOTE_ERROR].count)
        trace_symptom(t, rows, "error", &seen[NH_SYMPTOM_REMOTE_ERROR], none, result);
    else if (seen[NH_SYMPTOM_STUCK].count)
        trace_symptom(t, rows, "hang", none, none, result);
    else if (has_sources(t, rows->name))
        return; /* it is a search, which has named its culprits */
    else if (result->status == NH_OUTCOME_CRASH)
        add_fault(t, seen[NH_SYMPTOM_KNOWN_CRASH].count ? "job" : node, "crash", result, none);
    else if (seen[NH_SYMPTOM_MISMATCH].count || seen[NH_SYMPTOM_SLOW].count)
        add_fault(t, seen[NH_SYMPTOM_SLOW].count ? "unknown" : "job",
                  seen[NH_SYMPTOM_SLOW].count ? "slow" : "mismatch", result, none);
    else if (!failed)
        add_fault(t,
                  seen[NH_SYMPTOM_STUCK_GPU].count ? "gpu"
                  : seen[NH_SYMPTOM_SILENT].count  ? "node"
                                                   : node,
                  "hang", result, none);
    else if (!rows->outcomes[NH_OUTCOME_FAIL] &&
             (strstr(nh_text_str(&result->detail), "--expect-busbw") ||
              strstr(nh_text_str(&result->detail), "NCCL_TESTS_MIN_BW")))
        add_fault(t, "unknown", "slow", result, none);
    else if (seen[NH_SYMPTOM_REFUSAL].count || seen[NH_SYMPTOM_ERROR].count)
        add_fault(t, seen[NH_SYMPTOM_REFUSAL].count ? "job" : node, "error", result,
                  &seen[NH_SYMPTOM_REMOTE_ERROR]);
    else
        add_fault(t,
                  rows->outcomes[NH_OUTCOME_FAIL] || !rows->outcomes[NH_OUTCOME_SKIP] ? "unknown"
                                                                                      : "job",
                  "failed-check", result, none);
}

void nh_trace_faults(nh_summary *summary)
{
    bool any = false;
    for (size_t i = 0; i < summary->case_count; i++)
        any |= summary->cases[i].status >= NH_OUTCOME_FAIL;
    if (!any)
        return;
    tracer t = {.summary = summary,
                .devices = nh_devices_read(summary->plan->manifest, summary->rank_count)};
    for (size_t i = 0; i < summary->case_count; i++)
        read_sources(&t, &summary->case_rows.cases[i]);
    for (size_t i = 0; i < summary->case_count; i++)
        if (summary->cases[i].status >= NH_OUTCOME_FAIL)
            trace_case(&t, &summary->case_rows.cases[i], &summary->cases[i]);
    free(t.devices);
}
