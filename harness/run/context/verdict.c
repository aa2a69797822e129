/* Failing, skipping, and the detail that goes with them. */
#include "base/memory.h"
#include "nccl/release.h"
#include "run/context/context.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Wrong data that no other rank had a part in is this rank's own. */
static void keep_traffic(nh_case *c)
{
    NH_AUTO(nh_text) calls = {0};
    if (c->ring)
        nh_ring_copy(c->ring, c->first_call, NH_CALLS_COMPARED, &calls);
    c->traffic = nh_traffic_of((const nh_call *)calls.data, calls.length / sizeof(nh_call));
    c->source = !c->traffic.count || c->assignment.rank_count == 1 ? c->assignment.rank : -1;
}

NH_PRINTF(4, 0)
static nh_status conclude(nh_case *c, nh_status verdict, nh_symptom symptom, const char *format,
                          va_list args)
{
    if (c->verdict == NH_FAILED || c->verdict == verdict)
        return c->verdict;
    c->verdict = verdict;
    c->symptom = symptom;
    nh_text_clear(&c->cause);
    nh_text_vprintf(&c->cause, format, args);
    if (verdict == NH_FAILED) {
        keep_traffic(c);
        nh_text_add_release_caveat(&c->cause, c->assignment.nccl_version);
    }
    return verdict;
}

NH_PRINTF(3, 4) static nh_status fail_with(nh_case *c, nh_symptom symptom, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    nh_status status = conclude(c, NH_FAILED, symptom, format, args);
    va_end(args);
    return status;
}

void nh_name_sender(nh_case *c, int rank, bool blame)
{
    if (c->symptom != NH_SYMPTOM_WRONG_DATA || rank < 0 || rank >= c->assignment.rank_count)
        return;
    nh_text_printf(&c->cause, "; it was sent by rank %d", rank);
    c->source = blame ? rank : c->source;
}

nh_status nh_fail(nh_case *c, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    nh_status status = conclude(
        c, NH_FAILED, c->found_wrong ? NH_SYMPTOM_WRONG_DATA : NH_SYMPTOM_NONE, format, args);
    va_end(args);
    return status;
}

nh_status nh_fail_blameless(nh_case *c, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    nh_status status = conclude(c, NH_FAILED, NH_SYMPTOM_BYSTANDER, format, args);
    va_end(args);
    return status;
}

nh_status nh_skip(nh_case *c, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    nh_status status = conclude(c, NH_SKIPPED, NH_SYMPTOM_NONE, format, args);
    va_end(args);
    return status;
}

void nh_note(nh_case *c, const char *format, ...)
{
    nh_text_separate(&c->notes, "; ");
    va_list args;
    va_start(args, format);
    nh_text_vprintf(&c->notes, format, args);
    va_end(args);
}

const char *nh_detail(nh_case *c)
{
    nh_text_clear(&c->detail);
    nh_text_add(&c->detail, nh_text_str(&c->cause));
    if (c->notes.length) {
        nh_text_separate(&c->detail, "; before that: ");
        nh_text_add(&c->detail, c->notes.data);
    }
    return c->detail.data;
}

const char *nh_result_name(ncclResult_t result)
{
    static const char *const names[] = {
        "ncclSuccess",       "ncclUnhandledCudaError", "ncclSystemError",
        "ncclInternalError", "ncclInvalidArgument",    "ncclInvalidUsage",
        "ncclRemoteError",   "ncclInProgress",         "ncclTimeout"};
    return (size_t)result < NH_COUNT(names) ? names[result] : "an unknown code";
}

/* A call is named without its arguments. */
static int name_length(const char *what)
{
    return (int)strcspn(what, "(");
}

/* NCCL keeps one last warning for the process and never clears it, and some errors give none. */
static struct {
    char text[1024];
    ncclResult_t failure; /* that it explained, or ncclSuccess */
} last_warning;

static bool take_new_warning(ncclResult_t failure)
{
    const char *text = ncclGetLastError(NULL);
    if (!text || strncmp(text, last_warning.text, sizeof(last_warning.text) - 1) == 0)
        return false;
    snprintf(last_warning.text, sizeof(last_warning.text), "%s", text);
    last_warning.failure = failure;
    return true;
}

void nh_context_pass_over_warning(void)
{
    take_new_warning(ncclSuccess);
}

static void add_warning(nh_text *text, ncclResult_t failure)
{
    bool is_new = take_new_warning(failure);
    if (!*last_warning.text || (!is_new && last_warning.failure != failure))
        return;
    nh_text_printf(text, "; NCCL's last warning%s: %s",
                   is_new ? "" : ", the same as at an earlier failure", last_warning.text);
    if (getenv("NCCL_ALGO") && strstr(last_warning.text, "algorithm/protocol"))
        nh_text_add(text, " (to limit only one collective, write NCCL_ALGO as in allreduce:Tree)");
}

nh_status nh_check_nccl(nh_case *c, const char *what, ncclResult_t actual, ncclResult_t expected,
                        bool note)
{
    bool is_error = actual != ncclSuccess && actual != ncclInProgress;
    if (actual == expected) {
        if (is_error)
            nh_context_pass_over_warning();
        if (note)
            nh_note(c, "%.*s=%s", name_length(what), what, nh_result_name(actual));
        return NH_OK;
    }
    NH_AUTO(nh_text) warning = {0};
    if (is_error)
        add_warning(&warning, actual);
    /* ncclRemoteError tells of a peer that is gone, or of the network. */
    nh_symptom symptom = actual == ncclRemoteError ? NH_SYMPTOM_REMOTE_ERROR
                         : actual == ncclInvalidArgument || actual == ncclInvalidUsage
                             ? NH_SYMPTOM_REFUSAL
                         : is_error ? NH_SYMPTOM_ERROR
                                    : NH_SYMPTOM_NONE;
    return fail_with(c, symptom, "%.*s gave %s (%d), expected %s%s", name_length(what), what,
                     nh_result_name(actual), (int)actual, nh_result_name(expected),
                     nh_text_str(&warning));
}

nh_status nh_check_cuda(nh_case *c, const char *what, cudaError_t actual)
{
    if (actual == cudaSuccess)
        return NH_OK;
    cudaGetLastError(); /* or NCCL may take it for its own */
    bool refused = actual == cudaErrorMemoryAllocation || actual == cudaErrorDevicesUnavailable ||
                   actual == cudaErrorInvalidValue || actual == cudaErrorNoKernelImageForDevice ||
                   actual == cudaErrorUnsupportedPtxVersion;
    return fail_with(c, refused ? NH_SYMPTOM_REFUSAL : NH_SYMPTOM_ERROR, "%.*s gave %s (%d): %s",
                     name_length(what), what, cudaGetErrorName(actual), (int)actual,
                     cudaGetErrorString(actual));
}

nh_status nh_check_int(nh_case *c, const char *what, int64_t actual, int64_t expected)
{
    return actual == expected
               ? NH_OK
               : nh_fail(c, "%s is %" PRId64 ", expected %" PRId64, what, actual, expected);
}
