#include "diagnose/thinning.h"

#include "base/memory.h"

/* A call costs about 300 bytes while it is compared, and a send keeps its receive too. */
size_t nh_thinning_most_calls = 1250000;

/* A slot's entry: 40 bits of its key, 18 of its first call's hash, and these. */
enum {
    SEEN = 1 << 0,
    SEEN_TWICE = 1 << 1,
    DIFFERS = 1 << 2,
    WANTED =
        1 << 3, /* a collective that a rank has yet to make, or a transfer among the newest calls */
    ONE_ENDS = 1 << 4, /* it is the last of one side of its route */
    BOTH_END = 1 << 5,
    FLAGS = (1 << 6) - 1,
    KEY_SHIFT = 24,
    CONTENT = ((1 << KEY_SHIFT) - 1) & ~FLAGS,
    CHANNELS = 16384,
};
_Static_assert(CHANNELS > 2 * NH_MOST_CALLS_IN_JOURNAL, "the table of channels never fills");

typedef struct nh_channel {
    uint64_t key;
    uint32_t last; /* its newest call */
    bool difference_kept;
    bool absence_kept;
    bool settled; /* both ends of the route agree on its last transfer */
    bool single;  /* the call before had no counterpart */
} nh_channel;

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return hash ^ hash >> 32;
}

static uint64_t pair(int32_t high, int32_t low)
{
    return (uint64_t)(uint32_t)high << 32 | (uint32_t)low;
}

static uint64_t collectives_of(uint64_t comm)
{
    return mix(mix(0, comm), UINT64_MAX);
}

static uint64_t route_of(const nh_call *call)
{
    if (!nh_call_is_transfer(call))
        return collectives_of(call->comm);
    return mix(mix(0, call->comm), call->function == NH_FN_SEND
                                       ? pair(call->comm_rank, call->root)
                                       : pair(call->root, call->comm_rank));
}

static uint64_t content_of(const nh_call *call)
{
    uint64_t hash = mix(mix(0, call->count), pair(call->type, (int32_t)call->digest));
    return (nh_call_is_transfer(call) ? hash
                                      : mix(hash + call->function, pair(call->op, call->root))) &
           CONTENT;
}

static uint64_t *place_of(const nh_thinning *t, uint64_t key)
{
    for (uint64_t i = key;; i++) {
        uint64_t *entry = &t->slots[i & (t->slot_capacity - 1)];
        if (!*entry || *entry >> KEY_SHIFT == key)
            return entry;
    }
}

static uint64_t key_of(uint64_t route, uint64_t sequence)
{
    return NH_MAX(mix(route, sequence) >> KEY_SHIFT, 1);
}

static void make_room(nh_thinning *t)
{
    size_t needed = t->slot_count + NH_MOST_CALLS_IN_JOURNAL + NH_RING_COMMS;
    if (needed < t->slot_capacity / 8 * 7)
        return;
    NH_AUTO_FREE uint64_t *old = t->slots;
    size_t old_capacity = t->slot_capacity;
    t->slot_capacity = NH_MAX(2 * old_capacity, (size_t)1 << 16);
    t->slots = nh_calloc(t->slot_capacity, sizeof(uint64_t));
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i])
            *place_of(t, old[i] >> KEY_SHIFT) = old[i];
}

static uint64_t *add_slot(nh_thinning *t, uint64_t key)
{
    uint64_t *entry = place_of(t, key);
    t->slot_count += !*entry;
    *entry |= key << KEY_SHIFT;
    return entry;
}

/* What is known of a journal's calls, by their positions. A key of 0 is for one that is not lined
 * up. */
typedef struct {
    uint64_t keys[NH_MOST_CALLS_IN_JOURNAL];
    nh_channel *channels[NH_MOST_CALLS_IN_JOURNAL];
    size_t count;
} lined_up;

static const lined_up *line_up(nh_thinning *t, const nh_history *history)
{
    static lined_up all;
    for (size_t i = 0; t->channels && i < all.count; i++)
        if (all.keys[i])
            *all.channels[i] = (nh_channel){0};
    t->channels = t->channels ? t->channels : nh_calloc(CHANNELS, sizeof(nh_channel));
    all.count = history->count;
    for (size_t i = 0; i < history->count; i++) {
        const nh_call *call = &history->calls[i];
        all.keys[i] = 0;
        if (!nh_call_is_matched(call))
            continue;
        uint64_t route = route_of(call);
        uint64_t key = mix(route, pair(call->comm_rank, call->function == NH_FN_SEND)) | 1;
        size_t at = (size_t)(key >> 32) % CHANNELS;
        while (t->channels[at].key && t->channels[at].key != key)
            at = (at + 1) % CHANNELS;
        t->channels[at] = (nh_channel){.key = key, .last = (uint32_t)i};
        all.channels[i] = &t->channels[at];
        all.keys[i] = key_of(route, call->sequence);
    }
    return &all;
}

