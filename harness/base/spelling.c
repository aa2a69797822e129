#include "base/text.h"

#include "base/memory.h"

#include <ctype.h>
#include <string.h>

#define LONGEST_WORD 80

static int folded(char c)
{
    return c == '_' ? '-' : tolower((unsigned char)c);
}

/* Insertions, deletions, replacements, and swaps of neighbours. */
static size_t edits_between(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char edits[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            int least = (int)(i + j);
            if (i && j)
                least = NH_MIN(NH_MIN(edits[i - 1][j], edits[i][j - 1]) + 1,
                               edits[i - 1][j - 1] + (folded(a[i - 1]) != folded(b[j - 1])));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = NH_MIN(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = (unsigned char)least;
        }
    }
    return edits[a_length][b_length];
}

const char *nh_strings_nearest(const nh_strings *list, const char *word)
{
    size_t length = strlen(word);
    size_t fewest = length < 7 ? 2 : 3; /* one more than is allowed */
    const char *nearest = NULL;
    for (size_t i = 0; length > 2 && length <= LONGEST_WORD && i < list->count; i++) {
        size_t other = strlen(list->items[i]);
        size_t edits =
            other <= LONGEST_WORD ? edits_between(word, length, list->items[i], other) : fewest;
        if (edits < fewest) {
            fewest = edits;
            nearest = list->items[i];
        }
    }
    return nearest;
}
