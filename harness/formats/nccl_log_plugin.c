/* What each release prints as it looks for a network plugin. */
#include "formats/nccl_log_record.h"

#include <stdio.h>

static void note_opened(const nh_log_record *record, nh_log_kind outcome)
{
    nh_log_mark(record, NH_LOG_PLUGIN_OPENED);
    nh_log_mark(record, outcome);
}

static void read_symbol(const nh_log_record *record, nh_log_kind kind, const char *text)
{
    const char *version = strrchr(text, '(');
    int abi;
    char end[2];
    if (version && version > text && sscanf(version, "(v%3d%1[)]", &abi, end) == 2) {
        char name[NH_LOG_NAME_BYTES];
        snprintf(name, sizeof(name), "%.*s", (int)(version - 1 - text), text);
        nh_log_note(record, kind, name, abi);
    }
    note_opened(record, NH_LOG_PLUGIN_ACCEPTED);
}

static void read_missing_symbol(const nh_log_record *record, const char *symbol)
{
    nh_log_process *process = nh_log_process_of(record);
    nh_log_mark(record, NH_LOG_PLUGIN_OPENED);
    int abi;
    if (nh_log_after(symbol, "ncclCollNetPlugin")) {
        /* It is only looked for once the Net symbol is found, which some releases do not say. */
        nh_log_mark(record, NH_LOG_PLUGIN_ACCEPTED);
    } else if (nh_log_after(symbol, "ncclNetPlugin symbol")) {
        nh_log_mark(record, NH_LOG_PLUGIN_REJECTED);
    } else if (process && sscanf(symbol, "ncclNetPlugin_v%3d", &abi) == 1) {
        /* 2.26 and 2.27 count down to v6 and stop without a verdict. Up to 2.18, v6 came first. */
        if (abi == 6 && process->missing_abi == 7)
            nh_log_mark(record, NH_LOG_PLUGIN_REJECTED);
        process->missing_abi = abi;
    }
}

/* A missing dependency reads like a missing plugin, but for the name of the file. */
static bool is_load_error(const char *text)
{
    const char *missing = strstr(text, ": cannot open shared object file");
    if (!missing)
        return strstr(text, "undefined symbol") || strstr(text, " ELF ") ||
               strstr(text, "file too short") || strstr(text, "' not found (required by");
    const char *name = missing;
    while (name > text && name[-1] != ' ' && name[-1] != '=')
        name--;
    return nh_log_after(name, "lib") && !nh_log_after(name, "libnccl-");
}

static void read_search(const nh_log_record *record, const char *text)
{
    const char *rest;
    if ((rest = nh_log_after(text, "Loaded net plugin ")))
        read_symbol(record, NH_LOG_NET_SYMBOL, rest);
    else if ((rest = nh_log_after(text, "Loaded collnet plugin ")) ||
             (rest = nh_log_after(text, "Loaded coll plugin ")))
        read_symbol(record, NH_LOG_COLLNET_SYMBOL, rest);
    else if ((rest = nh_log_after(text, "Failed to find ")))
        read_missing_symbol(record, rest);
    else if (nh_log_after(text, "Plugin name set by env"))
        nh_log_mark(record, NH_LOG_PLUGIN_OPENED);
    else if (is_load_error(text))
        nh_log_mark(record, NH_LOG_PLUGIN_UNLOADABLE);
    else if (nh_log_after(text, "Could not find") || strstr(text, "No plugin found"))
        nh_log_mark(record, NH_LOG_PLUGIN_MISSING);
}

bool nh_log_read_plugin(const nh_log_record *record)
{
    const char *text = record->message;
    const char *rest;
    if ((rest = nh_log_after(text, "NET/Plugin")))
        read_search(record, rest + strspn(rest, " :"));
    else if (nh_log_after(text, "Successfully loaded external network plugin") ||
             nh_log_after(text, "Successfully loaded external plugin"))
        note_opened(record, NH_LOG_PLUGIN_ACCEPTED);
    else if (nh_log_after(text, "External network plugin ") && strstr(text, " is unsupported"))
        note_opened(record, NH_LOG_PLUGIN_REJECTED);
    else if ((rest = nh_log_after(text, "Failed to initialize NET plugin ")) && !record->torn &&
             !nh_nccl_network_is_built_in(rest))
        nh_log_note(record, NH_LOG_PLUGIN_INIT_FAILED, rest, 0);
    else
        return false;
    return true;
}
