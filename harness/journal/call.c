#include "journal/call.h"

#include "base/memory.h"

#include <inttypes.h>

const char *nh_function_name(unsigned function)
{
    static const char *const names[NH_FN_COUNT] = {
        [NH_FN_GROUP_START] = "ncclGroupStart",
        [NH_FN_GROUP_END] = "ncclGroupEnd",
        [NH_FN_INIT] = "ncclCommInitRank",
        [NH_FN_SPLIT] = "ncclCommSplit",
        [NH_FN_FINALIZE] = "ncclCommFinalize",
        [NH_FN_DESTROY] = "ncclCommDestroy",
        [NH_FN_ABORT] = "ncclCommAbort",
        [NH_FN_ALL_REDUCE] = "ncclAllReduce",
        [NH_FN_REDUCE_SCATTER] = "ncclReduceScatter",
        [NH_FN_ALL_GATHER] = "ncclAllGather",
        [NH_FN_BROADCAST] = "ncclBroadcast",
        [NH_FN_REDUCE] = "ncclReduce",
        [NH_FN_ALL_TO_ALL] = "ncclAlltoAll",
        [NH_FN_GATHER] = "ncclGather",
        [NH_FN_SCATTER] = "ncclScatter",
        [NH_FN_SEND] = "ncclSend",
        [NH_FN_RECV] = "ncclRecv",
        [NH_FN_GET_UNIQUE_ID] = "ncclGetUniqueId",
        [NH_FN_INIT_ALL] = "ncclCommInitAll",
        [NH_FN_SHRINK] = "ncclCommShrink",
    };
    return function < NH_FN_COUNT ? names[function] : "an unknown call";
}

static void add_name(nh_text *text, const char *const *names, size_t count, int value)
{
    if (value >= 0 && (size_t)value < count)
        nh_text_add(text, names[value]);
    else
        nh_text_printf(text, "%d", value);
}

void nh_text_add_type(nh_text *text, int type)
{
    static const char *const names[] = {"int8",    "uint8",    "int32",      "uint32",
                                        "int64",   "uint64",   "float16",    "float32",
                                        "float64", "bfloat16", "float8e4m3", "float8e5m2"};
    add_name(text, names, NH_COUNT(names), type);
}

static void add_op(nh_text *text, int op)
{
    static const char *const names[] = {"sum", "prod", "max", "min", "avg"};
    if (op == NH_CALL_USER_OP)
        nh_text_add(text, "user");
    else
        add_name(text, names, NH_COUNT(names), op);
}

void nh_text_add_call(nh_text *text, const nh_call *call)
{
    nh_text_add(text, nh_function_name(call->function));
    if (call->type == NH_CALL_NONE)
        return;
    nh_text_printf(text, "(count %" PRIu64 ", ", call->count);
    nh_text_add_type(text, call->type);
    if (call->op != NH_CALL_NONE) {
        nh_text_add(text, ", ");
        add_op(text, call->op);
    }
    if (call->root != NH_CALL_NONE)
        nh_text_printf(text, ", %s %d", nh_call_is_transfer(call) ? "peer" : "root", call->root);
    nh_text_add(text, ")");
}
