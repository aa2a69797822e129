/* The guard and the diagnosis: both send calls to the lead, and get a finding back. */
#include "base/memory.h"
#include "journal/journal.h"
#include "run/context/context.h"

static nh_status compare_calls(nh_case *c, nh_exchange exchange, const void *calls, size_t size)
{
    nh_message reply = {0};
    nh_status status = nh_context_exchange(c, exchange, calls, size, &reply);
    if (status != NH_OK)
        nh_text_clear(&reply.body);
    nh_finding_reply *found = &c->finding_reply;
    nh_text_clear(&c->finding_text);
    nh_text_add(&c->finding_text, nh_message_split(&reply, found, sizeof(*found), NULL));
    c->finding = (nh_finding){.field = found->field,
                              .sequence = found->sequence,
                              .side_count = found->side_count,
                              .side = found->side,
                              .text = c->finding_text.data};
    nh_text_free(&reply.body);
    return status;
}

static bool ranks_agree(void *context, const nh_call *calls, size_t count)
{
    nh_exchange exchange = {.kind = NH_EXCHANGE_GUARD};
    return compare_calls(context, exchange, calls, count * sizeof(*calls)) == NH_OK &&
           !nh_last_finding(context);
}

void nh_guard(nh_case *c, bool on)
{
    nh_journal_guard(on ? ranks_agree : NULL, c);
}

const nh_finding *nh_last_finding(const nh_case *c)
{
    return c->finding_reply.field[0] ? &c->finding : NULL;
}

nh_status nh_diagnose(nh_case *c)
{
    NH_AUTO(nh_text) calls = {0};
    nh_exchange exchange = {.kind = NH_EXCHANGE_DIAGNOSE};
    exchange.wrapped = nh_ring_copy(c->ring, c->first_call, NH_CALLS_COMPARED, &calls);
    return compare_calls(c, exchange, calls.data, calls.length);
}
