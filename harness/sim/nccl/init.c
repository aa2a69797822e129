/* Making communicators: init and split. */
#include "base/hash.h"
#include "base/memory.h"
#include "base/number.h"
#include "sim/nccl/comm.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SEARCH_STACK_BYTES (3 << 20)
#define INIT_BYTES (196 * NH_MIB)

typedef struct {
    ncclComm_t comm;
    ncclUniqueId id;
    int gpu;
    int color; /* these three for a split */
    int key;
    ncclComm_t *child;
    bool child_blocking;
} request;

static ncclComm_t new_comm(int rank, int size, int device, bool blocking)
{
    ncclComm_t comm = nh_calloc(1, sizeof(*comm));
    *comm = (struct ncclComm){
        .magic = NH_COMM_MAGIC, .rank = rank, .size = size, .device = device, .blocking = blocking};
    return comm;
}

static ncclResult_t check_peers(ncclComm_t comm)
{
    const nh_sim_participant *participants = comm->segment.participants;
    bool may_share =
        nh_sim_version() >= NH_SIM_SHARED_GPU && nh_sim_setting("NCCL_MULTI_RANK_GPU_ENABLE", 0);
    for (int a = 0; a < comm->size; a++) {
        if (participants[a].version != participants[0].version)
            return nh_sim_refuse(ncclInvalidUsage, "ranks 0 and %d run different versions", a);
        for (int b = 0; b < a && !may_share; b++)
            if (participants[a].host == participants[b].host &&
                participants[a].gpu == participants[b].gpu)
                return nh_sim_refuse(ncclInvalidUsage, "ranks %d and %d are on one GPU", b, a);
    }
    return ncclSuccess;
}

static ncclResult_t join(ncclComm_t comm, const ncclUniqueId *id, int gpu)
{
    ncclResult_t result = nh_segment_attach(id, comm->size, &comm->segment);
    if (result != ncclSuccess)
        return nh_sim_refuse(result,
                             "the id's maker is gone, or the ranks disagree on their count");
    nh_sim_participant *participant = &comm->segment.participants[comm->rank];
    if (atomic_exchange(&participant->taken, 1))
        return nh_sim_refuse(ncclInvalidUsage, "rank %d has joined already", comm->rank);
    const char *host = getenv("NCCL_HOSTID");
    participant->host = host ? nh_hash(NH_HASH_START, host, strlen(host)) : nh_sim_host_hash();
    participant->pid = getpid();
    participant->gpu = gpu;
    participant->job_rank = (int)nh_sim_setting(NH_SIM_ENV_RANK, 0);
    participant->host_number = nh_sim_host_number();
    participant->version = nh_sim_version();

    nh_sim_rendezvous *rendezvous = comm->segment.rendezvous;
    nh_counter_raise(&rendezvous->joined, (uint32_t)comm->size);
    if (!nh_counter_await(&rendezvous->joined, (uint32_t)comm->size, &comm->aborted))
        return ncclInternalError;
    nh_segment_retire_id(id);
    result = check_peers(comm);
    if (result == ncclSuccess)
        result = nh_route_open(comm);
    if (result == ncclSuccess)
        nh_profiler_open(comm);
    return result == ncclSuccess ? nh_comm_hold(comm, INIT_BYTES) : result;
}

static ncclResult_t run_init(void *argument)
{
    request r = *(request *)argument;
    free(argument);
    return join(r.comm, &r.id, r.gpu);
}

/* `blocking` comes in as the default. */
static ncclResult_t read_config(const ncclConfig_t *config, bool *blocking)
{
    if (config && config->magic != NH_CONFIG_MAGIC)
        return nh_sim_refuse(ncclInvalidArgument, "the config lacks NCCL_CONFIG_INITIALIZER");
    if (config && config->blocking != NCCL_CONFIG_UNDEF_INT) {
        if (config->blocking != 0 && config->blocking != 1)
            return nh_sim_refuse(ncclInvalidArgument, "blocking is %d", config->blocking);
        *blocking = config->blocking;
    }
    *blocking = nh_sim_setting("NCCL_COMM_BLOCKING", *blocking);
    return ncclSuccess;
}

