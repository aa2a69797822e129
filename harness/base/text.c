#include "base/text.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static locale_t c_locale;

static void create_c_locale(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

locale_t nh_c_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_c_locale);
    return c_locale;
}

static void reserve(nh_text *text, size_t extra)
{
    if (text->data && text->length + extra < text->capacity)
        return;
    text->capacity = 2 * (text->length + extra) + 32;
    text->data = nh_realloc(text->data, text->capacity, 1);
}

void nh_text_append(nh_text *text, const void *bytes, size_t size)
{
    reserve(text, size);
    if (size)
        memcpy(text->data + text->length, bytes, size);
    text->length += size;
    text->data[text->length] = '\0';
}

void nh_text_add(nh_text *text, const char *string)
{
    nh_text_append(text, string, strlen(string));
}

void nh_text_vprintf(nh_text *text, const char *format, va_list args)
{
    locale_t previous = uselocale(nh_c_locale());
    char *formatted = NULL;
    int size = vasprintf(&formatted, format, args);
    uselocale(previous);
    if (size < 0) {
        nh_text_add(text, format);
        return;
    }
    nh_text_append(text, formatted, (size_t)size);
    free(formatted);
}

void nh_text_printf(nh_text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    nh_text_vprintf(text, format, args);
    va_end(args);
}

void nh_text_separate(nh_text *text, const char *separator)
{
    if (text->length)
        nh_text_add(text, separator);
}

/* The length of the character at `s`, or 0 if it is malformed or one that XML forbids. */
static size_t utf8_length(const unsigned char *s)
{
    static const unsigned smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (s[0] < 0x80)
        return 1;
    if (s[0] < 0xc0 || s[0] > 0xf4)
        return 0;
    size_t length = s[0] < 0xe0 ? 2 : s[0] < 0xf0 ? 3 : 4;
    unsigned code = s[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((s[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (s[i] & 0x3fU);
    }
    bool reserved = (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff;
    return code < smallest[length] || code > 0x10ffff || reserved ? 0 : length;
}

static bool is_blank_or_control(unsigned char c)
{
    return c <= ' ' || c == 0x7f;
}

/* The CSV reader trims these from a cell, so text must not start or end with one. */
static bool is_no_break_space(const unsigned char *s)
{
    return s[0] == 0xc2 && s[1] == 0xa0;
}

void nh_text_add_clean(nh_text *text, const char *string)
{
    const unsigned char *s = (const unsigned char *)string;
    const unsigned char *end = s + strlen(string);
    while (s < end && (is_blank_or_control(*s) || is_no_break_space(s)))
        s += is_no_break_space(s) ? 2 : 1;
    while (end > s && (is_blank_or_control(end[-1]) || (end - s > 1 && is_no_break_space(end - 2))))
        end -= is_blank_or_control(end[-1]) ? 1 : 2;
    nh_text_add(text, "");
    while (s < end) {
        size_t length = utf8_length(s);
        if (length == 0 || is_blank_or_control(*s))
            nh_text_add(text, length ? " " : "?");
        else
            nh_text_append(text, s, length);
        s += length ? length : 1;
    }
}

void nh_text_add_shell_word(nh_text *text, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (*word && word[strspn(word, plain)] == '\0') {
        nh_text_add(text, word);
        return;
    }
    nh_text_add(text, "'");
    for (; *word; word++) {
        if (*word == '\'')
            nh_text_add(text, "'\\''");
        else
            nh_text_append(text, word, 1);
    }
    nh_text_add(text, "'");
}

const char *nh_text_str(const nh_text *text)
{
    return text->data ? text->data : "";
}

void nh_text_clear(nh_text *text)
{
    text->length = 0;
    if (text->data)
        text->data[0] = '\0';
}

void nh_text_free(nh_text *text)
{
    free(text->data);
    *text = (nh_text){0};
}

void nh_strings_add(nh_strings *list, const char *string)
{
    *NH_APPEND(list->items, list->count) = nh_strdup(string);
}

void nh_strings_printf(nh_strings *list, const char *format, ...)
{
    nh_text text = {0};
    va_list args;
    va_start(args, format);
    nh_text_vprintf(&text, format, args);
    va_end(args);
    *NH_APPEND(list->items, list->count) = text.data;
}

void nh_strings_split(nh_strings *list, const char *string, char separator)
{
    NH_AUTO_FREE char *copy = nh_strdup(string);
    for (char *rest = copy; rest;) {
        const char *piece = nh_trim(strsep(&rest, (char[]){separator, '\0'}));
        if (*piece)
            nh_strings_add(list, piece);
    }
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool nh_strings_has(const nh_strings *list, const char *string)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], string) == 0)
            return true;
    return false;
}

void nh_strings_sort(nh_strings *list)
{
    nh_sort(list->items, list->count, sizeof(char *), compare_strings);
}

static int compare_numbered(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

void nh_strings_sort_numbered(nh_strings *list)
{
    nh_sort(list->items, list->count, sizeof(char *), compare_numbered);
}

void nh_strings_free(nh_strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (nh_strings){0};
}

bool nh_error_set(nh_error *error, const char *format, ...)
{
    NH_AUTO(nh_text) text = {0}; /* an argument may be the message itself */
    va_list args;
    va_start(args, format);
    nh_text_vprintf(&text, format, args);
    va_end(args);
    snprintf(error->message, sizeof(error->message), "%s", nh_text_str(&text));
    return false;
}

void nh_complain(const char *format, ...)
{
    NH_AUTO(nh_text) text = {0};
    nh_text_add(&text, "nccl-harness: ");
    va_list args;
    va_start(args, format);
    nh_text_vprintf(&text, format, args);
    va_end(args);
    nh_text_add(&text, "\n");
    fputs(nh_text_str(&text), stderr);
}

char *nh_trim(char *string)
{
    while (*string && is_blank_or_control((unsigned char)*string))
        string++;
    size_t length = strlen(string);
    while (length && is_blank_or_control((unsigned char)string[length - 1]))
        string[--length] = '\0';
    return string;
}
