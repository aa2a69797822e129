/* Journals of four ranks, built call by call. */
#ifndef NH_TESTS_HISTORIES_H
#define NH_TESTS_HISTORIES_H

#include "unit.h"

#include "journal/divergence.h"

#define RANKS 4

static nh_call calls[RANKS][16];
static nh_history histories[RANKS];

static nh_call *add(int rank, uint64_t comm, uint64_t sequence, nh_function function)
{
    nh_call *call = &calls[rank][histories[rank].count++];
    *call = (nh_call){.comm = comm,
                      .sequence = sequence,
                      .function = function,
                      .count = 4,
                      .type = 7,
                      .root = NH_CALL_NONE,
                      .comm_rank = rank,
                      .comm_size = RANKS,
                      .state = NH_CALL_RETURNED};
    return call;
}

/* Every rank has made `depth` AllReduces on communicator 1. */
static void agree(int depth)
{
    for (int rank = 0; rank < RANKS; rank++) {
        histories[rank] = (nh_history){.calls = calls[rank]};
        for (int sequence = 0; sequence < depth; sequence++)
            add(rank, 1, sequence, NH_FN_ALL_REDUCE);
    }
}

#endif