static ncclResult_t start(request r, ncclResult_t (*work)(void *))
{
    request *copy = nh_calloc(1, sizeof(r));
    *copy = r;
    return nh_group_submit((nh_errand){.comm = r.comm,
                                       .work = work,
                                       .argument = copy,
                                       .owns_argument = true,
                                       .is_init = work == run_init});
}

/* From 2.28.3 a lone init runs on the caller's thread, and its graph search recurses deeply among
 * NVSwitches. Going down page by page meets the guard page of a stack that is too small. */
__attribute__((noinline)) static void use_stack_for_search(void)
{
    volatile char frames[SEARCH_STACK_BYTES];
    for (size_t at = sizeof(frames); at > 0; at -= 1024)
        frames[at - 1] = 0;
    (void)frames[1023];
}

static ncclResult_t begin_init(ncclComm_t *comm, int size, const ncclUniqueId *id, int rank,
                               const ncclConfig_t *config)
{
    if (!comm || rank < 0 || rank >= size)
        return nh_sim_refuse(ncclInvalidArgument, "rank %d of %d does not exist", rank, size);
    nh_sim_read_conf_file();
    bool blocking = true;
    ncclResult_t result = read_config(config, &blocking);
    if (result != ncclSuccess)
        return result;
    int gpu = nh_sim_physical_device();
    if (gpu < 0 || nh_sim_context_error() != cudaSuccess)
        return ncclUnhandledCudaError;
    if (blocking && nh_sim_version() >= NH_SIM_DEEP_GRAPH_SEARCH &&
        nh_sim_setting(NH_SIM_ENV_FABRIC, 0) & NH_SIM_FABRIC_NVSWITCH)
        use_stack_for_search();

    *comm = new_comm(rank, size, nh_sim_current_device(), blocking);
    result = start((request){.comm = *comm, .id = *id, .gpu = gpu}, run_init);
    if (result != ncclSuccess && result != ncclInProgress) {
        nh_comm_free(*comm);
        *comm = NULL;
    }
    return result;
}

static ncclResult_t init(const char *function, ncclComm_t *comm, int size, const ncclUniqueId *id,
                         int rank, const ncclConfig_t *config)
{
    ncclResult_t result = (ncclResult_t)nh_sim_enter(function);
    if (result == ncclSuccess)
        result = begin_init(comm, size, id, rank, config);
    if (result != ncclSuccess && result != ncclInProgress)
        nh_group_fail(result);
    return nh_sim_leave(function, result);
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank)
{
    /* Under NCCL_COMM_BLOCKING=0 too: only the calls that take a config return the state. */
    ncclResult_t result = init(__func__, comm, nranks, &commId, rank, NULL);
    return result == ncclInProgress ? ncclSuccess : result;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank,
                                    ncclConfig_t *config)
{
    return init(__func__, comm, nranks, &commId, rank, config);
}

/* The ranks meet at the first id. */
ncclResult_t ncclCommInitRankScalable(ncclComm_t *newcomm, int nranks, int myrank, int nId,
                                      ncclUniqueId *commIds, ncclConfig_t *config)
{
    if (nh_sim_version() < NH_SIM_SCALABLE_INIT)
        return nh_sim_lack(__func__);
    if (!commIds || nId < 1 || nId > nranks)
        return nh_sim_refuse(ncclInvalidArgument, "%d ids for %d ranks", nId, nranks);
    for (int i = 1; i < nId; i++)
        if (memcmp(&commIds[i], commIds, sizeof(*commIds)) != 0)
            nh_segment_retire_id(&commIds[i]);
    return init(__func__, newcomm, nranks, commIds, myrank, config);
}

static ncclResult_t check_devices(int count, const int *devices)
{
    for (int i = 0; i < count; i++) {
        int device = devices ? devices[i] : i;
        if (nh_sim_check_device(device) != cudaSuccess)
            return nh_sim_refuse(devices ? ncclInvalidArgument : ncclUnhandledCudaError,
                                 "device %d does not exist", device);
    }
    return ncclSuccess;
}

