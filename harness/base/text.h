/* Growing byte buffers, lists of strings and error messages. All start out zeroed. */
#ifndef NH_BASE_TEXT_H
#define NH_BASE_TEXT_H

#include <locale.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define NH_PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))

/* Into a char array, as much as fits. */
#define NH_COPY_TEXT(field, text)                                                                  \
    snprintf(field, sizeof(field), "%.*s", (int)sizeof(field) - 1, text)

typedef struct {
    char *data; /* terminated once anything is appended */
    size_t length;
    size_t capacity;
} nh_text;

locale_t nh_c_locale(void);

void nh_text_append(nh_text *text, const void *bytes, size_t size);
void nh_text_add(nh_text *text, const char *string);
/* Formats numbers as the C locale does, whatever locale the program has chosen. */
void nh_text_printf(nh_text *text, const char *format, ...) NH_PRINTF(2, 3);
void nh_text_vprintf(nh_text *text, const char *format, va_list args) NH_PRINTF(2, 0);
/* Adds `separator` unless the text is empty. */
void nh_text_separate(nh_text *text, const char *separator);
/* Adds `string` as one trimmed line of valid UTF-8: controls become spaces, bad bytes '?'. */
void nh_text_add_clean(nh_text *text, const char *string);
/* Adds `word` so that a POSIX shell reads it back as one literal argument. */
void nh_text_add_shell_word(nh_text *text, const char *word);
const char *nh_text_str(const nh_text *text);
void nh_text_clear(nh_text *text);
void nh_text_free(nh_text *text);

typedef struct {
    char **items;
    size_t count;
} nh_strings;

void nh_strings_add(nh_strings *list, const char *string);
void nh_strings_printf(nh_strings *list, const char *format, ...) NH_PRINTF(2, 3);
/* Appends the trimmed, non-empty pieces of `string` between `separator` characters. */
void nh_strings_split(nh_strings *list, const char *string, char separator);
bool nh_strings_has(const nh_strings *list, const char *string);
/* The item that `word` is, or is a few typing errors from; else NULL. */
const char *nh_strings_nearest(const nh_strings *list, const char *word);
void nh_strings_sort(nh_strings *list);
/* As people number things: node9 before node10. */
void nh_strings_sort_numbered(nh_strings *list);
void nh_strings_free(nh_strings *list);

typedef struct {
    char message[1024];
} nh_error;

/* Returns false, so that a failing function can end with `return nh_error_set(...)`. */
bool nh_error_set(nh_error *error, const char *format, ...) NH_PRINTF(2, 3);

/* Prints "nccl-harness: ..." on standard error, as one write. */
void nh_complain(const char *format, ...) NH_PRINTF(1, 2);

/* Cuts blanks from both ends, in place. */
char *nh_trim(char *string);

#endif
