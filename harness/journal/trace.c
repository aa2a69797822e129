#include "journal/recorder.h"

#include "base/launcher.h"
#include "base/memory.h"
#include "base/sim_markers.h"
#include "journal/journal.h"
#include "journal/settings.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_NAMESAKES 10000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool tried;
static nh_ring *ring;

static void note_exit(int status, void *unused)
{
    (void)unused;
    if (ring) {
        ring->writer.exit_status = status & 0xff;
        ring->writer.stage = NH_WRITER_EXITED;
    }
}

/* A host and a process id recur after an exec, and in containers. */
static nh_ring *create(const char *directory, nh_error *error)
{
    nh_writer self;
    nh_writer_describe_self(&self);
    for (char *c = self.host; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '-' && *c != '.')
            *c = '_';
    bool simulated = nh_journal_next(NH_NAME_OF(NH_SIM_NCCL_MARKER), NULL);
    NH_AUTO(nh_text) path = {0};
    nh_ring *made = NULL;
    for (int attempt = 0; !made && attempt < MAX_NAMESAKES; attempt++) {
        nh_text_clear(&path);
        nh_text_printf(&path, "%s/%s-%d-%d" NH_RING_SUFFIX, directory, self.host, self.pid,
                       attempt);
        made = nh_ring_create(path.data, nh_launcher_rank(false), simulated, error);
        if (!made && access(path.data, F_OK) != 0)
            break;
    }
    return made;
}

static void start(void)
{
    const char *directory = getenv(NH_ENV_TRACE);
    if (!directory)
        return;
    nh_error error;
    ring = create(directory, &error);
    if (!ring) {
        nh_complain("%s. Process %d goes on without one", error.message, (int)getpid());
        return;
    }
    ring->writer.stage = NH_WRITER_TRACED;
    nh_ring_touch(ring);
    on_exit(note_exit, NULL);
}

nh_ring *nh_trace_ring(void)
{
    if (!tried) {
        pthread_mutex_lock(&lock);
        if (!tried)
            start();
        tried = true;
        pthread_mutex_unlock(&lock);
    }
    return ring;
}

void nh_trace_forget(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    nh_ring_close(ring);
    ring = NULL;
    tried = false;
}
