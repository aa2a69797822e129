#include "base/memory.h"
#include "journal/call.h"
#include "kernels/formula.h"
#include "run/context/context.h"

#include <inttypes.h>

typedef struct {
    uint64_t first_index;
    uint64_t length; /* of a run, or 0 */
    uint64_t stride;
    unsigned round;
    int rank; /* of an input; -1 for a reduction */
    int rank_count;
    ncclRedOp_t op;
    bool poison;
} recipe;

typedef union {
    nh_pattern pattern;
    recipe recipe;
} both;

_Static_assert(sizeof(recipe) <= sizeof(nh_pattern), "a pattern holds a recipe");

static nh_pattern wrap(recipe r)
{
    both b = {.pattern = {{0}}};
    b.recipe = r;
    return b.pattern;
}

static recipe unwrap(nh_pattern pattern)
{
    return (both){.pattern = pattern}.recipe;
}

const char *nh_type_name(ncclDataType_t type)
{
    return nh_sweep_type_name((int)type) ? nh_sweep_type_name((int)type) : "unknown";
}

const char *nh_op_name(ncclRedOp_t op)
{
    return nh_sweep_op_name((int)op) ? nh_sweep_op_name((int)op) : "none";
}

uint64_t nh_scalar_of(ncclDataType_t type, int rank)
{
    return nh_element_size((int)type) ? nh_formula_scalar((int)type, (uint32_t)rank) : 0;
}

nh_pattern nh_input_for(unsigned round, ncclRedOp_t op, int rank)
{
    return wrap((recipe){.round = round, .rank = rank, .rank_count = -1, .op = op});
}

nh_pattern nh_input_of(unsigned round, int rank)
{
    return nh_input_for(round, ncclSum, rank);
}

nh_pattern nh_reduction_of(unsigned round, ncclRedOp_t op, int rank_count)
{
    return wrap((recipe){.round = round, .rank = -1, .rank_count = rank_count, .op = op});
}

nh_pattern nh_poison(void)
{
    return wrap((recipe){.poison = true});
}

nh_pattern nh_pattern_from(nh_pattern pattern, size_t first)
{
    recipe r = unwrap(pattern);
    r.first_index += first;
    return wrap(r);
}

nh_pattern nh_pattern_strided(nh_pattern pattern, size_t length, size_t stride)
{
    recipe r = unwrap(pattern);
    r.length = length;
    r.stride = stride;
    return wrap(r);
}

static nh_status make_args(nh_case *c, nh_array array, recipe r, nh_kernel_args *args)
{
    int ranks = nh_rank_count(c);
    *args = (nh_kernel_args){.data = array.data, .count = array.count, .mismatches = c->mismatches};
    NH_ASSERT(c, nh_element_size((int)array.type), "there is no pattern for type %d",
              (int)array.type);
    if (r.poison) {
        args->formula = nh_formula_poison((int)array.type);
        return NH_OK;
    }
    bool is_input = r.rank >= 0 && r.rank < ranks && (unsigned)r.op <= NH_OP_NONE;
    bool is_result =
        r.rank < 0 && (r.op == ncclSum ? r.rank_count >= 0 && r.rank_count <= ranks
                                       : r.rank_count == ranks && (unsigned)r.op < NH_OP_NONE);
    NH_ASSERT(c, is_input || is_result, "there is no pattern for operator %d and those ranks",
              (int)r.op);
    nh_data_set set = {.type = (int)array.type,
                       .reduction = (nh_reduction)r.op,
                       .seed = nh_mix64(nh_mix64(nh_seed(c)) + r.round),
                       .job_ranks = (uint32_t)ranks};
    args->formula = is_input ? nh_formula_input(&set, (uint32_t)r.rank)
                             : nh_formula_result(&set, (uint32_t)r.rank_count);
    args->formula.first_index = r.first_index;
    args->formula.segment = r.length;
    args->formula.gap = r.stride - r.length;
    return NH_OK;
}

nh_status nh_fill(nh_case *c, nh_array array, nh_pattern pattern, cudaStream_t stream)
{
    if (unwrap(pattern).poison) {
        if (array.count)
            NH_CUDA(c, cudaMemsetAsync(array.data, 0xff, nh_array_bytes(array), stream));
        return NH_OK;
    }
    nh_kernel_args args;
    NH_TRY(make_args(c, array, unwrap(pattern), &args));
    NH_CUDA(c, nh_launch_fill(&args, stream));
    return NH_OK;
}

/* A copy to pageable memory blocks the host, so the stream is drained by polling first. */
static nh_status download(nh_case *c, void *host, const void *device, size_t size,
                          cudaStream_t stream)
{
    NH_TRY(nh_wait(c, stream));
    NH_CUDA(c, cudaMemcpyAsync(host, device, size, cudaMemcpyDeviceToHost, stream));
    return nh_wait(c, stream);
}

