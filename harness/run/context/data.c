#include "journal/call.h"
#include "run/context/context.h"

#include <inttypes.h>

typedef struct {
    uint64_t first_index;
    unsigned round;
    int first_rank;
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

nh_pattern nh_input_of(unsigned round, int rank)
{
    return wrap((recipe){.round = round, .first_rank = rank, .rank_count = 1, .op = ncclSum});
}

nh_pattern nh_reduction_of(unsigned round, ncclRedOp_t op, int rank_count)
{
    return wrap((recipe){.round = round, .rank_count = rank_count, .op = op});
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

static bool element_of(ncclDataType_t type, nh_element *element)
{
    bool narrow = type == ncclInt32 || type == ncclUint32;
    bool wide = type == ncclInt64 || type == ncclUint64;
    *element = narrow                ? NH_ELEMENT_I32
               : wide                ? NH_ELEMENT_I64
               : type == ncclFloat32 ? NH_ELEMENT_F32
                                     : NH_ELEMENT_F64;
    return narrow || wide || type == ncclFloat32 || type == ncclFloat64;
}

static nh_status make_args(nh_case *c, nh_array array, recipe r, nh_kernel_args *args)
{
    nh_element element;
    NH_ASSERT(c, element_of(array.type, &element), "there is no pattern for type %d",
              (int)array.type);
    NH_ASSERT(c, r.op == ncclSum || r.op == ncclMax, "there is no pattern for operator %d",
              (int)r.op);
    NH_ASSERT(c,
              r.first_rank >= 0 && r.rank_count >= 0 &&
                  r.rank_count <= nh_rank_count(c) - r.first_rank,
              "the pattern is of a rank that does not exist");
    nh_formula_kind kind = r.poison          ? NH_FORMULA_POISON
                           : r.op == ncclMax ? NH_FORMULA_MAX
                                             : NH_FORMULA_SUM;
    uint64_t seed = nh_mix64(nh_mix64((uint64_t)c->job->options.seed) + r.round);
    *args = (nh_kernel_args){.data = array.data,
                             .count = array.count,
                             .mismatches = c->mismatches,
                             .formula = nh_formula_make(kind, element, seed, (uint32_t)r.first_rank,
                                                        (uint32_t)r.rank_count,
                                                        (uint32_t)nh_rank_count(c))};
    args->formula.first_index = r.first_index;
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

static nh_status compare(nh_case *c, const nh_kernel_args *args, cudaStream_t stream,
                         nh_mismatches *found)
{
    NH_CUDA(c, cudaMemsetAsync(c->mismatches, 0, sizeof(*found), stream));
    NH_CUDA(c, nh_launch_verify(args, stream));
    return download(c, found, c->mismatches, sizeof(*found), stream);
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

static void add_value(nh_text *text, nh_element element, uint64_t bits)
{
    union {
        uint32_t bits;
        float real;
    } narrow = {.bits = (uint32_t)bits};
    union {
        uint64_t bits;
        double real;
    } wide = {.bits = bits};
    if (bits == (nh_element_size(element) == 4 ? UINT32_MAX : UINT64_MAX))
        nh_text_add(text, "poison (never written)");
    else if (element == NH_ELEMENT_F32)
        nh_text_printf(text, "%.9g", (double)narrow.real);
    else if (element == NH_ELEMENT_F64)
        nh_text_printf(text, "%.17g", wide.real);
    else
        nh_text_printf(text, "%" PRId64,
                       element == NH_ELEMENT_I32 ? (int32_t)narrow.bits : (int64_t)bits);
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
    NH_TRY(download(c, &actual, nh_slice(array, first, 1).data,
                    nh_element_size(args.formula.element), stream));
    nh_text text = {0};
    nh_text_printf(&text, "%s: %llu of %zu ", what, found.count, array.count);
    nh_text_add_type(&text, (int)array.type);
    nh_text_printf(&text, " elements wrong, first at [%zu]: expected ", first);
    add_value(&text, args.formula.element, nh_formula_bits(&args.formula, first));
    nh_text_add(&text, ", got ");
    add_value(&text, args.formula.element, actual);
    nh_fail(c, "%s", text.data);
    nh_text_free(&text);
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
