#include "journal/divergence.h"

#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

typedef nh_call_record record;

typedef struct {
    const nh_history *histories;
    int rank_count;
    nh_divergence *found;
    size_t found_at; /* the position of the earliest divergence so far */
    bool spares_streams;
    bool crosses_streams;
    bool any_silent; /* some rank has made no call at all */
} search;

/* Abort is local, and so are groups. */
static bool is_compared(const nh_call *call)
{
    return call->comm && nh_call_stands(call) && call->function != NH_FN_ABORT;
}

static size_t earliest(const record *records, size_t count)
{
    size_t position = SIZE_MAX;
    for (size_t i = 0; i < count; i++)
        position = NH_MIN(position, records[i].position);
    return position;
}

/* Starts a new finding, unless an earlier one stands. */
static bool begin(search *s, const record *records, size_t count, const char *field)
{
    size_t position = earliest(records, count);
    if (position >= s->found_at)
        return false;
    s->found_at = position;
    nh_divergence_free(s->found);
    s->found->field = field;
    s->found->sequence = records[0].call->sequence;
    nh_text_printf(&s->found->text, "sequence %" PRIu64, s->found->sequence);
    return true;
}

static void add_rank_group(nh_text *text, const nh_rank_set *ranks, const nh_call *call)
{
    nh_text_add_ranks(text, ranks);
    nh_text_add(text, " called ");
    nh_text_add_call(text, call);
    nh_text_printf(text, " on communicator %08" PRIx32, (uint32_t)call->comm);
}

static void report_difference(search *s, const record *records, size_t count, const char *field)
{
    if (!begin(s, records, count, field))
        return;
    nh_divergence *found = s->found;
    nh_slot_rank_groups rank_groups = {0};
    for (size_t i = 0; i < count; i++)
        nh_rank_set_add(&found->rank_groups[nh_slot_rank_group_of(&rank_groups, records[i].call)],
                        records[i].owner);
    found->rank_group_count = rank_groups.count;
    nh_text_printf(&found->text, ": %s differs", field);
    for (int rank_group = 0; rank_group < rank_groups.count; rank_group++) {
        nh_text_add(&found->text, rank_group ? "; " : ": ");
        if (rank_groups.overflow && rank_group == NH_MAX_RANK_GROUPS - 1) {
            nh_text_add_ranks(&found->text, &found->rank_groups[rank_group]);
            nh_text_add(&found->text, " made yet other calls");
        } else {
            add_rank_group(&found->text, &found->rank_groups[rank_group],
                           rank_groups.examples[rank_group]);
        }
    }
}

static void report_absence(search *s, const record *records, size_t count,
                           const nh_rank_set *absent)
{
    if (!absent->count || !begin(s, records, count, "absent"))
        return;
    nh_divergence *found = s->found;
    found->rank_group_count = 2;
    for (size_t i = 0; i < count; i++)
        nh_rank_set_add(&found->rank_groups[0], records[i].owner);
    nh_rank_set_add_all(&found->rank_groups[1], absent);
    nh_text_add(&found->text, ": ");
    nh_text_add_ranks(&found->text, absent);
    nh_text_add(&found->text, " absent; ");
    add_rank_group(&found->text, &found->rank_groups[0], records[0].call);
}

static bool compare_calls(search *s, const record *records, size_t count)
{
    const char *field =
        nh_slot_difference((nh_slot){.records = records, .count = count}, s->histories);
    if (field)
        report_difference(s, records, count, field);
    return !field;
}

static bool has_on_another_stream(const search *s, const record *of, const nh_call *wanted)
{
    const nh_history *history = &s->histories[of->owner];
    for (const nh_call *call = history->calls; call < history->calls + history->count; call++)
        if (call->comm == wanted->comm && call->sequence == wanted->sequence && is_compared(call) &&
            !nh_call_is_transfer(call))
            return call->stream != of->call->stream;
    return false;
}

/* Whether ranks that differ in this turn have each made the other's call too, on another stream. */
static bool crosses_streams(const search *s, const record *turn, size_t count)
{
    bool differ = false;
    for (size_t i = 1; i < count; i++) {
        if (turn[i].call->comm == turn->call->comm)
            continue;
        if (!has_on_another_stream(s, &turn[i], turn->call) ||
            !has_on_another_stream(s, turn, turn[i].call))
            return false;
        differ = true;
    }
    return differ;
}

/* Calls on the communicators that hold every rank must also agree in their order. */
static void compare_across_communicators(search *s)
{
    for (int rank = 0; rank < s->rank_count; rank++)
        if (s->histories[rank].wrapped)
            return;
    NH_AUTO_FREE uint32_t *cursors = nh_calloc((size_t)s->rank_count, sizeof(uint32_t));
    NH_AUTO_FREE record *turn = nh_calloc((size_t)s->rank_count, sizeof(record));
    size_t count;
    do {
        count = 0;
        for (int rank = 0; rank < s->rank_count; rank++) {
            const nh_history *history = &s->histories[rank];
            while (cursors[rank] < history->count) {
                const nh_call *call = &history->calls[cursors[rank]++];
                if (is_compared(call) && !nh_call_is_transfer(call) &&
                    call->comm_size == s->rank_count) {
                    turn[count++] =
                        (record){.call = call, .owner = rank, .position = cursors[rank] - 1};
                    break;
                }
            }
        }
        s->crosses_streams = s->spares_streams && crosses_streams(s, turn, count);
    } while (count && !s->crosses_streams && compare_calls(s, turn, count));
}