static uint64_t *entry_at(const nh_thinning *t, const lined_up *all, size_t i)
{
    enum { AHEAD = 16 };
    if (i + AHEAD < all->count)
        __builtin_prefetch(&t->slots[all->keys[i + AHEAD] & (t->slot_capacity - 1)]);
    return place_of(t, all->keys[i]);
}

/* Each thread's last call counts among them. */
static void mark_newest(const nh_thinning *t, const nh_journal_file *file, bool *marks)
{
    for (size_t i = 0; i < file->history.count; i++)
        marks[i] = i + t->newest >= file->history.count;
    for (size_t i = 0; i < file->thread_count; i++)
        marks[file->threads[i].last - file->history.calls] = true;
}

void nh_thinning_survey(nh_thinning *t, const nh_journal_file *file)
{
    bool newest[NH_MOST_CALLS_IN_JOURNAL];
    mark_newest(t, file, newest);
    make_room(t);
    const lined_up *all = line_up(t, &file->history);
    for (size_t i = 0; i < file->comm_count; i++)
        *add_slot(t, key_of(collectives_of(file->comms[i].identity), file->comms[i].collectives)) |=
            WANTED;
    for (size_t i = 0; i < all->count; i++) {
        const nh_call *call = &file->history.calls[i];
        if (!all->keys[i])
            continue;
        uint64_t *entry = entry_at(t, all, i);
        entry = *entry ? entry : add_slot(t, all->keys[i]);
        uint64_t content = content_of(call);
        *entry |= !(*entry & SEEN)                ? SEEN | content
                  : (*entry & CONTENT) == content ? SEEN_TWICE
                                                  : SEEN_TWICE | DIFFERS;
        if (nh_call_is_transfer(call) && newest[i])
            *entry |= WANTED;
        if (nh_call_is_transfer(call) && all->channels[i]->last == i)
            *entry |= *entry & ONE_ENDS ? BOTH_END : ONE_ENDS;
    }
}

/* Whether a difference is one of order shows only in the whole group. */
static void keep_group(const nh_history *history, const nh_call *member, bool *kept)
{
    for (size_t i = 0; member->group && i < history->count; i++) {
        const nh_call *call = &history->calls[i];
        kept[i] |= call->group == member->group && call->thread == member->thread &&
                   !nh_call_is_transfer(call);
    }
}

/* Both sides must keep a transfer or drop it, or it would look unmatched. Of those that are
 * unmatched, the first and the last tell enough. */
static bool needs_transfer(uint64_t flags, nh_channel *channel, bool last, size_t *singles_left)
{
    bool single = !(flags & SEEN_TWICE);
    bool first_single = single && !channel->single;
    channel->single = single;
    if (flags & WANTED || channel->settled)
        return flags & WANTED;
    if (!single)
        return flags & ONE_ENDS;
    bool needed = (first_single || last) && *singles_left;
    *singles_left -= needed;
    return needed;
}

bool nh_thinning_apply(nh_thinning *t, nh_journal_file *file)
{
    bool kept[NH_MOST_CALLS_IN_JOURNAL];
    mark_newest(t, file, kept);
    const nh_history *history = &file->history;
    const lined_up *all = line_up(t, history);
    size_t singles_left = NH_MAX(t->newest, 2);
    bool failure_kept = false;
    for (size_t i = 0; i < all->count; i++)
        if (all->keys[i] && all->channels[i]->last == i)
            all->channels[i]->settled = *entry_at(t, all, i) & BOTH_END;
    for (size_t i = 0; i < all->count; i++) {
        const nh_call *call = &history->calls[i];
        if (!all->keys[i]) {
            kept[i] |= (call->function > NH_FN_GROUP_END && !nh_call_is_operation(call)) ||
                       (nh_call_failed(call) && !failure_kept);
            failure_kept |= nh_call_failed(call);
            continue;
        }
        uint64_t flags = *entry_at(t, all, i) & FLAGS;
        nh_channel *channel = all->channels[i];
        if (flags & DIFFERS && !channel->difference_kept) {
            kept[i] = channel->difference_kept = true;
            keep_group(history, call, kept);
        }
        if (nh_call_is_transfer(call)) {
            kept[i] |= needs_transfer(flags, channel, channel->last == i, &singles_left);
        } else {
            kept[i] |= channel->last == i || (flags & WANTED && !channel->absence_kept);
            channel->absence_kept |= flags & WANTED;
        }
    }
    size_t before = history->count;
    nh_journal_file_keep(file, kept);
    return file->history.count < before;
}

void nh_thinning_free(nh_thinning *t)
{
    free(t->slots);
    free(t->channels);
}
