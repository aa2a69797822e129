/* NCCL's log of a case, through the reader that `audit` uses. */
#include "run/context/path.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static bool has(const nh_nccl_log *log, nh_log_kind kind)
{
    return nh_nccl_log_find(log, kind, NULL) != NULL;
}

static int number_of(const nh_nccl_log *log, nh_log_kind kind, int fallback)
{
    const nh_log_fact *fact = nh_nccl_log_find(log, kind, NULL);
    return fact ? (int)fact->number : fallback;
}

/* Takes over `names`. */
static const char *keep_joined(struct nh_path_state *state, nh_strings *names)
{
    NH_AUTO(nh_text) joined = {0};
    nh_strings_sort(names);
    for (size_t i = 0; i < names->count; i++) {
        if (i && strcmp(names->items[i], names->items[i - 1]) == 0)
            continue;
        nh_text_separate(&joined, "+");
        nh_text_add(&joined, names->items[i]);
    }
    nh_strings_add(&state->texts, nh_text_str(&joined));
    nh_strings_free(names);
    return state->texts.items[state->texts.count - 1];
}

static const char *keep_values(struct nh_path_state *state, nh_log_kind kind)
{
    nh_strings names = {0};
    nh_nccl_log_values(&state->log, kind, &names);
    return keep_joined(state, &names);
}

static void take_new_choices(struct nh_path_state *state, const nh_nccl_log *before)
{
    nh_strings algorithms = {0};
    nh_strings protocols = {0};
    for (size_t i = 0; i < state->log.choice_count; i++) {
        const nh_log_choice *choice = &state->log.choices[i];
        if (i < before->choice_count && before->choices[i].calls == choice->calls)
            continue;
        nh_strings_add(&algorithms, choice->algorithm);
        nh_strings_add(&protocols, choice->protocol);
    }
    state->path.algorithm = keep_joined(state, &algorithms);
    state->path.protocol = keep_joined(state, &protocols);
}

static void take_facts(struct nh_path_state *state)
{
    const nh_nccl_log *log = &state->log;
    const nh_log_fact *layout = nh_nccl_log_find(log, NH_LOG_LAYOUT, NULL);
    nh_plugin_state plugin = nh_nccl_log_plugin(log, NULL);
    state->path = (nh_path){
        .network = keep_values(state, NH_LOG_NETWORK),
        .network_is_plugin = plugin == NH_PLUGIN_USED,
        .channel_network = keep_values(state, NH_LOG_CHANNEL_NETWORK),
        .plugin_missing = plugin == NH_PLUGIN_NOT_FOUND,
        .plugin_opened = plugin >= NH_PLUGIN_REJECTED || has(log, NH_LOG_PLUGIN_OPENED),
        .plugin_accepted = plugin >= NH_PLUGIN_ACCEPTED,
        .plugin_rejected = plugin == NH_PLUGIN_REJECTED,
        .net_abi = number_of(log, NH_LOG_NET_SYMBOL, 0),
        .collnet_abi = number_of(log, NH_LOG_COLLNET_SYMBOL, 0),
        .nodes = layout ? log->nodes : 0,
        .local_ranks = layout ? log->ranks_per_node : 0,
        .multi_node_nvlink = layout && strstr(layout->proof.text, "MNNVL 1"),
        .nvswitch = has(log, NH_LOG_TOPOLOGY) ? has(log, NH_LOG_NVSWITCH) : -1,
        .multicast = number_of(log, NH_LOG_MULTICAST, -1),
        .nvls_channels = number_of(log, NH_LOG_NVLS_CHANNELS, -1),
        .nvls_connected = has(log, NH_LOG_NVLS_BUFFERS),
        .collnet_connector = has(log, NH_LOG_COLLNET_CONNECTOR),
        .collnet_failed = has(log, NH_LOG_COLLNET_FAILED),
        .nvls_heads = number_of(log, NH_LOG_NVLS_HEADS, -1),
    };
}

nh_status nh_path_read(nh_case *c, const nh_path **path)
{
    NH_ASSERT(c, *c->log_path, "nh_path_read needs a case with NH_CASE_LOGGED");
    if (!c->path)
        c->path = nh_calloc(1, sizeof(*c->path));
    struct nh_path_state *state = c->path;
    nh_nccl_log before = state->log;
    state->log = (nh_nccl_log){0};
    nh_strings_free(&state->texts);
    nh_error error;
    bool ok = nh_nccl_log_read(&state->log, c->log_path, &error);
    take_facts(state);
    take_new_choices(state, &before);
    nh_nccl_log_free(&before);
    NH_ASSERT(c, ok, "NCCL wrote no log: %s", error.message);
    NH_ASSERT(c, *state->path.network, "NCCL's log names no network: %s", c->log_path);
    *path = &state->path;
    return NH_OK;
}

void nh_path_free(nh_case *c)
{
    if (!c->path)
        return;
    nh_nccl_log_free(&c->path->log);
    nh_strings_free(&c->path->texts);
    free(c->path);
}
