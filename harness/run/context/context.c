/* What a case knows about its run, and its exchanges with the other ranks. */
#include "run/context/context.h"

#include "base/clock.h"
#include "base/memory.h"
#include "nccl/release.h"

#include <stdarg.h>
#include <stdlib.h>

int nh_rank(const nh_case *c)
{
    return c->assignment.rank;
}

int nh_rank_count(const nh_case *c)
{
    return c->assignment.rank_count;
}

const char *nh_name(const nh_case *c)
{
    return c->item->def.name;
}

const void *nh_param(const nh_case *c)
{
    return c->item->def.param;
}

const char *nh_variant_name(const nh_case *c)
{
    return c->item->variant.name ? c->item->variant.name : "";
}

int nh_launch(const nh_case *c)
{
    return c->item->launch;
}

const char *nh_host(const nh_case *c)
{
    return c->assignment.host;
}

int nh_nccl_version(const nh_case *c)
{
    return c->assignment.nccl_version;
}

double nh_margin_percent(const nh_case *c, double fallback)
{
    return c->job->options.margin_percent < 0 ? fallback : c->job->options.margin_percent;
}

bool nh_quick(const nh_case *c)
{
    return c->job->options.quick;
}

bool nh_exhaustive(const nh_case *c)
{
    return c->job->options.full;
}

uint64_t nh_seed(const nh_case *c)
{
    return (uint64_t)c->job->options.seed + c->soak_passes;
}

bool nh_shares_gpu(const nh_case *c)
{
    return c->job->options.share_gpu;
}

bool nh_release_has(const nh_case *c, nh_trait trait)
{
    return nh_version_has(c->assignment.nccl_version, trait);
}

void nh_context_send(nh_case *c, nh_message_type type, const void *head, size_t head_size,
                     const void *tail, size_t tail_size)
{
    nh_channel_send(c->channel, type, head, head_size, tail, tail_size);
    nh_channel_flush(c->channel);
}

nh_status nh_context_exchange(nh_case *c, nh_exchange exchange, const void *payload, size_t size,
                              nh_message *reply)
{
    if (!c->cancelled) {
        nh_context_send(c, NH_MSG_EXCHANGE, &exchange, sizeof(exchange), payload, size);
        c->cancelled = !nh_channel_await(c->channel, reply) || reply->type != NH_MSG_REPLY;
    }
    return c->cancelled ? NH_CANCELLED : NH_OK;
}

/* Outside an exchange, the only thing that the supervisor sends a case is CANCEL. */
bool nh_context_is_cancelled(nh_case *c)
{
    nh_message message = {0};
    c->cancelled = c->cancelled || nh_channel_receive(c->channel, &message) || c->channel->closed;
    nh_text_free(&message.body);
    return c->cancelled;
}

nh_status nh_context_pause(nh_case *c, double since_s)
{
    if (nh_context_is_cancelled(c))
        return NH_CANCELLED;
    nh_channel_idle(c->channel, nh_backoff_s(since_s));
    return NH_OK;
}

static void await_cancel(nh_case *c)
{
    for (double since_s = nh_now_s(); nh_context_pause(c, since_s) == NH_OK;) {
    }
}

static nh_status exchange_into(nh_case *c, nh_exchange exchange, const void *payload, size_t size,
                               void *result, size_t result_size)
{
    nh_message reply = {0};
    nh_status status = nh_context_exchange(c, exchange, payload, size, &reply);
    if (status == NH_OK && result_size)
        nh_message_split(&reply, result, result_size, NULL);
    nh_text_free(&reply.body);
    return status;
}

nh_status nh_barrier(nh_case *c)
{
    return exchange_into(c, (nh_exchange){.kind = NH_EXCHANGE_BARRIER}, NULL, 0, NULL, 0);
}

nh_status nh_broadcast(nh_case *c, void *bytes, size_t size, int root)
{
    NH_ASSERT(c, root >= 0 && root < nh_rank_count(c), "nh_broadcast: there is no rank %d", root);
    nh_exchange exchange = {.kind = NH_EXCHANGE_BROADCAST, .size = size, .root = root};
    return exchange_into(c, exchange, bytes, nh_rank(c) == root ? size : 0, bytes, size);
}

