/* Writes the full journals of a dead job in which rank 77 never made the last collective.
 * Usage: many_journals DIR RANKS collectives|transfers
 * With transfers, the ranks before that exchange with 1,024 peers each. */
#include "journal/ring.h"

#include <stdio.h>
#include <stdlib.h>

#define CALLS 5000
#define PEERS 1024

static void write_calls(nh_ring *ring, int rank, int ranks, bool transfers)
{
    nh_comm_facts *facts = ring->comms;
    *facts = (nh_comm_facts){
        .identity = 100, .rank = rank, .size = ranks, .root_rank = rank, .flags = NH_COMM_READY};
    for (int i = 0; i <= CALLS + (rank != 77); i++) {
        nh_call call = {.comm = 100,
                        .function = i ? NH_FN_ALL_REDUCE : NH_FN_INIT,
                        .count = 4,
                        .root = NH_CALL_NONE,
                        .comm_rank = rank,
                        .comm_size = ranks,
                        .thread = 1,
                        .stream = 1,
                        .time_ns = i + 1,
                        .state = NH_CALL_RETURNED};
        int exchange = (i - 1) / 2;
        bool transfer = transfers && i && i <= CALLS;
        if (transfer) {
            int distance = 1 + exchange % PEERS;
            call.function = i % 2 ? NH_FN_SEND : NH_FN_RECV;
            call.root = (rank + (i % 2 ? distance : ranks - distance)) % ranks;
            call.group = (uint32_t)exchange + 1;
        }
        call.sequence = transfer ? (uint64_t)exchange / PEERS : facts->collectives++;
        *(transfer ? &ring->routes[(i - 1) % (2 * PEERS)]
          : i      ? &facts->last
                   : &facts->made) = *nh_ring_append(ring, &call);
    }
}

int main(int argc, char **argv)
{
    int ranks = argc == 4 ? (int)strtol(argv[2], NULL, 10) : 0;
    for (int rank = 0; rank < ranks; rank++) {
        char path[4096];
        nh_error error;
        snprintf(path, sizeof(path), "%s/rank%d.journal", argv[1], rank);
        nh_ring *ring = nh_ring_create(path, rank, false, &error);
        if (!ring) {
            nh_complain("%s", error.message);
            return 1;
        }
        ring->writer.start_ticks++; /* so that it is not this process */
        snprintf(ring->writer.host, sizeof(ring->writer.host), "node%d", rank / 8);
        write_calls(ring, rank, ranks, *argv[3] == 't');
        nh_ring_close(ring);
    }
    return ranks ? 0 : 2;
}
