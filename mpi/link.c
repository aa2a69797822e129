#include "mpi/link.h"

#include "base/clock.h"
#include "base/memory.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DRAIN_S 2.0

typedef struct transfer {
    struct transfer *next;
    MPI_Request request;
    int peer;
    int type;
    int state; /* as state_of last found it */
    nh_text bytes;
} transfer;

typedef struct {
    transfer *first;
    transfer **last;
} queue;

static MPI_Comm world;
static bool owns_mpi;
static queue sends = {.last = &sends.first};
static queue receives = {.last = &receives.first};

static transfer *push(queue *q, int peer, int type)
{
    transfer *t = nh_calloc(1, sizeof(*t));
    *t = (transfer){.request = MPI_REQUEST_NULL, .peer = peer, .type = type};
    *q->last = t;
    q->last = &t->next;
    return t;
}

static void discard(queue *q, transfer **link)
{
    NH_AUTO_FREE transfer *t = *link;
    *link = t->next;
    if (!*link)
        q->last = link;
    nh_text_free(&t->bytes);
}

/* 1 if the transfer is complete, 0 if it is under way, -1 if it failed. */
static int state_of(transfer *t)
{
    int complete = 0;
    if (!t->state)
        t->state =
            MPI_Test(&t->request, &complete, MPI_STATUS_IGNORE) == MPI_SUCCESS ? complete != 0 : -1;
    return t->state;
}

bool nh_link_was_initialised(void)
{
    int initialised = 0;
    MPI_Initialized(&initialised);
    return initialised;
}

/* Other threads exist, but only this one calls MPI. So MPI_THREAD_SINGLE is let through: NCCL
 * starts such threads in any program. */
static bool check_programs_mpi(nh_error *error)
{
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (finalized)
        return nh_error_set(error, "MPI is already finalized. To call nh_main more than once, "
                                   "call MPI_Init before it and MPI_Finalize afterwards");
    int level = MPI_THREAD_SINGLE;
    int is_main = 0;
    MPI_Query_thread(&level);
    MPI_Is_thread_main(&is_main);
    return is_main || level >= MPI_THREAD_SERIALIZED ||
           nh_error_set(error, "another thread initialised MPI, at a level that does not let this "
                               "one call it. Ask for MPI_THREAD_SERIALIZED or more");
}

static bool initialise(nh_error *error)
{
    int level = 0;
    /* Or a lone Open MPI process starts a daemon, which needs ssh and a network. */
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    return MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level) == MPI_SUCCESS ||
           nh_error_set(error, "MPI_Init_thread failed; start the job with the mpirun of the MPI "
                               "it was built with");
}

bool nh_link_open(nh_link_info *info, nh_error *error)
{
    owns_mpi = !nh_link_was_initialised();
    if (!(owns_mpi ? initialise(error) : check_programs_mpi(error)))
        return false;
    /* A communicator of our own keeps our messages, and our error handler, off the program's. */
    MPI_Comm host;
    if (MPI_Comm_dup(MPI_COMM_WORLD, &world) != MPI_SUCCESS ||
        MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN) != MPI_SUCCESS ||
        MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host) != MPI_SUCCESS)
        return nh_error_set(error, "MPI cannot connect the ranks");
    MPI_Comm_rank(world, &info->rank);
    MPI_Comm_size(world, &info->rank_count);
    MPI_Comm_rank(host, &info->local_rank);
    MPI_Comm_size(host, &info->local_count);
    MPI_Comm_free(&host);

    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length;
    MPI_Get_library_version(version, &length);
    snprintf(info->library, sizeof(info->library), "%.*s",
             (int)NH_MIN(strcspn(version, ",\n"), sizeof(info->library) - 1), version);
    return true;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): requests are completed by MPI_Test */

/* A send that fails is dropped: the receiver's deadline tells of it. */
void nh_link_send(int rank, int type, const void *head, size_t head_size, const void *tail,
                  size_t tail_size)
{
    transfer *t = push(&sends, rank, type);
    nh_text_append(&t->bytes, head, head_size);
    nh_text_append(&t->bytes, tail, tail_size);
    MPI_Isend(t->bytes.data, (int)t->bytes.length, MPI_BYTE, rank, type, world, &t->request);
}

/* Stops at the first that is under way, which goes to the back, so that a call costs little however
 * many are pending. Any MPI_Test moves them all on. */
static void reap_sends(void)
{
    while (sends.first && state_of(sends.first))
        discard(&sends, &sends.first);
    transfer *t = sends.first;
    if (!t || !t->next)
        return;
    sends.first = t->next;
    t->next = NULL;
    *sends.last = t;
    sends.last = &t->next;
}

/* A blocking receive would hang on a sender that stops in the middle of a long message. */
static void start_receive(void)
{
    int found = 0;
    MPI_Message message;
    MPI_Status status;
    if (MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, world, &found, &message, &status) != MPI_SUCCESS ||
        !found)
        return;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    transfer *t = push(&receives, status.MPI_SOURCE, status.MPI_TAG);
    t->bytes = (nh_text){.data = nh_calloc((size_t)size + 1, 1),
                         .length = (size_t)size,
                         .capacity = (size_t)size + 1};
    if (MPI_Imrecv(t->bytes.data, size, MPI_BYTE, &message, &t->request) != MPI_SUCCESS)
        t->type = -1;
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static bool is_first_from_peer(const transfer *t)
{
    const transfer *earlier = receives.first;
    while (earlier->peer != t->peer)
        earlier = earlier->next;
    return earlier == t;
}

bool nh_link_receive(int *source, int *type, nh_text *body)
{
    reap_sends();
    start_receive();
    for (transfer **link = &receives.first; *link; link = &(*link)->next) {
        transfer *t = *link;
        if (!state_of(t) || !is_first_from_peer(t))
            continue;
        bool whole = t->state > 0 && t->type >= 0;
        *source = t->peer;
        *type = t->type;
        nh_text_clear(body);
        nh_text_append(body, t->bytes.data, t->bytes.length);
        discard(&receives, link);
        return whole;
    }
    return false;
}

bool nh_link_is_busy(void)
{
    return sends.first || receives.first;
}

void nh_link_close(void)
{
    NH_AUTO(nh_text) ignored = {0};
    int source;
    int type;
    for (double since_s = nh_now_s(); nh_now_s() - since_s < DRAIN_S;
         nh_sleep_s(nh_backoff_s(since_s)))
        if (!nh_link_receive(&source, &type, &ignored) && !nh_link_is_busy())
            break;
    MPI_Comm_free(&world);
    if (owns_mpi)
        MPI_Finalize();
}

void nh_link_abort(int exit_code)
{
    MPI_Abort(MPI_COMM_WORLD, exit_code);
    _exit(exit_code);
}