nh_status nh_allgather(nh_case *c, const void *own, size_t size, void *all)
{
    nh_exchange exchange = {.kind = NH_EXCHANGE_ALLGATHER, .size = size};
    return exchange_into(c, exchange, own, size, all, size * (size_t)nh_rank_count(c));
}

static size_t size_at_root(const nh_case *c, size_t size)
{
    return nh_rank(c) == 0 ? size * (size_t)nh_rank_count(c) : 0;
}

nh_status nh_gather(nh_case *c, const void *own, size_t size, void *all)
{
    nh_exchange exchange = {.kind = NH_EXCHANGE_GATHER, .size = size};
    return exchange_into(c, exchange, own, size, all, size_at_root(c, size));
}

nh_status nh_scatter(nh_case *c, const void *all, size_t size, void *own)
{
    nh_exchange exchange = {.kind = NH_EXCHANGE_SCATTER, .size = size};
    return exchange_into(c, exchange, all, size_at_root(c, size), own, size);
}

static nh_status minimum(nh_case *c, nh_exchange_kind kind, int64_t *value)
{
    return exchange_into(c, (nh_exchange){.kind = kind}, value, sizeof(*value), value,
                         sizeof(*value));
}

nh_status nh_minimum(nh_case *c, int64_t *value)
{
    return minimum(c, NH_EXCHANGE_MINIMUM, value);
}

nh_status nh_checkpoint(nh_case *c)
{
    return minimum(c, NH_EXCHANGE_CHECKPOINT, &(int64_t){0});
}

nh_status nh_soak(nh_case *c, bool *again)
{
    double soaking = (double)nh_job_count(c->job, NH_CASE_SOAKS);
    int64_t has_time =
        (nh_now_s() - c->started_s) * soaking < c->job->options.soak_s && soaking > 0;
    NH_TRY(minimum(c, NH_EXCHANGE_CHECKPOINT, &has_time));
    *again = has_time;
    c->soak_passes += (uint64_t)has_time;
    return NH_OK;
}

nh_status nh_restart(nh_case *c, const void *bytes, size_t size)
{
    NH_ASSERT(c, c->in_worker && size, "nh_restart needs an isolated case, and something to carry");
    NH_TRY(c->verdict); /* which the next process would not know of */
    nh_context_send(c, NH_MSG_RESTART, NULL, 0, bytes, size);
    await_cancel(c); /* the supervisor kills this process */
    return NH_CANCELLED;
}

const void *nh_carried(const nh_case *c, size_t *size)
{
    *size = c->carried_size;
    return c->carried_size ? c->carried : NULL;
}

void nh_context_free(nh_case *c)
{
    free(c->clock);
    free(c->comms);
    free(c->streams);
    free(c->arrays);
    free(c->nccl_buffers);
    free(c->events);
    nh_text_free(&c->cause);
    nh_text_free(&c->notes);
    nh_text_free(&c->detail);
    nh_text_free(&c->finding_text);
}

void nh_warn(nh_case *c, const char *format, ...)
{
    NH_AUTO(nh_text) text = {0};
    va_list args;
    va_start(args, format);
    nh_text_vprintf(&text, format, args);
    va_end(args);
    nh_context_send(c, NH_MSG_WARNING, NULL, 0, text.data, text.length);
}

nh_status nh_skip_part(nh_case *c, const char *format, ...)
{
    NH_AUTO(nh_text) text = {0};
    va_list args;
    va_start(args, format);
    nh_text_vprintf(&text, format, args);
    va_end(args);
    if (c->job->options.no_skip)
        return nh_fail_blameless(c, "skipped under --no-skip: %s", text.data);
    nh_note(c, "%s", text.data);
    nh_warn(c, "%s: %s", c->item->name, text.data);
    return NH_OK;
}

cudaStream_t nh_stream(const nh_case *c)
{
    return c->streams[0];
}
