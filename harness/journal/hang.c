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
static void narrow_by_place(const nh_rank_set *places, const nh_rank_set *among,
                            nh_rank_set *suspects)
{
    for (nh_place place = NH_PLACE_HOST; place < NH_PLACE_COUNT && !suspects->count; place++)
        NH_EACH_RANK (rank, &places[place])
            if (!among || nh_rank_set_has(among, rank))
                nh_rank_set_add(suspects, rank);
}

/* Ranks inside one call look alike in the journal. One that waits for a peer keeps polling. */
static void narrow_to_frozen(const nh_rank_state *rank_states, nh_rank_set *suspects,
                             nh_text *detail)
{
    NH_AUTO(nh_rank_set) frozen = {0};
    NH_EACH_RANK (rank, suspects)
        if (rank_states[rank].frozen)
            nh_rank_set_add(&frozen, rank);
    if (frozen.count && 2 * frozen.count <= suspects->count) {
        nh_text_separate(detail, "; ");
        nh_text_add_ranks(detail, &frozen);
        nh_text_add(detail, " not running at all while the others poll");
        nh_rank_set_free(suspects);
        nh_rank_set_add_all(suspects, &frozen);
    }
}

static void localise(const nh_rank_state *rank_states, const nh_history *histories, int rank_count,
                     const nh_rank_set *places, nh_rank_set *culprits, nh_text *detail)
{
    NH_AUTO(nh_divergence) divergence = {0};
    bool diverged = nh_divergence_find(histories, rank_count, &divergence);
    const nh_rank_set *absent = nh_divergence_absent(&divergence);
    if (diverged) {
        nh_text_separate(detail, "; ");
        nh_text_add(detail, divergence.text.data);
    }
    if (absent || !diverged) {
        narrow_by_place(places, absent, culprits);
        narrow_to_frozen(rank_states, culprits, detail);
    }
    if (!diverged && culprits->count == rank_count && rank_count > 1) {
        nh_rank_set_free(culprits);
        nh_text_separate(detail, "; ");
        nh_text_add(detail, "all ranks issued the same calls, so the journals cannot localise it");
    }
}

void nh_hang_explain(const nh_rank_state *rank_states, const nh_history *histories, int rank_count,
                     nh_rank_set *culprits, nh_text *detail)
{
    nh_rank_set places[NH_PLACE_COUNT] = {0};
    bool progressed = false;
    for (int rank = 0; rank < rank_count; rank++) {
        nh_rank_set_add(&places[rank_states[rank].place], rank);
        progressed |= rank_states[rank].progressed;
    }
    if (places[NH_PLACE_SILENT].count) {
        nh_rank_set_add_all(culprits, &places[NH_PLACE_SILENT]);
        add_place(detail, NH_PLACE_SILENT, culprits, histories);
    } else if (progressed) {
        nh_text_separate(detail, "; ");
        nh_text_add(detail,
                    "the case was slow, not hung: it was still making calls; raise --timeout");
    } else {
        localise(rank_states, histories, rank_count, places, culprits, detail);
        for (nh_place place = NH_PLACE_HOST; place < NH_PLACE_COUNT; place++)
            add_place(detail, place, &places[place], histories);
    }
    for (size_t place = 0; place < NH_COUNT(places); place++)
        nh_rank_set_free(&places[place]);
}