nh_status nh_queue_comparison(nh_case *c, nh_array array, nh_pattern pattern, cudaStream_t stream)
{
    nh_kernel_args args;
    NH_TRY(make_args(c, array, unwrap(pattern), &args));
    NH_CUDA(c, nh_launch_verify(&args, stream));
    return NH_OK;
}

nh_status nh_take_wrong_count(nh_case *c, cudaStream_t stream, uint64_t *wrong)
{
    nh_mismatches found;
    NH_TRY(download(c, &found, c->mismatches, sizeof(found), stream));
    NH_CUDA(c, cudaMemsetAsync(c->mismatches, 0, sizeof(found), stream));
    *wrong = found.count;
    return NH_OK;
}

static nh_status compare(nh_case *c, const nh_kernel_args *args, cudaStream_t stream,
                         nh_mismatches *found)
{
    NH_CUDA(c, cudaMemsetAsync(c->mismatches, 0, sizeof(*found), stream));
    NH_CUDA(c, nh_launch_verify(args, stream));
    NH_TRY(download(c, found, c->mismatches, sizeof(*found), stream));
    /* What was to stay untouched has had no data from a peer. */
    c->found_wrong = found->count && args->formula.scheme != NH_SCHEME_POISON;
    return NH_OK;
}

nh_status nh_count_wrong(nh_case *c, nh_array array, nh_pattern pattern, cudaStream_t stream,
                         size_t *wrong)
{
    nh_kernel_args args;
    nh_mismatches found;
    NH_TRY(make_args(c, array, unwrap(pattern), &args));
    NH_TRY(compare(c, &args, stream, &found));
    *wrong = found.count;
    return NH_OK;
}

static void add_value(nh_text *text, const nh_formula *f, uint64_t bits)
{
    uint64_t top = (uint64_t)1 << (8 * f->size - 1);
    if (f->mantissa_bits)
        nh_text_printf(text, "%.*g", f->size == 8 ? 17 : 9, nh_formula_real(f, bits));
    else if (f->is_signed)
        nh_text_printf(text, "%" PRId64, (int64_t)((bits ^ top) - top));
    else
        nh_text_printf(text, "%" PRIu64, bits);
    if (bits == nh_size_mask(f->size))
        nh_text_add(text, " (poison)");
}

nh_status nh_verify(nh_case *c, const char *what, nh_array array, nh_pattern pattern,
                    cudaStream_t stream)
{
    nh_kernel_args args;
    nh_mismatches found;
    NH_TRY(make_args(c, array, unwrap(pattern), &args));
    NH_TRY(compare(c, &args, stream, &found));
    if (!found.count)
        return NH_OK;

    size_t first = ~found.inverted_first;
    NH_ASSERT(c, first < array.count, "%s: the verify kernel's own result is corrupt", what);
    uint64_t actual = 0; /* CUDA's hosts are little-endian */
    NH_TRY(download(c, &actual, nh_slice(array, first, 1).data, args.formula.size, stream));
    NH_AUTO(nh_text) text = {0};
    nh_text_printf(&text, "%s: %llu of %zu ", what, found.count, array.count);
    nh_text_add_type(&text, (int)array.type);
    nh_text_printf(&text, " elements wrong, first at [%zu]: expected ", first);
    add_value(&text, &args.formula, nh_formula_bits(&args.formula, first));
    nh_text_add(&text, ", got ");
    add_value(&text, &args.formula, actual);
    nh_fail(c, "%s", text.data);
    return NH_FAILED;
}

/* Under lazy loading, a kernel's first launch can wait for the whole device, and so for an NCCL
 * kernel that is itself waiting for a peer. Hence this runs before any communicator exists. */
nh_status nh_data_self_test(nh_case *c)
{
    size_t wrong;
    NH_TRY(nh_fill(c, c->alignment, nh_input_of(0, 0), nh_stream(c)));
    NH_TRY(nh_verify(c, "self-test of fill and verify", c->alignment, nh_input_of(0, 0),
                     nh_stream(c)));
    NH_TRY(nh_count_wrong(c, c->alignment, nh_poison(), nh_stream(c), &wrong));
    NH_ASSERT(c, wrong == c->alignment.count, "self-test: verify found %zu of %zu wrong elements",
              wrong, c->alignment.count);
    return NH_OK;
}

size_t nh_array_bytes(nh_array array)
{
    return array.count * nh_element_size((int)array.type);
}

nh_array nh_slice(nh_array array, size_t first, size_t count)
{
    return (nh_array){.data = (char *)array.data + first * nh_element_size((int)array.type),
                      .count = count,
                      .type = array.type};
}
