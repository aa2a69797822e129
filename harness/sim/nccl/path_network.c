/* Loading the net plugin, and choosing among it, IB and Socket. */
#include "base/memory.h"
#include "sim/nccl/comm.h"
#include "sim/settings.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INFO(...) nh_sim_info(NH_LOG_INIT | NH_LOG_NET, __VA_ARGS__)

/* How every version of both interfaces starts. The arguments of init change at version 11. */
typedef struct {
    const char *name;
    union {
        int (*old)(void *logger, void *profiler);
        int (*net)(void **context, uint64_t id, void *config, void *logger, void *profiler);
        int (*collnet)(void **context, uint64_t id, void *logger);
    } init;
    int (*devices)(int *count);
} interface;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool tried;
static const char *plugin_network; /* these two are NULL unless that side works */
static const char *plugin_collnet;
static int64_t plugin_users;

static void plugin_logger(int level, unsigned long flags, const char *file, int line,
                          const char *format, ...)
{
    (void)level, (void)flags, (void)file, (void)line;
    NH_AUTO(nh_text) message = {0};
    va_list args;
    va_start(args, format);
    nh_text_vprintf(&message, format, args);
    va_end(args);
    INFO("%s", nh_text_str(&message));
}

static void *open_library(const char *setting, nh_text *name)
{
    bool old = nh_sim_version() < NH_SIM_PLUGIN_REWRITE;
    nh_text_add(name, setting && *setting ? setting : "libnccl-net.so");
    void *library = dlopen(name->data, RTLD_NOW | RTLD_LOCAL);
    NH_AUTO(nh_text) missing = {0};
    nh_text_add(&missing, name->data);
    if (!library && setting && (old || !strchr(setting, '/'))) {
        nh_text_clear(name);
        nh_text_printf(name, "libnccl-net-%s.so", setting);
        nh_text_printf(&missing, " %s", name->data);
        library = dlopen(name->data, RTLD_NOW | RTLD_LOCAL);
    }
    if (!library)
        INFO("NET/Plugin: Could not find: %s%s", missing.data,
             old ? ". Using internal network plugin." : "");
    else if (old && setting)
        INFO("NET/Plugin: Plugin name set by env to %s", name->data);
    return library;
}

static const interface *find_interface(void *library, bool collnet, int *abi)
{
    int version = nh_sim_version();
    int newest = version < NH_SIM_ABI_9 ? 8 : version < NH_SIM_ABI_12 ? 11 : 12;
    int oldest = version < NH_SIM_ABI_10 ? 5 : 6;
    if (nh_sim_fault(NH_INJECT_OLD_PLUGIN_ABI, "ncclCommInitRank"))
        oldest = newest;
    const char *symbol = collnet ? "ncclCollNetPlugin" : "ncclNetPlugin";
    for (*abi = newest; *abi >= oldest; --*abi) {
        char name[40];
        snprintf(name, sizeof(name), "%s_v%d", symbol, *abi);
        const interface *found = dlsym(library, name);
        /* Up to 2.22 only the adapters of older versions say that they found something. */
        if (found && (version >= NH_SIM_LOGS_NEWEST_ABI || *abi < newest))
            INFO("NET/Plugin: Loaded %s plugin %s (v%d)", collnet ? "collnet" : "net", found->name,
                 *abi);
        if (found)
            return found;
        if (version < NH_SIM_ABI_10 && *abi == newest)
            INFO("NET/Plugin: Failed to find %s symbol.", name);
    }
    if (version < NH_SIM_ABI_10)
        INFO("NET/Plugin: Failed to find %s symbol (>= v5). %s symbols v4 and lower are not "
             "supported.",
             symbol, symbol);
    return NULL;
}

static bool has_devices(const interface *side, bool collnet, int abi)
{
    void *context = NULL;
    int config[16] = {0};
    void *logger = (void *)plugin_logger;
    int result = abi < 11  ? side->init.old(logger, NULL)
                 : collnet ? side->init.collnet(&context, 0, logger)
                           : side->init.net(&context, 0, config, logger, NULL);
    if (result && !collnet && abi < 11 && nh_sim_version() / 100 == NH_SIM_ONLY_2_28)
        raise(SIGSEGV); /* NCCL calls a finalizer that its adapter has not set yet */
    int count = 0;
    return !result && !side->devices(&count) && count > 0;
}

static void load_plugin(void)
{
    const char *setting = getenv("NCCL_NET_PLUGIN");
    bool talkative = nh_sim_version() >= NH_SIM_LOGS_NETWORK_STEPS;
    if (talkative && setting && !strcasecmp(setting, "none"))
        return;
    NH_AUTO(nh_text) name = {0};
    int abi = 0;
    int collnet_abi = 0;
    void *library = open_library(setting, &name);
    const interface *net = library ? find_interface(library, false, &abi) : NULL;
    const interface *collnet = net ? find_interface(library, true, &collnet_abi) : NULL;
    if (library && talkative)
        INFO(net ? "Successfully loaded external network plugin %s"
                 : "External network plugin %s is unsupported",
             name.data);
    if (net && has_devices(net, false, abi))
        plugin_network = net->name;
    else if (net && talkative)
        INFO("Failed to initialize NET plugin %s", net->name);
    if (plugin_network && collnet && has_devices(collnet, true, collnet_abi))
        plugin_collnet = collnet->name;
    plugin_users = nh_sim_setting("NCCL_NET_PLUGIN_REF_COUNT", 0);
}

ncclResult_t nh_route_take_network(nh_route *route)
{
    pthread_mutex_lock(&lock);
    if (!tried)
        load_plugin();
    tried = true;
    const char *wanted = getenv("NCCL_NET");
    bool has_ib = nh_sim_has(NH_SIM_FABRIC_IB) && !nh_sim_setting("NCCL_IB_DISABLE", 0);
    const char *offered[] = {plugin_network, has_ib ? "IB" : NULL, "Socket"};
    for (size_t i = 0; !route->network && i < 3; i++) {
        if (offered[i] && (!wanted || !strcasecmp(wanted, offered[i]))) {
            route->network = offered[i];
            route->uses_plugin = i == 0;
        }
    }
    route->collnet = route->uses_plugin ? plugin_collnet : NULL;
    plugin_users += route->uses_plugin;
    pthread_mutex_unlock(&lock);

    if (!route->network)
        return nh_sim_version() < NH_SIM_PLUGIN_REWRITE
                   ? nh_sim_refuse(ncclInvalidUsage, "Error: network %s not found.", wanted)
                   : nh_sim_refuse(ncclInvalidUsage, "Failed to initialize any NET plugin");
    if (nh_sim_version() >= NH_SIM_PLUGIN_REWRITE) {
        INFO("Initialized NET plugin %s", route->network);
        INFO("Assigned NET plugin %s to comm", route->network);
    }
    nh_sim_info(NH_LOG_INIT, "Using network %s", route->network);
    return ncclSuccess;
}

/* 2.28 and 2.29 unload the plugin with its last communicator, and never load it again. */
void nh_route_release_network(nh_route *route)
{
    pthread_mutex_lock(&lock);
    if (route->uses_plugin && --plugin_users == 0 && nh_sim_version() / 100 == NH_SIM_ONLY_2_28)
        plugin_network = plugin_collnet = NULL;
    pthread_mutex_unlock(&lock);
    *route = (nh_route){0};
}
