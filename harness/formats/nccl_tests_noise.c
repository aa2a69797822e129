#include "formats/nccl_tests_noise.h"

#include "base/memory.h"
#include "formats/nccl_tests_table.h"

#include <string.h>

/* Where the ":pid:thread [device]" after the host's name begins, or NULL. */
static char *find_process(char *line)
{
    static const char digits[] = "0123456789";
    for (char *colon = strchr(line, ':'); colon; colon = strchr(colon + 1, ':')) {
        const char *second = colon + 1 + strspn(colon + 1, digits);
        if (second == colon + 1 || *second != ':')
            continue;
        const char *end = second + 1 + strspn(second + 1, digits);
        if (end > second + 1 && (strncmp(end, " [", 2) == 0 || strncmp(end, " NCCL ", 6) == 0))
            return colon;
    }
    return NULL;
}

static size_t length_if_suffix(const char *word, size_t length, const char *host)
{
    size_t host_length = strcspn(host, "."); /* NCCL drops the domain */
    return host_length <= length && memcmp(word + length - host_length, host, host_length) == 0
               ? host_length
               : 0;
}

static size_t host_length(const nh_tests_noise *noise, const nh_launch_info *table,
                          const char *word, size_t length)
{
    size_t longest = length_if_suffix(word, length, noise->host);
    for (size_t i = 0; table && i < table->device_count; i++) {
        size_t match = length_if_suffix(word, length, table->devices[i].host);
        longest = NH_MAX(longest, match);
    }
    if (longest)
        return longest;
    /* An unknown name follows only a cell that no digit could continue. Else the cell goes too. */
    static const char *const cells[] = {"N/A", "-1", "0"};
    for (size_t i = 0; i < NH_COUNT(cells); i++)
        if (strncmp(word, cells[i], strlen(cells[i])) == 0)
            return length - strlen(cells[i]);
    return length;
}

bool nh_tests_cut_noise(nh_tests_noise *noise, const nh_launch_info *table, char *line)
{
    char *process = strstr(line, " NCCL ") ? find_process(line) : NULL;
    if (!process)
        return false;
    *process = '\0';
    char *stamp = strchr(line, '[');
    char *blank = strrchr(line, ' ');
    if (stamp) {
        *stamp = '\0';
    } else if (blank) {
        *(process - host_length(noise, table, blank + 1, strlen(blank + 1))) = '\0';
    } else {
        NH_TESTS_COPY(noise->host, line, strlen(line));
        *line = '\0';
    }
    return true;
}