/* What the records of one communicator show about one of its ranks. */
typedef struct {
    int rank; /* in the job, or -1 if unknown */
    uint64_t oldest_sequence;
} member;

static member *list_members(const search *s, const record *records, size_t count, int size)
{
    member *members = nh_calloc((size_t)size, sizeof(member));
    for (int i = 0; i < size; i++)
        members[i] = (member){.rank = -1, .oldest_sequence = UINT64_MAX};
    bool in_job_order = size == s->rank_count;
    for (size_t i = 0; i < count; i++) {
        const nh_call *call = records[i].call;
        if (call->comm_rank < 0 || call->comm_rank >= size)
            continue;
        member *m = &members[call->comm_rank];
        m->rank = records[i].owner;
        in_job_order &= call->comm_rank == records[i].owner;
        if (!nh_call_is_transfer(call))
            m->oldest_sequence = NH_MIN(m->oldest_sequence, call->sequence);
    }
    for (int i = 0; in_job_order && i < size; i++)
        members[i].rank = i;
    return members;
}

static void check_collective(search *s, const record *records, size_t count, const member *members,
                             int size)
{
    if (!compare_calls(s, records, count) || count >= (size_t)size ||
        earliest(records, count) >= s->found_at)
        return;
    NH_AUTO(nh_rank_set) present = {0};
    NH_AUTO(nh_rank_set) absent = {0};
    for (size_t i = 0; i < count; i++)
        nh_rank_set_add(&present, records[i].owner);
    for (const member *m = members; m < members + size; m++) {
        if (m->rank < 0 || nh_rank_set_has(&present, m->rank))
            continue;
        /* A rank whose history starts after the call may well have made it. */
        if (!s->histories[m->rank].wrapped || m->oldest_sequence < records[0].call->sequence)
            nh_rank_set_add(&absent, m->rank);
    }
    /* Members with no call on the communicator are unknown: take all ranks that could be one. */
    bool could_be_any = !absent.count && (size == s->rank_count || s->any_silent);
    for (int rank = 0; could_be_any && rank < s->rank_count; rank++) {
        const nh_history *history = &s->histories[rank];
        if (!nh_rank_set_has(&present, rank) && !history->wrapped &&
            (size == s->rank_count || !history->count))
            nh_rank_set_add(&absent, rank);
    }
    report_absence(s, records, count, &absent);
}

static void check_transfer(search *s, const record *records, size_t count, const member *members,
                           int size)
{
    int peer = records[0].call->root;
    if (count > 1 || peer < 0 || peer >= size) {
        compare_calls(s, records, count);
    } else if (members[peer].rank >= 0 && !s->histories[members[peer].rank].wrapped) {
        NH_AUTO(nh_rank_set) absent = {0};
        nh_rank_set_add(&absent, members[peer].rank);
        report_absence(s, records, count, &absent);
    }
}

static void compare_within_communicator(search *s, const record *records, size_t count)
{
    int size = NH_MAX(0, NH_MIN(records[0].call->comm_size, NH_MAX_RANKS));
    NH_AUTO_FREE member *members = list_members(s, records, count, size);
    for (size_t first = 0, end = 0; first < count; first = end) {
        end += nh_slot_at(records + first, records + count).count;
        if (nh_call_is_transfer(records[first].call))
            check_transfer(s, records + first, end - first, members, size);
        else
            check_collective(s, records + first, end - first, members, size);
    }
}

static bool find(const nh_history *histories, int rank_count, bool spares_streams,
                 nh_divergence *found)
{
    *found = (nh_divergence){0};
    search s = {.histories = histories,
                .rank_count = rank_count,
                .spares_streams = spares_streams,
                .found = found,
                .found_at = SIZE_MAX};
    for (int rank = 0; rank < rank_count; rank++)
        s.any_silent |= !histories[rank].count && !histories[rank].wrapped;
    compare_across_communicators(&s);

    size_t count;
    NH_AUTO_FREE record *records = nh_slots_line_up(histories, rank_count, is_compared, &count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && records[end].call->comm == records[first].call->comm)
            end++;
        compare_within_communicator(&s, records + first, end - first);
    }
    found->crosses_streams = s.crosses_streams;
    return found->field != NULL;
}

bool nh_divergence_find(const nh_history *histories, int rank_count, nh_divergence *found)
{
    return find(histories, rank_count, false, found);
}

bool nh_divergence_find_harmful(const nh_history *histories, int rank_count, nh_divergence *found)
{
    return find(histories, rank_count, true, found);
}

const nh_rank_set *nh_divergence_absent(const nh_divergence *divergence)
{
    return divergence->field && strcmp(divergence->field, "absent") == 0
               ? &divergence->rank_groups[1]
               : NULL;
}

void nh_divergence_free(nh_divergence *divergence)
{
    for (int rank_group = 0; rank_group < NH_MAX_RANK_GROUPS; rank_group++)
        nh_rank_set_free(&divergence->rank_groups[rank_group]);
    nh_text_free(&divergence->text);
    *divergence = (nh_divergence){0};
}
