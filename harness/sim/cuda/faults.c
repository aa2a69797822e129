#include "base/exit_code.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/number.h"
#include "sim/cuda/fabric.h"
#include "sim/cuda/sim.h"
#include "sim/settings.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    nh_injection spec;
    _Atomic int64_t matches;
} armed_fault;

static armed_fault *faults;
static size_t fault_count;

int64_t nh_sim_setting(const char *name, int64_t fallback)
{
    const char *text = getenv(name);
    int64_t value = fallback;
    if (text && *text && !nh_parse_int(text, &value)) {
        nh_complain("simulator: %s is '%s', which is no number", name, text);
        _exit(NH_EXIT_USAGE);
    }
    return value;
}

uint64_t nh_sim_hash_of_host(int64_t number)
{
    char name[32];
    int length = snprintf(name, sizeof(name), NH_SIM_HOST_FORMAT, (int)number);
    return nh_hash(NH_HASH_START, name, (size_t)length);
}

uint64_t nh_sim_host_hash(void)
{
    const char *host = getenv(NH_SIM_ENV_HOST);
    return nh_hash(NH_HASH_START, host, host ? strlen(host) : 0);
}

static void read_faults(void)
{
    const char *text = getenv(NH_SIM_ENV_FAULTS);
    NH_AUTO(nh_strings) specs = {0};
    nh_strings_split(&specs, text ? text : "", ';');
    for (size_t i = 0; i < specs.count; i++) {
        nh_injection spec;
        nh_error error;
        if (!nh_injection_parse(specs.items[i], &spec, &error)) {
            nh_complain("simulator: fault '%s': %s", specs.items[i], error.message);
            _exit(NH_EXIT_USAGE);
        }
        if ((spec.rank < 0 || spec.rank == nh_sim_setting(NH_SIM_ENV_RANK, 0)) &&
            (spec.host < 0 || nh_sim_hash_of_host(spec.host) == nh_sim_host_hash()))
            NH_APPEND(faults, fault_count)->spec = spec;
    }
}

const nh_injection *nh_sim_fault(nh_injection_kind kind, const char *function)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_faults);
    const nh_injection *striking = NULL;
    for (size_t i = 0; i < fault_count; i++) {
        const nh_injection *spec = &faults[i].spec;
        if (spec->kind != kind || !nh_injection_covers(spec, function))
            continue;
        int64_t number = ++faults[i].matches;
        if (spec->every ? number >= spec->nth && (number - spec->nth) % spec->every == 0
                        : number == spec->nth || !spec->nth)
            striking = spec;
    }
    return striking;
}
