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
    bool own; /* it is for this rank and this host */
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

int nh_sim_host_number(void)
{
    const char *host = getenv(NH_SIM_ENV_HOST);
    int64_t number = 0;
    size_t prefix = strcspn(NH_SIM_HOST_FORMAT, "%");
    return host && strncmp(host, NH_SIM_HOST_FORMAT, prefix) == 0 &&
                   nh_parse_int(host + prefix, &number)
               ? (int)number
               : 0;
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
        *NH_APPEND(faults, fault_count) = (armed_fault){
            .spec = spec,
            .own = (spec.rank < 0 || spec.rank == nh_sim_setting(NH_SIM_ENV_RANK, 0)) &&
                   (spec.host < 0 || nh_sim_hash_of_host(spec.host) == nh_sim_host_hash())};
    }
}

const nh_injection *nh_sim_fault_at(size_t index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_faults);
    return index < fault_count ? &faults[index].spec : NULL;
}

const nh_injection *nh_sim_fault(nh_injection_kind kind, const char *function)
{
    const nh_injection *striking = NULL;
    const nh_injection *spec;
    for (size_t i = 0; (spec = nh_sim_fault_at(i)); i++) {
        if (!faults[i].own || spec->kind != kind || !nh_injection_covers(spec, function))
            continue;
        int64_t number = ++faults[i].matches;
        if (spec->every ? number >= spec->nth && (number - spec->nth) % spec->every == 0
                        : number == spec->nth || !spec->nth)
            striking = spec;
    }
    return striking;
}
