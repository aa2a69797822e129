#include "formats/ncu_contract.h"

#include "base/files.h"
#include "base/memory.h"

#include <string.h>
#include <yajl/yajl_tree.h>

enum { MAX_CONTRACT_BYTES = 16 << 20, MAX_DEPTH = 32 };

/* yajl frees its tree by recursion. */
static bool is_too_deep(const char *json)
{
    int depth = 0;
    bool quoted = false;
    for (const char *c = json; *c && depth <= MAX_DEPTH; c++) {
        if (quoted && *c == '\\' && c[1])
            c++;
        else if (*c == '"')
            quoted = !quoted;
        else if (!quoted)
            depth += (*c == '[' || *c == '{') - (depth && (*c == ']' || *c == '}'));
    }
    return depth > MAX_DEPTH;
}

static yajl_val member(yajl_val object, const char *key)
{
    return yajl_tree_get(object, (const char *[]){key, NULL}, yajl_t_any);
}

static bool add_launch(nh_ncu_contract *contract, yajl_val launch, nh_error *error)
{
    const char *role = YAJL_GET_STRING(member(launch, "role"));
    const char *kernel = YAJL_GET_STRING(member(launch, "kernel"));
    yajl_val grid = member(launch, "grid");
    NH_AUTO(nh_text) clean = {0};
    nh_text_add_clean(&clean, role ? role : "");
    nh_strings_add(&contract->roles, clean.data);
    bool named = clean.length > 0;
    if (!named || !kernel || !*kernel)
        return nh_error_set(error, "needs a \"%s\" that is text", named ? "kernel" : "role");
    if (!YAJL_IS_NULL(grid) && !(YAJL_IS_STRING(grid) && *grid->u.string))
        return nh_error_set(error, "needs a \"grid\" such as \"(296, 42, 1)\", or null for any");
    nh_strings_add(&contract->kernels, kernel);
    nh_strings_add(&contract->grids, YAJL_IS_STRING(grid) ? grid->u.string : "");
    return true;
}

static bool roles_are_distinct(const char *path, const nh_strings *roles, nh_error *error)
{
    NH_AUTO(nh_strings) sorted = {0};
    for (size_t i = 0; i < roles->count; i++)
        nh_strings_add(&sorted, roles->items[i]);
    nh_strings_sort(&sorted);
    bool ok = true;
    for (size_t i = 1; ok && i < sorted.count; i++)
        if (strcmp(sorted.items[i - 1], sorted.items[i]) == 0)
            ok = nh_error_set(error, "%s: two launches have the role %s", path, sorted.items[i]);
    return ok;
}

static bool parse(const char *path, const nh_text *json, nh_ncu_contract *contract, nh_error *error)
{
    if (is_too_deep(json->data))
        return nh_error_set(error, "%s is nested deeper than the limit of %d", path, MAX_DEPTH);
    char cause[256] = "it holds NUL bytes";
    yajl_val tree = strlen(json->data) == json->length
                        ? yajl_tree_parse(json->data, cause, sizeof(cause))
                        : NULL;
    if (!tree)
        return nh_error_set(error, "%s is not JSON: %.*s", path, (int)strcspn(cause, "\n"), cause);
    bool ok = (YAJL_IS_ARRAY(tree) && tree->u.array.len) ||
              nh_error_set(error, "%s must be an array with an object for each launch", path);
    for (size_t i = 0; ok && i < tree->u.array.len; i++)
        if (!add_launch(contract, tree->u.array.values[i], error))
            ok = nh_error_set(error, "%s: launch %zu %s", path, i, error->message);
    yajl_tree_free(tree);
    return ok && roles_are_distinct(path, &contract->roles, error);
}

bool nh_ncu_contract_read(const char *path, nh_ncu_contract *contract, nh_error *error)
{
    NH_AUTO(nh_text) json = {0};
    return nh_read_text_file(path, MAX_CONTRACT_BYTES, &json, error) &&
           parse(path, &json, contract, error);
}

