/* The graph's nodes are the slots, then each thread's next call, then the launches. A slot waits
 * for the launches ahead of its calls, and for the next call of each thread that is absent from it.
 * A launch waits for the one before and for its slots, and a thread's next call for its slots. */
#include "diagnose/findings.h"

#include "base/memory.h"
#include "diagnose/graph.h"

#include <stdlib.h>

/* A small send completes into the receiver's buffer, before the receive is posted. */
#define BUFFERED_SEND_COUNT 16384
#define MAX_CYCLES_READ 100
#define STREAM_PER_THREAD 2

/* Launches in one lane run one after another. */
typedef enum { BY_STREAM, BY_COMMUNICATOR, BY_DEVICE } lane_kind;

typedef struct {
    const nh_call *call;
    uint64_t lane[2];
    int device;
    uint32_t slot;
} queued;

typedef struct {
    queued *items;
    size_t count;
} queue;

typedef struct {
    nh_journal_set *journals;
    nh_journal_findings *findings;
    queue *queues; /* for each file */
    nh_graph graph;
    size_t first_launch;
    bool *has_cycle; /* for each job */
    int cycles_read;
} tracer;

static void collect_calls(tracer *t, const nh_communicator *comm)
{
    for (const nh_slot *slot = comm->slots; slot < comm->slots + comm->slot_count; slot++) {
        for (const nh_call_record *r = slot->records; r < slot->records + slot->count; r++) {
            const nh_comm_rank *comm_rank = nh_comm_rank_at(comm, r->call->comm_rank);
            queue *q = &t->queues[r->owner];
            if (comm_rank)
                *NH_APPEND(q->items, q->count) =
                    (queued){.call = r->call,
                             .device = comm_rank->facts->device,
                             .slot = (uint32_t)(slot - t->journals->slots)};
        }
    }
}

static bool holds_its_lane(const tracer *t, const queued *item)
{
    return item->call->function != NH_FN_SEND || item->call->count > BUFFERED_SEND_COUNT ||
           t->findings->broken[item->slot];
}

static void choose_lane(queued *item, lane_kind kind)
{
    const nh_call *call = item->call;
    bool own_lane = kind == BY_DEVICE || call->stream == STREAM_PER_THREAD;
    uint64_t place =
        (uint64_t)(uint32_t)item->device << 32 | (own_lane ? (uint32_t)call->thread : 0);
    bool on_no_stream = call->function == NH_FN_SPLIT || item->device < 0;
    bool by_comm = kind == BY_COMMUNICATOR || on_no_stream;
    item->lane[0] = by_comm ? call->comm : kind == BY_STREAM ? call->stream : 0;
    item->lane[1] = by_comm ? (uint64_t)call->comm_rank : place;
}

static int by_lane(const void *first, const void *second)
{
    const queued *a = first;
    const queued *b = second;
    int order = memcmp(a->lane, b->lane, sizeof(a->lane));
    return order ? order : NH_COMPARE(a->call->stamp, b->call->stamp);
}

static void add_lanes(tracer *t, queue *q, lane_kind kind)
{
    for (size_t i = 0; i < q->count; i++)
        choose_lane(&q->items[i], kind);
    nh_sort(q->items, q->count, sizeof(queued), by_lane);
    size_t ahead = 0;
    size_t launch = 0;
    for (const queued *item = q->items; item < q->items + q->count; item++) {
        bool same_lane = item > q->items && !memcmp(item->lane, item[-1].lane, sizeof(item->lane));
        if (!same_lane || !item->call->group || item->call->group != item[-1].call->group ||
            item->call->thread != item[-1].call->thread) {
            ahead = same_lane ? launch : 0;
            launch = t->graph.node_count++;
            if (ahead) /* first, so that the search finds the cycle at the head of the lanes */
                nh_graph_wait(&t->graph, launch, ahead);
        }
        if (ahead)
            nh_graph_wait(&t->graph, item->slot, ahead);
        if (holds_its_lane(t, item))
            nh_graph_wait(&t->graph, launch, item->slot);
    }
}

static int by_stamp(const void *a, const void *b)
{
    return NH_COMPARE(((const queued *)a)->call->stamp, ((const queued *)b)->call->stamp);
}

static void add_threads(tracer *t, const nh_journal_file *file, queue *q)
{
    for (size_t i = 0; i < file->thread_count; i++)
        file->threads[i].node = t->graph.node_count++;
    nh_sort(q->items, q->count, sizeof(queued), by_stamp);
    for (const queued *item = q->items; item < q->items + q->count; item++)
        if (holds_its_lane(t, item))
            nh_graph_wait(&t->graph, nh_thread_of(file, item->call)->node, item->slot);
}

