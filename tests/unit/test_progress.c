/* The profiler plugin, given events in the order in which NCCL raises them, and `diagnose` on what
 * it wrote. Each rank is a process, and poses as a host of its own. */
#include "unit.h"

#include "base/files.h"
#include "base/memory.h"
#include "diagnose/progress.h"
#include "journal/profiler_abi.h"
#include "journal/progress_file.h"
#include "journal/settings.h"
#include "report/faults.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define RANKS 3

typedef struct {
    bool queued;
    bool done;
    bool killed;
    int send;    /* the state of its step to the next rank, or 0 */
    int receive; /* and from the one before */
} rank_state;

static char directory[256];

static void *start(const nh_profiler *profiler, void *context, nh_profiler_event event)
{
    void *handle = NULL;
    profiler->start(context, &handle, &event);
    return handle;
}

static void step(const nh_profiler *profiler, void *context, void *call, int peer, bool is_send,
                 int state, int pid)
{
    void *op =
        start(profiler, context,
              (nh_profiler_event){.type = NH_PROFILE_PROXY_OP,
                                  .parent = call,
                                  .proxy_op = {.pid = pid, .peer = peer, .is_send = is_send}});
    void *handle =
        start(profiler, context,
              (nh_profiler_event){.type = NH_PROFILE_PROXY_STEP, .parent = op, .step = 21});
    profiler->record_state(handle, state ? state : NH_STEP_SEND_IN_FLIGHT, NULL);
    if (!state) {
        profiler->stop(handle);
        profiler->stop(op);
    }
}

static void raise_events(int version, int rank, rank_state state)
{
    char name[32];
    snprintf(name, sizeof(name), "ncclProfiler_v%d", version);
    const nh_profiler *profiler = dlsym(dlopen(NH_PROFILER_PATH, RTLD_NOW), name);
    void *context;
    int mask = 0;
    if (version == 4 ? profiler->init(&context, &mask, NULL, 7, RANKS, RANKS, rank, NULL)
                     : profiler->init_before_v4(&context, &mask))
        _exit(1);
    for (int number = 0; number < 2; number++) {
        bool ends = !number || state.done;
        void *call =
            start(profiler, context,
                  (nh_profiler_event){
                      .type = NH_PROFILE_COLLECTIVE, .rank = rank, .before_v4.comm_hash = 7});
        profiler->stop(call);
        bool runs = mask & NH_PROFILE_KERNEL_CHANNEL && (ends || !state.queued);
        void *kernel =
            runs ? start(profiler, context,
                         (nh_profiler_event){.type = NH_PROFILE_KERNEL_CHANNEL, .parent = call})
                 : NULL;
        step(profiler, context, call, (rank + 1) % RANKS, true, ends ? 0 : state.send, getpid());
        step(profiler, context, call, (rank + RANKS - 1) % RANKS, false, ends ? 0 : state.receive,
             getpid());
        step(profiler, context, call, (rank + 1) % RANKS, true, NH_STEP_SEND_IN_FLIGHT,
             1); /* under PXN */
        if (ends)
            profiler->stop(kernel);
    }
}

