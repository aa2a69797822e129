#include "compare/neighbours.h"

#include "base/memory.h"

#include <string.h>

/* Of the curves, which hold both placements. */
static int curve_order(const nh_neighbours *a, const nh_neighbours *b)
{
    size_t stem = nh_form_stem(a->key.form);
    size_t other = nh_form_stem(b->key.form);
    int order = a->group != b->group ? NH_COMPARE(a->group, b->group)
                                     : strcmp(a->key.case_name, b->key.case_name);
    order = order ? order : NH_COMPARE(stem, other);
    return order ? order : strncmp(a->key.form, b->key.form, stem);
}

static int by_curve_and_size(const void *first, const void *second)
{
    const nh_neighbours *a = *(nh_neighbours *const *)first;
    const nh_neighbours *b = *(nh_neighbours *const *)second;
    int order = curve_order(a, b);
    order = order ? order : NH_COMPARE(a->key.size_bytes, b->key.size_bytes);
    return order ? order : strcmp(a->key.form, b->key.form);
}

void nh_neighbours_link(nh_neighbours *all, size_t count)
{
    NH_AUTO_FREE nh_neighbours **sorted = (nh_neighbours **)nh_calloc(count, sizeof(void *));
    size_t used = 0;
    for (nh_neighbours *each = all; each < all + count; each++) {
        each->twin = each->smaller = each->larger = NH_NO_NEIGHBOUR;
        if (each->key.case_name)
            sorted[used++] = each;
    }
    nh_sort((void *)sorted, used, sizeof(void *), by_curve_and_size);
    for (size_t i = 0; i < used; i++) {
        nh_neighbours *own = sorted[i];
        for (size_t back = 1; back <= NH_MIN(i, NH_PLACEMENTS) && own->smaller == NH_NO_NEIGHBOUR;
             back++) {
            nh_neighbours *other = sorted[i - back];
            if (curve_order(own, other) != 0)
                break;
            if (other->key.size_bytes == own->key.size_bytes) {
                own->twin = (size_t)(other - all);
                other->twin = (size_t)(own - all);
            } else if (strcmp(other->key.form, own->key.form) == 0) {
                own->smaller = (size_t)(other - all);
                other->larger = (size_t)(own - all);
            }
        }
    }
}
