#include "sweep_set_up.h"

#include <stdlib.h>

nh_status record_start_up(nh_case *c, const char *name, double start_us)
{
    return NH_RECORD(c, "measurements", NH_TEXT("name", name),
                     NH_REAL("value", (nh_host_us() - start_us) / 1e3), NH_TEXT("unit", "ms"));
}

nh_status note_free_memory(nh_case *c, size_t *bytes)
{
    size_t total_bytes;
    if (nh_sweep(c)->memory_report)
        NH_CUDA(c, cudaMemGetInfo(bytes, &total_bytes));
    return NH_OK;
}

static size_t taken(size_t before, size_t after)
{
    return before > after ? before - after : 0;
}

nh_status record_memory(nh_case *c, const free_memory *memory)
{
    size_t now = 0;
    if (!nh_sweep(c)->memory_report)
        return NH_OK;
    NH_TRY(note_free_memory(c, &now));
    return NH_RECORD(c, "sweep_memory",
                     NH_INT("init_bytes", taken(memory->before_init, memory->after_init)),
                     NH_INT("buffer_bytes", taken(memory->after_init, memory->with_buffers)),
                     NH_INT("collective_bytes", taken(memory->with_buffers, now)));
}

/* Each group's first rank makes its id. No communicator spans the groups, since a fabric of
 * separate rails could not connect one. */
static nh_status share_ids(nh_case *c, const call *k, ncclUniqueId *id)
{
    const nh_sweep_options *o = nh_sweep(c);
    int all = nh_rank_count(c);
    if (k->rank == 0)
        NH_NCCL(c, ncclGetUniqueId(id));
    ncclUniqueId *ids = calloc(nh_rank(c) == 0 ? (size_t)all : 1, sizeof(*ids));
    NH_ASSERT(c, ids, "no host memory for the groups' ids");
    nh_status status = nh_gather(c, id, sizeof(*id), ids);
    for (int rank = 0; nh_rank(c) == 0 && rank < all; rank++) {
        int first = 0;
        while (nh_sweep_group(o, first) != nh_sweep_group(o, rank))
            first++;
        ids[rank] = ids[first];
    }
    status = status == NH_OK ? nh_scatter(c, ids, sizeof(*id), id) : status;
    free(ids);
    return status;
}

static nh_status create_split(nh_case *c, call *k, int *job_ranks)
{
    const nh_sweep_options *o = nh_sweep(c);
    const char *blocking = getenv("NCCL_COMM_BLOCKING");
    if (blocking && *blocking == '0')
        return nh_skip(c, "NCCL_COMM_BLOCKING=0 rules out a blocking communicator");
    k->job_ranks = job_ranks;
    k->ranks = 0;
    for (int rank = 0; rank < nh_rank_count(c); rank++) {
        if (rank == nh_rank(c))
            k->rank = k->ranks;
        if (nh_sweep_group(o, rank) == nh_sweep_group(o, nh_rank(c)))
            job_ranks[k->ranks++] = rank;
    }
    ncclUniqueId id = {0};
    NH_TRY(share_ids(c, k, &id));
    NH_NCCL(c, ncclCommInitRank(&k->comm, k->ranks, id, k->rank));
    nh_comm_adopt(c, k->comm);
    return NH_OK;
}

nh_status open_group(nh_case *c, call *k, int *job_ranks, free_memory *memory)
{
    *memory = (free_memory){0};
    NH_TRY(note_free_memory(c, &memory->before_init));
    NH_TRY(nh_barrier(c));
    double start_us = nh_host_us();
    NH_TRY(nh_sweep(c)->split_operator ? create_split(c, k, job_ranks)
                                       : nh_comm_create(c, &k->comm));
    NH_TRY(record_start_up(c, "init", start_us));
    return note_free_memory(c, &memory->after_init);
}
