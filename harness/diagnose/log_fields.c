#include "diagnose/log_fields.h"

#include "base/memory.h"
#include "base/number.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const char *after(const char *text, const char *key)
{
    const char *at = strstr(text, key);
    return at ? at + strlen(key) : NULL;
}

void nh_log_rank_list_read(const char *text, nh_rank_set *ranks)
{
    NH_AUTO(nh_text) list = {0};
    for (text += strspn(text, "[{"); *text && strchr("0123456789,- ", *text); text++)
        if (*text != ' ')
            nh_text_append(&list, text, 1);
    while (list.length && list.data[list.length - 1] == ',')
        list.data[--list.length] = '\0';
    nh_rank_set_parse(ranks, nh_text_str(&list));
}

/* NCCL prints a peer as "name<port>". */
static void read_peer(const char *text, nh_log_event *event)
{
    for (const char *port = text; !*event->peer && (port = strchr(port, '<')); port++) {
        const char *word = port;
        while (word > text && word[-1] != ' ')
            word--;
        if (isdigit((unsigned char)port[1]))
            sscanf(word, "%127[^<%]", event->peer);
    }
}

static void read_device(const char *text, nh_log_event *event)
{
    const char *at;
    int port;
    if ((at = after(text, " hca ")) || (at = after(text, " on dev ")))
        sscanf(at, "%31[^ :,]", event->device);
    else if ((at = after(text, "Xid (PCI:")))
        sscanf(at, "%31[^)]", event->device);
    else if ((at = after(text, "NET/IB : ")) &&
             sscanf(at, "%31[^ :]:%9d", event->device, &port) != 2)
        *event->device = '\0';
    if (event->gpu < 0 && (at = after(text, ". GPU ")) && isdigit((unsigned char)*at))
        event->gpu = (int)strtol(at, NULL, 10);
}

/* A launcher, or rank 0 in NCCL's diagnostics, writes of another process than itself. */
static void set_subject(nh_log_event *event, const char *host)
{
    *event->host = '\0';
    event->pid = 0;
    event->rank = event->gpu = -1;
    if (host && sscanf(host, "%127[^ :),;]", event->host) == 1 &&
        event->host[strlen(event->host) - 1] == '.')
        event->host[strlen(event->host) - 1] = '\0';
}

/* "rank 3 (node1): 91.0 Gbit/s, >30% off median 380.0 Gbit/s" may also be a fast one. */
static bool is_below_median(const char *text)
{
    const char *rate = after(text, "): ");
    const char *median = after(text, "off median ");
    double values[2] = {0};
    if (rate && median) {
        nh_parse_decimal(rate, rate + strlen(rate), &values[0]);
        nh_parse_decimal(median, median + strlen(median), &values[1]);
    }
    return values[0] < values[1];
}

bool nh_log_fields_read(const char *text, nh_log_event *event, nh_rank_set *ranks)
{
    const char *at;
    nh_chain chain = event->cause->chain;
    if (chain >= NH_CHAIN_RETRIES && chain <= NH_CHAIN_CLOSED)
        read_peer(text, event);
    read_device(text, event);
    if ((at = after(text, "noticed that process rank "))) {
        set_subject(event, after(at, " on node "));
        nh_log_rank_list_read(at, ranks);
    } else if ((at = after(text, "Node failure on ")) || (at = after(text, " on host ")) ||
               (at = after(text, "srun: error: "))) {
        set_subject(event, at); /* srun's task may be a whole torchrun, and so is no rank */
    } else if ((at = after(text, " on rank(s) "))) {
        set_subject(event, NULL);
        nh_log_rank_list_read(at, ranks);
    } else if (strstr(text, "net bw: ") && (at = after(text, " rank "))) {
        set_subject(event, after(at, "("));
        nh_log_rank_list_read(at, ranks);
        return is_below_median(at);
    } else if (strstr(text, "p2p: only ")) {
        set_subject(event, NULL);
    } else if ((at = after(text, "Duplicate GPU detected : rank "))) {
        nh_log_rank_list_read(at, ranks);
        if ((at = after(at, " and rank ")))
            nh_log_rank_list_read(at, ranks);
    }
    return true;
}