/* A thread that made the call for one of its ranks and not for another waits for nobody else. */
static void add_absences(tracer *t)
{
    const nh_journal_findings *findings = t->findings;
    NH_AUTO_FREE bool *marked = nh_calloc(t->journals->slot_count, sizeof(bool));
    for (const nh_absence *a = findings->absences; a < findings->absences + findings->absence_count;
         a++) {
        size_t slot = (size_t)(a->slot - t->journals->slots);
        for (size_t i = 0; !marked[slot] && i < a->slot->count; i++) {
            const nh_call_record *r = &a->slot->records[i];
            nh_thread_of(&t->journals->files[r->owner], r->call)->mark = slot + 1;
        }
        marked[slot] = true;
        const nh_thread *thread = nh_comm_rank_thread(a->comm_rank);
        if (thread && thread->mark != slot + 1)
            nh_graph_wait(&t->graph, slot, thread->node);
    }
}

/* Waits for absent ranks within one communicator read better as the absences that they are. */
static bool is_worth_telling(const nh_cycle_step *steps, size_t count)
{
    bool by_absence = false;
    bool across = false;
    for (size_t i = 0; i < count; i++) {
        by_absence |= steps[i].by_absence;
        across |= steps[i].slot->records->call->comm != steps[0].slot->records->call->comm;
    }
    return across || !by_absence;
}

static void take_cycle(void *context, const uint32_t *nodes, size_t count)
{
    tracer *t = context;
    size_t first = 0;
    while (nodes[first] >= t->journals->slot_count)
        first++;
    const nh_slot *slot = &t->journals->slots[nodes[first]];
    nh_communicator *comm = nh_journal_set_comm(t->journals, slot->records->call->comm);
    if (t->has_cycle[comm->job] || t->cycles_read == MAX_CYCLES_READ)
        return;
    t->cycles_read++;
    nh_journal_finding finding = {
        .kind = NH_FINDING_CYCLE, .comm = comm, .time_ns = slot->records->call->time_ns};
    for (size_t i = first; i < count; i++)
        if (nodes[i] < t->journals->slot_count)
            *NH_APPEND(finding.steps, finding.step_count) =
                (nh_cycle_step){.slot = &t->journals->slots[nodes[i]],
                                .by_absence = nodes[(i + 1) % count] < t->first_launch};
    t->has_cycle[comm->job] = is_worth_telling(finding.steps, finding.step_count);
    if (t->has_cycle[comm->job])
        *NH_APPEND(t->findings->items, t->findings->count) = finding;
    else
        free(finding.steps);
}

static void note_loose_cycle(void *context, const uint32_t *nodes, size_t count)
{
    (void)nodes;
    (void)count;
    ((tracer *)context)->findings->loose_cycle = true;
}

static void trace_streams(tracer *t)
{
    nh_journal_set *journals = t->journals;
    t->graph = (nh_graph){.node_count = journals->slot_count};
    for (size_t i = 0; i < journals->file_count; i++)
        add_threads(t, &journals->files[i], &t->queues[i]);
    t->first_launch = t->graph.node_count;
    for (size_t i = 0; i < journals->file_count; i++) {
        add_lanes(t, &t->queues[i], BY_STREAM);
        add_lanes(t, &t->queues[i], BY_COMMUNICATOR);
    }
    add_absences(t);
    NH_AUTO_FREE bool *stuck = nh_calloc(t->graph.node_count, sizeof(bool));
    memcpy(stuck, t->findings->broken, journals->slot_count * sizeof(bool));
    nh_graph_search(&t->graph, stuck, take_cycle, t);
    for (nh_journal_file *file = journals->files; file < journals->files + journals->file_count;
         file++)
        for (size_t i = 0; i < file->thread_count; i++)
            file->threads[i].held_up = stuck[file->threads[i].node];
    nh_graph_free(&t->graph);
}

static void trace_devices(tracer *t)
{
    t->graph = (nh_graph){.node_count = t->journals->slot_count};
    for (size_t i = 0; i < t->journals->file_count; i++)
        add_lanes(t, &t->queues[i], BY_DEVICE);
    NH_AUTO_FREE bool *stuck = nh_calloc(t->graph.node_count, sizeof(bool));
    nh_graph_search(&t->graph, stuck, note_loose_cycle, t);
    nh_graph_free(&t->graph);
}

void nh_waits_trace(nh_journal_set *journals, nh_journal_findings *findings)
{
    tracer t = {.journals = journals,
                .findings = findings,
                .queues = nh_calloc(journals->file_count, sizeof(queue)),
                .has_cycle = nh_calloc(journals->job_count, sizeof(bool))};
    for (nh_communicator *comm = journals->comms; comm < journals->comms + journals->comm_count;
         comm++)
        if (comm->sound && !comm->excused && !comm->finished && !journals->jobs[comm->job].running)
            collect_calls(&t, comm);
    trace_streams(&t);
    if (!findings->count)
        trace_devices(&t);
    for (size_t i = 0; i < journals->file_count; i++)
        free(t.queues[i].items);
    free(t.queues);
    free(t.has_cycle);
}
