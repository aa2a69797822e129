/* The TUNING subsystem's line for each collective:
 *   4096 Bytes -> Algo 1 proto 0 time 8.4                                    2.20 to 2.22
 *   AllReduce: 4096 Bytes -> Algo 1 proto 0 time 8.4                         2.23
 *   AllReduce: 4096 Bytes -> Algo RING proto LL channel{Lo..Hi}={0..0}       from 2.24
 *   AllReduce [Symmetric]: 4096 Bytes -> Kernel AllReduce_AGxLLMC_R nch...   from 2.27
 *   AllGather [Copy Engine]: 4096 Bytes -> cudaMemcpy                        from 2.29
 *   AllGather [Hierarchical CE]: 4096 Bytes -> Rail ring RMA proxy + CE      from 2.32 */
#include "formats/nccl_log_record.h"

#include "base/memory.h"
#include "base/number.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    char function[NH_LOG_NAME_BYTES];
    char algorithm[NH_LOG_NAME_BYTES];
    char protocol[NH_LOG_NAME_BYTES];
    int64_t bytes;
} choice;

static void rename_to(char *name, const char *better)
{
    if (better)
        snprintf(name, NH_LOG_NAME_BYTES, "%s", better);
}

static void spell_as_settings_do(choice *c)
{
    static const char *const protocols[] = {"LL", "LL128", "Simple"};
    int64_t number;
    bool numbered = nh_parse_int(c->algorithm, &number) && number >= 0 && number < 100;
    rename_to(c->algorithm,
              numbered ? nh_nccl_algorithm_numbered((int)number) : nh_nccl_algorithm(c->algorithm));
    if (nh_parse_int(c->protocol, &number) && number >= 0 && (size_t)number < NH_COUNT(protocols))
        rename_to(c->protocol, protocols[number]);
    else if (strcmp(c->protocol, "SIMPLE") == 0)
        rename_to(c->protocol, "Simple");
}

static bool read_outcome(const char *text, choice *c)
{
    char blank[2];
    if (sscanf(text, "Algo %127[A-Za-z0-9_] proto %127[A-Za-z0-9_]%1[ ]", c->algorithm, c->protocol,
               blank) == 3) {
        spell_as_settings_do(c);
    } else if (sscanf(text, "Kernel %127[A-Za-z0-9_]%1[ ]", c->protocol, blank) == 2) {
        rename_to(c->algorithm, "Symmetric");
    } else if (nh_log_after(text, "cudaMemcpy") || strstr(text, "RMA proxy + CE")) {
        rename_to(c->algorithm, "CopyEngine");
        rename_to(c->protocol, "none");
    } else {
        return false;
    }
    return true;
}

static bool read_call(const char *message, const char *size_end, choice *c)
{
    const char *size = size_end;
    while (size > message && size[-1] >= '0' && size[-1] <= '9')
        size--;
    char digits[NH_LOG_NAME_BYTES];
    snprintf(digits, sizeof(digits), "%.*s", (int)(size_end - size), size);
    char next;
    if (sscanf(message, "%127[A-Za-z]%c", c->function, &next) != 2 ||
        (next != ':' && !nh_log_after(message + strlen(c->function), " [")))
        c->function[0] = '\0';
    return nh_parse_int(digits, &c->bytes);
}

static void note_offload(const nh_log_record *record, const choice *c)
{
    /* Symmetric kernels with MC in their names work through NVLink multicast. */
    if (nh_log_after(c->algorithm, "NVLS") ||
        (strcmp(c->algorithm, "Symmetric") == 0 && strstr(c->protocol, "MC")))
        nh_log_mark(record, NH_LOG_NVLS_CHOSEN);
    if (nh_log_after(c->algorithm, "CollNet"))
        nh_log_mark(record, NH_LOG_COLLNET_CHOSEN);
}

bool nh_log_read_choice(const nh_log_record *record)
{
    static const char arrow[] = " Bytes -> ";
    const char *at = strstr(record->message, arrow);
    choice c;
    if (!at || !read_call(record->message, at, &c) || !read_outcome(at + strlen(arrow), &c))
        return false;
    /* The tail of a torn line may start within the function's name. */
    bool named = c.function[0] && !record->fragment;
    const nh_log_fact *function =
        named ? nh_log_note(record, NH_LOG_FUNCTION, c.function, 0) : NULL;
    const nh_log_fact *algorithm = nh_log_note(record, NH_LOG_ALGORITHM, c.algorithm, 0);
    const nh_log_fact *protocol = nh_log_note(record, NH_LOG_PROTOCOL, c.protocol, 0);
    if (algorithm)
        nh_log_note_choice(record, function ? function->value : NULL, algorithm->value,
                           protocol ? protocol->value : "unknown", c.bytes);
    note_offload(record, &c);
    return true;
}