static ncclResult_t init_all(ncclComm_t *comms, int count, const int *devices)
{
    ncclUniqueId id;
    ncclResult_t result = count ? nh_segment_create(&id) : ncclSuccess;
    if (result != ncclSuccess || !count)
        return result;
    int own_device = nh_sim_current_device();
    nh_group_open();
    for (int rank = 0; rank < count; rank++) {
        comms[rank] = NULL;
        nh_sim_use_device(devices ? devices[rank] : rank);
        result = begin_init(&comms[rank], count, &id, rank, NULL);
        if (result != ncclSuccess)
            nh_group_fail(result);
    }
    nh_sim_use_device(own_device);
    result = nh_group_close();
    for (int rank = 0; result != ncclSuccess && result != ncclInProgress && rank < count; rank++) {
        if (comms[rank])
            nh_comm_free(comms[rank]);
        comms[rank] = NULL;
    }
    return result;
}

ncclResult_t ncclCommInitAll(ncclComm_t *comm, int ndev, const int *devlist)
{
    ncclResult_t result = (ncclResult_t)nh_sim_enter(__func__);
    if (result == ncclSuccess && (!comm || ndev < 0))
        result = nh_sim_refuse(ncclInvalidArgument, "no place for %d communicators", ndev);
    if (result == ncclSuccess)
        result = check_devices(ndev, devlist);
    return nh_sim_leave(__func__, result == ncclSuccess ? init_all(comm, ndev, devlist) : result);
}

static bool meet_on_host(ncclComm_t comm)
{
    uint32_t target = ++comm->host_rounds * (uint32_t)comm->size;
    nh_counter_raise(&comm->segment.rendezvous->host_arrivals, target);
    return nh_counter_await(&comm->segment.rendezvous->host_arrivals, target, &comm->aborted);
}

static ncclResult_t run_split(void *argument)
{
    request r = *(request *)argument;
    free(argument);
    ncclComm_t parent = r.comm;
    nh_sim_participant *participants = parent->segment.participants;
    nh_sim_participant *own = &participants[parent->rank];
    own->color = r.color;
    own->key = r.key;
    if (!meet_on_host(parent))
        return ncclInternalError;

    int rank = 0;
    int size = 0;
    const nh_sim_participant *leader = own;
    for (const nh_sim_participant *participant = participants;
         participant < participants + parent->size; participant++) {
        if (participant->color != r.color)
            continue;
        leader = size++ ? leader : participant;
        rank += participant->key < r.key || (participant->key == r.key && participant < own);
    }
    bool member = r.color != NCCL_SPLIT_NOCOLOR;
    ncclResult_t result = member && leader == own ? nh_segment_create(&own->child) : ncclSuccess;
    if (!meet_on_host(parent))
        return ncclInternalError;
    if (!member || result != ncclSuccess)
        return result;

    ncclComm_t child = new_comm(rank, size, parent->device, r.child_blocking);
    ncclUniqueId id = leader->child;
    result = join(child, &id, own->gpu);
    if (result == ncclSuccess)
        *r.child = child;
    else
        nh_comm_free(child);
    return result;
}

static ncclResult_t split(request r, const ncclConfig_t *config)
{
    ncclResult_t result = nh_comm_check_ready(r.comm);
    if (result != ncclSuccess || !r.child)
        return result != ncclSuccess ? result : ncclInvalidArgument;
    *r.child = NULL;
    r.child_blocking = r.comm->blocking;
    result = read_config(config, &r.child_blocking);
    if (result == ncclSuccess)
        result = start(r, run_split);
    return result == ncclInProgress ? ncclSuccess : result;
}

ncclResult_t ncclCommSplit(ncclComm_t comm, int color, int key, ncclComm_t *newcomm,
                           ncclConfig_t *config)
{
    ncclResult_t result = (ncclResult_t)nh_sim_enter(__func__);
    if (result == ncclSuccess)
        result =
            split((request){.comm = comm, .color = color, .key = key, .child = newcomm}, config);
    return nh_sim_leave(__func__, result);
}
