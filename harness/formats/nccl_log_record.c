#include "formats/nccl_log_record.h"

#include "base/hash.h"
#include "base/memory.h"

#include <string.h>

enum { QUOTE_BYTES = 512 };

static char *quote(const char *text)
{
    NH_AUTO(nh_text) part = {0};
    nh_text clean = {0};
    size_t length = strnlen(text, QUOTE_BYTES);
    nh_text_append(&part, text, length);
    nh_text_add(&part, text[length] ? "..." : "");
    nh_text_add_clean(&clean, part.data);
    return clean.data;
}

char *nh_log_message_quote(const nh_log_message *message)
{
    NH_AUTO_FREE char *text = quote(message->line->text);
    nh_text place = {0};
    nh_text_add_clean(&place, message->file);
    nh_text_printf(&place, ":%lld: %s", (long long)message->line->whole.number, text);
    return place.data;
}

static nh_log_proof proof_of(const nh_log_record *record)
{
    const nh_strings *files = &record->log->files;
    bool far_in = record->start - record->line > QUOTE_BYTES / 2;
    return (nh_log_proof){.file = files->items[files->count - 1],
                          .line = record->line_number,
                          .text = quote(far_in ? record->start : record->line)};
}

/* Warnings repeat with other ranks, addresses and counts, so words with digits do not count. A
 * name with its code, such as "error(10)", does, and so does a completion's status. */
static uint64_t hash_without_numbers(const char *text)
{
    uint64_t hash = NH_HASH_START;
    bool after_error = false;
    while (*text) {
        size_t word = strcspn(text, " ");
        size_t letters = strcspn(text, "0123456789 ");
        if (letters == word || (letters > 1 && text[letters - 1] == '(') ||
            nh_log_after(text, "status=") || after_error)
            hash = nh_hash(hash, text, word);
        after_error = nh_log_after(text, "error ");
        text += word + (text[word] != '\0');
    }
    return hash;
}

nh_log_fact *nh_log_note(const nh_log_record *record, nh_log_kind kind, const char *value,
                         int64_t number)
{
    nh_log_facts *facts = &record->log->facts[kind];
    uint64_t key = kind == NH_LOG_WARNING ? hash_without_numbers(value)
                                          : nh_hash(NH_HASH_START, value, strlen(value));
    key = nh_hash(key, &number, sizeof(number));
    nh_log_fact *fact = NULL;
    for (size_t i = 0; i < facts->count && !fact; i++)
        if (facts->items[i]->key == key)
            fact = facts->items[i];
    if (!fact && facts->count == NH_LOG_MAX_VALUES) {
        facts->dropped++;
        return NULL;
    }
    if (!fact) {
        fact = nh_calloc(1, sizeof(*fact));
        *fact = (nh_log_fact){.kind = kind,
                              .value = quote(value),
                              .number = number,
                              .proof = proof_of(record),
                              .key = key};
        *NH_APPEND(facts->items, facts->count) = fact;
    }
    fact->lines++;
    if (record->process >= 0)
        nh_rank_set_add(&fact->processes, record->process);
    return fact;
}

void nh_log_mark(const nh_log_record *record, nh_log_kind kind)
{
    nh_log_note(record, kind, "", 0);
}

static bool same_power_of_two(int64_t a, int64_t b)
{
    return a == b || (a ^ b) < (a & b);
}

void nh_log_note_choice(const nh_log_record *record, const char *function, const char *algorithm,
                        const char *protocol, int64_t bytes)
{
    nh_nccl_log *log = record->log;
    nh_log_choice *choice = NULL;
    for (size_t i = log->choice_count; i-- > 0 && !choice;) {
        nh_log_choice *known = &log->choices[i];
        if (known->function == function && known->algorithm == algorithm &&
            known->protocol == protocol && same_power_of_two(known->min_bytes, bytes))
            choice = known;
    }
    if (!choice) {
        choice = NH_APPEND(log->choices, log->choice_count);
        *choice = (nh_log_choice){.function = function,
                                  .algorithm = algorithm,
                                  .protocol = protocol,
                                  .min_bytes = bytes,
                                  .proof = proof_of(record)};
    }
    choice->min_bytes = NH_MIN(choice->min_bytes, bytes);
    choice->max_bytes = NH_MAX(choice->max_bytes, bytes);
    choice->calls++;
}
