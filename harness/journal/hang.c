#include "journal/hang.h"

#include "base/memory.h"

static void add_place(nh_text *detail, nh_place place, const nh_rank_set *ranks,
                      const nh_history *histories)
{
    static const char *const phrases[NH_PLACE_COUNT] = {
        [NH_PLACE_SILENT] = NH_SILENT_PHRASE,
        [NH_PLACE_HOST] = "stuck outside NCCL",
        [NH_PLACE_NCCL] = "never returned from",
        [NH_PLACE_DEVICE] = "waiting for the GPU",
        [NH_PLACE_PARKED] = "finished, or waiting for the others",
    };
    if (!ranks->count)
        return;
    nh_text_separate(detail, "; ");
    nh_text_add_ranks(detail, ranks);
    nh_text_printf(detail, " %s", phrases[place]);
    const nh_history *history = &histories[nh_rank_set_next(ranks, 0)];
    if (place != NH_PLACE_PARKED && history->count) {
        nh_text_add(detail, place == NH_PLACE_NCCL ? " " : " after ");
        nh_text_add_call(detail, &history->calls[history->count - 1]);
    }
}

/* Those furthest from waiting for anyone else: host code first, then NCCL calls, then the GPU. */
static nh_place narrow_by_place(const nh_rank_set *places, const nh_rank_set *among,
                                nh_rank_set *suspects)
{
    nh_place place = NH_PLACE_SILENT;
    while (!suspects->count && ++place < NH_PLACE_COUNT)
        NH_EACH_RANK (rank, &places[place])
            if (!among || nh_rank_set_has(among, rank))
                nh_rank_set_add(suspects, rank);
    return place;
}

static bool is_frozen(const nh_rank_state *state)
{
    return state->frozen;
}

static bool has_silent_gpu(const nh_rank_state *state)
{
    return state->gpu == NH_GPU_SILENT;
}

static bool is_behind(const nh_rank_state *state)
{
    return state->gpu == NH_GPU_BEHIND;
}

/* What most suspects share is no sign of a fault. */
static bool narrow_to(bool (*has_sign)(const nh_rank_state *), const char *sign,
                      const nh_rank_state *rank_states, nh_rank_set *suspects, nh_text *detail)
{
    NH_AUTO(nh_rank_set) marked = {0};
    NH_EACH_RANK (rank, suspects)
        if (has_sign(&rank_states[rank]))
            nh_rank_set_add(&marked, rank);
    if (!marked.count || 2 * marked.count > suspects->count)
        return false;
    nh_text_separate(detail, "; ");
    nh_text_add_ranks(detail, &marked);
    nh_text_add(detail, sign);
    nh_rank_set_free(suspects);
    nh_rank_set_add_all(suspects, &marked);
    return true;
}

static nh_hang_kind localise(const nh_rank_state *rank_states, const nh_history *histories,
                             int rank_count, const nh_rank_set *places, nh_rank_set *culprits,
                             nh_text *detail)
{
    NH_AUTO(nh_divergence) divergence = {0};
    bool diverged = nh_divergence_find_harmful(histories, rank_count, &divergence);
    const nh_rank_set *absent = nh_divergence_absent(&divergence);
    if (diverged) {
        nh_text_separate(detail, "; ");
        nh_text_add(detail, divergence.text.data);
    }
    if (diverged && !absent)
        return NH_HANG_MISMATCH;
    nh_place place = narrow_by_place(places, absent, culprits);
    if (narrow_to(has_silent_gpu, ": the GPU runs no work on any stream, while the others' do",
                  rank_states, culprits, detail) ||
        narrow_to(is_behind, ": the stream has not reached the collective, while the others' have",
                  rank_states, culprits, detail))
        return NH_HANG_STUCK_GPU;
    /* Ranks inside one call look alike in the journal. One that waits for a peer keeps polling. */
    if (narrow_to(is_frozen, " not running at all while the others poll", rank_states, culprits,
                  detail))
        return NH_HANG_NAMED;
    if (culprits->count == 1)
        return place == NH_PLACE_DEVICE ? NH_HANG_STUCK_GPU : NH_HANG_NAMED;
    bool may_wait_for_each_other = place == NH_PLACE_NCCL || place == NH_PLACE_DEVICE;
    if (!may_wait_for_each_other && culprits->count < rank_count)
        return NH_HANG_NAMED;
    nh_rank_set_free(culprits);
    if (!diverged) {
        nh_text_separate(detail, "; ");
        nh_text_add(detail, "all ranks issued the same calls");
    }
    if (divergence.crosses_streams)
        nh_text_add(detail, ", though in different orders on different streams, which hangs if the "
                            "kernels cannot run side by side");
    return place == NH_PLACE_PARKED ? NH_HANG_MISMATCH : NH_HANG_STUCK;
}

nh_hang_kind nh_hang_explain(const nh_rank_state *rank_states, const nh_history *histories,
                             int rank_count, nh_rank_set *culprits, nh_text *detail)
{
    nh_rank_set places[NH_PLACE_COUNT] = {0};
    bool progressed = false;
    for (int rank = 0; rank < rank_count; rank++) {
        nh_rank_set_add(&places[rank_states[rank].place], rank);
        progressed |= rank_states[rank].progressed;
    }
    nh_hang_kind kind = NH_HANG_SLOW;
    if (places[NH_PLACE_SILENT].count) {
        kind = NH_HANG_SILENT;
        nh_rank_set_add_all(culprits, &places[NH_PLACE_SILENT]);
        add_place(detail, NH_PLACE_SILENT, culprits, histories);
    } else if (progressed) {
        nh_text_separate(detail, "; ");
        nh_text_add(detail,
                    "the case was slow, not hung: it was still making calls; raise --timeout");
    } else {
        kind = localise(rank_states, histories, rank_count, places, culprits, detail);
        for (nh_place place = NH_PLACE_HOST; place < NH_PLACE_COUNT; place++)
            add_place(detail, place, &places[place], histories);
    }
    for (size_t place = 0; place < NH_COUNT(places); place++)
        nh_rank_set_free(&places[place]);
    return kind;
}
