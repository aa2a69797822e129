#include "journal/recorder.h"

#include "base/memory.h"

#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MAX_RANGES 64
#define GENERATED_CODE_BYTES 0x10000

typedef struct {
    uintptr_t start;
    uintptr_t length;
    uint64_t bias; /* from an address to a site */
} range;

typedef struct {
    uintptr_t address;
    range found;
    const char *name;
} query;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static range ranges[MAX_RANGES];
static _Atomic size_t range_count;

void nh_sites_forget(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    range_count = 0;
}

static int search_module(struct dl_phdr_info *module, size_t size, void *argument)
{
    (void)size;
    query *q = argument;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && q->address - start < segment->p_memsz) {
            q->found =
                (range){.start = start, .length = segment->p_memsz, .bias = -module->dlpi_addr};
            q->name = module->dlpi_name[0] ? module->dlpi_name : "/proc/self/exe";
            return 1;
        }
    }
    return 0;
}

/* Returns the module's index plus one, or 0 if the table is full. */
static uint64_t enter_module(nh_ring *ring, const char *name)
{
    nh_module module = {0};
    struct stat info = {0};
    NH_AUTO_FREE char *path = realpath(name, NULL);
    snprintf(module.path, sizeof(module.path), "%s", path ? path : name);
    stat(name, &info);
    module.size_bytes = info.st_size;
    module.modified_s = info.st_mtime;
    for (size_t i = 0; i < NH_RING_MODULES; i++) {
        if (!ring->modules[i].path[0])
            ring->modules[i] = module;
        if (strcmp(ring->modules[i].path, module.path) == 0)
            return i + 1;
    }
    return 0;
}

__attribute__((noinline, cold)) static uint64_t learn(nh_ring *ring, uintptr_t address)
{
    /* Code that a program generates is in no module. */
    query q = {.address = address,
               .found = {.start = address - address % GENERATED_CODE_BYTES,
                         .length = GENERATED_CODE_BYTES}};
    dl_iterate_phdr(search_module, &q);
    pthread_mutex_lock(&lock);
    uint64_t module = q.name ? enter_module(ring, q.name) : 0;
    q.found.bias = module ? q.found.bias + (module << NH_SITE_BITS) : 0;
    if (range_count < MAX_RANGES) {
        ranges[range_count] = q.found;
        range_count++;
    }
    pthread_mutex_unlock(&lock);
    return address + q.found.bias;
}

uint64_t nh_sites_encode(nh_ring *ring, uintptr_t address)
{
    static _Thread_local size_t recent;
    size_t count = range_count;
    size_t i = recent;
    if (i >= count || address - ranges[i].start >= ranges[i].length) {
        for (i = 0; i < count && address - ranges[i].start >= ranges[i].length;)
            i++;
        if (i == count)
            return learn(ring, address);
        recent = i;
    }
    return address + ranges[i].bias;
}