/* Gives the file a host, and lets a minute pass. */
static void run_rank(int version, int rank, rank_state state)
{
    pid_t child = fork();
    if (!child) {
        raise_events(version, rank, state);
        _exit(0);
    }
    int status;
    assert_true(waitpid(child, &status, 0) == child && !status);
    NH_AUTO(nh_text) pattern = {0};
    glob_t found;
    nh_text_printf(&pattern, "%s/%d-*" NH_PROGRESS_SUFFIX, directory, child);
    assert_int_equal(glob(pattern.data, 0, NULL, &found), 0);
    int fd = open(found.gl_pathv[0], O_RDWR);
    nh_progress_file *file = mmap(NULL, sizeof(*file), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    assert_true(file != MAP_FAILED);
    snprintf(file->writer.host, sizeof(file->writer.host), "node%d", rank);
    file->alive_ns = file->changed_ns + (state.killed ? 0 : INT64_C(60000000000));
    munmap(file, sizeof(*file));
    close(fd);
    globfree(&found);
}

static void expect(int version, const rank_state *states, const char *expected)
{
    snprintf(directory, sizeof(directory), "%s/progress.XXXXXX", P_tmpdir);
    assert_non_null(mkdtemp(directory));
    setenv(NH_ENV_TRACE, directory, 1);
    for (int rank = 0; rank < RANKS; rank++)
        run_rank(version, rank, states[rank]);
    NH_AUTO_FREE char *journal = nh_path_join(directory, "a.journal");
    NH_AUTO(nh_faults) faults = {0};
    NH_AUTO(nh_strings) notes = {0};
    NH_AUTO(nh_strings) files = {0};
    NH_AUTO(nh_text) text = {0};
    nh_error error;
    assert_true(nh_progress_diagnose(
        &(nh_journal_set){.files = &(nh_journal_file){.path = journal}, .file_count = 1}, &faults,
        &notes, &error));
    nh_files_below(directory, NULL, &files, &notes);
    for (size_t i = 0; i < files.count; i++)
        unlink(files.items[i]);
    rmdir(directory);
    if (faults.count)
        nh_text_add_fault_name(&text, faults.items);
    assert_string_equal(nh_text_str(&text), expected);
}

#define STARVED .send = NH_STEP_SEND_WAITS_FOR_GPU, .receive = NH_STEP_RECEIVE_WAITS_FOR_NETWORK
#define SENT .send = NH_STEP_SEND_IN_FLIGHT, .receive = NH_STEP_RECEIVE_WAITS_FOR_NETWORK

TEST(a_kernel_that_never_started_is_the_root)
{
    for (int version = 3; version <= 4; version++)
        expect(version, (rank_state[]){{STARVED}, {.queued = true}, {STARVED}},
               "unknown, hang, on rank 1 (node1)");
}

TEST(a_host_that_leaves_its_data_unread_is_the_root)
{
    for (int version = 2; version <= 4; version++)
        expect(version,
               (rank_state[]){
                   {STARVED},
                   {STARVED},
                   {.send = NH_STEP_SEND_WAITS_FOR_GPU, .receive = NH_STEP_RECEIVE_WAITS_FOR_GPU}},
               "unknown, hang, on node2");
}

TEST(a_host_that_cannot_send_is_not_blamed_for_unread_data)
{
    expect(4,
           (rank_state[]){
               {STARVED},
               {.send = NH_STEP_SEND_WAITS_FOR_PEER, .receive = NH_STEP_RECEIVE_WAITS_FOR_GPU},
               {.send = NH_STEP_SEND_WAITS_FOR_GPU, .receive = NH_STEP_RECEIVE_WAITS_FOR_GPU}},
           "unknown, hang, on node2");
}

TEST(data_in_flight_points_at_the_network)
{
    expect(4, (rank_state[]){{SENT}, {STARVED}, {STARVED}},
           "link, hang, on ranks 0-1 (node0, node1)");
    expect(4, (rank_state[]){{SENT}, {SENT}, {STARVED}}, "nic, hang, on rank 1 (node1)");
    expect(4, (rank_state[]){{SENT}, {SENT}, {SENT}}, "unknown, hang");
}

TEST(a_dead_peer_is_no_bad_link)
{
    expect(4, (rank_state[]){{SENT}, {STARVED, .killed = true}, {STARVED}},
           "unknown, process-died, on rank 1 (node1)");
}

TEST(a_job_that_was_killed_while_it_ran_or_had_finished_has_no_fault)
{
    expect(4,
           (rank_state[]){
               {SENT, .killed = true}, {STARVED, .killed = true}, {.queued = true, .killed = true}},
           "");
    expect(4, (rank_state[]){{.done = true}, {.done = true}, {.done = true}}, "");
}

RUN_TESTS(T(a_kernel_that_never_started_is_the_root),
          T(a_host_that_leaves_its_data_unread_is_the_root),
          T(a_host_that_cannot_send_is_not_blamed_for_unread_data),
          T(data_in_flight_points_at_the_network), T(a_dead_peer_is_no_bad_link),
          T(a_job_that_was_killed_while_it_ran_or_had_finished_has_no_fault))