void nh_ncu_contract_free(nh_ncu_contract *contract)
{
    nh_strings_free(&contract->roles);
    nh_strings_free(&contract->kernels);
    nh_strings_free(&contract->grids);
}

static bool same_but_for_blanks(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " ");
        b += strspn(b, " ");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static bool keeps_contract(const nh_ncu_contract *contract, size_t index, const nh_ncu_export *pass,
                           nh_error *why)
{
    const char *kernel = contract->kernels.items[index];
    const char *grid = contract->grids.items[index];
    const nh_ncu_launch *launch = &pass->launches[index];
    if ((size_t)launch->id != index)
        return nh_error_set(why, "the order is wrong: %s has ID %d where ID %zu belongs",
                            pass->name, launch->id, index);
    if (!strstr(launch->kernel, kernel))
        return nh_error_set(why, "expected a kernel with '%s' in its name, but %s has %s", kernel,
                            pass->name, launch->kernel);
    if (*grid && !launch->grid)
        return nh_error_set(why, "%s gives no grid to check; a grid of null allows that",
                            pass->name);
    return !*grid || same_but_for_blanks(grid, launch->grid) ||
           nh_error_set(why, "expected grid %s, but %s has %s", grid, pass->name, launch->grid);
}

static bool shapes_agree(const char *what, const char *a, const char *b, nh_error *why)
{
    return !a || !b || same_but_for_blanks(a, b) ||
           nh_error_set(why, "the %s differs between the passes: %s and %s", what, a, b);
}

static bool passes_agree(const nh_ncu_launch *a, const nh_ncu_launch *b, nh_error *why)
{
    if (a->id != b->id)
        return nh_error_set(why, "the order differs between the passes: ID %d and ID %d", a->id,
                            b->id);
    if (strcmp(a->kernel, b->kernel) != 0)
        return nh_error_set(why, "the kernel differs between the passes: %.400s and %.400s",
                            a->kernel, b->kernel);
    return shapes_agree("grid", a->grid, b->grid, why) &&
           shapes_agree("block", a->block, b->block, why);
}

static bool has_launch(const nh_ncu_export *pass, size_t index, size_t expected, nh_error *why)
{
    return index < pass->count ||
           nh_error_set(why, "missing from %s, which has %zu launches of %zu", pass->name,
                        pass->count, expected);
}

static void check_count(const nh_ncu_contract *contract, const nh_ncu_export *pass, size_t expected,
                        nh_strings *breaches)
{
    if (pass->count > expected && contract->roles.count)
        nh_strings_printf(breaches, "%s: expected to be the last of %zu launches, but %s has %zu",
                          contract->roles.items[expected - 1], expected, pass->name, pass->count);
    else if (pass->count > expected)
        nh_strings_printf(breaches, "launch %d: only in %s, which has %zu launches and not %zu",
                          pass->launches[expected].id, pass->name, pass->count, expected);
}

void nh_ncu_check(const nh_ncu_contract *contract, const nh_ncu_export *metrics,
                  const nh_ncu_export *traffic, nh_strings *breaches)
{
    bool bound = contract->roles.count > 0;
    size_t expected = bound ? contract->roles.count : metrics->count;
    check_count(contract, metrics, expected, breaches);
    if (traffic)
        check_count(contract, traffic, expected, breaches);
    for (size_t i = 0; i < expected; i++) {
        nh_error why;
        bool ok = has_launch(metrics, i, expected, &why) &&
                  (!bound || keeps_contract(contract, i, metrics, &why));
        if (ok && traffic)
            ok = has_launch(traffic, i, expected, &why) &&
                 passes_agree(&metrics->launches[i], &traffic->launches[i], &why) &&
                 (!bound || keeps_contract(contract, i, traffic, &why));
        if (!ok && bound)
            nh_strings_printf(breaches, "%s: %s", contract->roles.items[i], why.message);
        else if (!ok)
            nh_strings_printf(breaches, "launch %d: %s", metrics->launches[i].id, why.message);
    }
}
