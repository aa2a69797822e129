/* The member's part in preflight: having its executor look at the rank, and telling the lead. */
#include "run/supervisor/member.h"

#include "base/exit_code.h"
#include "base/hash.h"
#include "base/memory.h"
#include "run/settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void nh_member_probe(nh_member *m, const nh_job_case *item)
{
    nh_error error;
    m->probed_for = item;
    if ((item && !nh_variant_check(item->variant.settings, &error)) ||
        !nh_executor_start(m->executor, m->job, item, &error)) {
        nh_member_refuse_probe(m, NH_EXIT_SETUP, "%s", error.message);
        return;
    }
    m->probing = m->executor->busy = true;
    nh_channel_send(&m->executor->channel, NH_MSG_PROBE, &m->placement.link.local_rank, sizeof(int),
                    NULL, 0);
}

/* A value that may be a secret leaves the rank only as a hash, which is enough to compare it. */
static void add_settings(nh_text *text)
{
    NH_AUTO(nh_strings) settings = {0};
    nh_settings_read(&settings);
    for (size_t i = 0; i < settings.count; i++) {
        const char *setting = settings.items[i];
        if (nh_setting_may_be_shown(setting))
            nh_text_add(text, setting);
        else
            nh_text_printf(text, "%.*s=%" PRIx64, (int)strcspn(setting, "="), setting,
                           nh_hash(NH_HASH_START, setting, strlen(setting)));
        nh_text_append(text, "", 1);
    }
}

void nh_member_report_probe(nh_member *m, nh_probe probe)
{
    memcpy(probe.host, m->placement.host, sizeof(probe.host));
    memcpy(probe.cpus, m->placement.cpus, sizeof(probe.cpus));
    probe.pid = (int)getpid();
    probe.cpu_count = m->placement.cpu_count;
    m->probing = false;
    m->nccl_versions[m->probed_for ? m->probed_for->run_variant : 0] = probe.nccl_version;
    NH_AUTO(nh_text) settings = {0};
    if (m->probed_for) {
        nh_executor_stop(&m->worker); /* or one launch would be in a process that is not fresh */
    } else {
        m->device = probe.device;
        nh_text_printf(&m->log.who, "rank %d (%s, GPU %d)", m->log.rank, probe.host, probe.device);
        add_settings(&settings);
    }
    nh_link_send(0, NH_MSG_PROBED, &probe, sizeof(probe), settings.data, settings.length);
}

void nh_member_refuse_probe(nh_member *m, int exit_code, const char *format, ...)
{
    nh_probe probe = {.exit_code = exit_code};
    va_list args;
    va_start(args, format);
    vsnprintf(probe.error, sizeof(probe.error), format, args);
    va_end(args);
    nh_member_report_probe(m, probe);
}
