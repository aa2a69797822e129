/* Whether output is well-formed. */
#include "fuzz.h"

#include "base/memory.h"

#include <string.h>
#include <yajl/yajl_parse.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

bool fuzz_is_json(const nh_text *text)
{
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    bool ok =
        yajl_parse(parser, (const unsigned char *)text->data, text->length) == yajl_status_ok &&
        yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    return ok;
}

static bool skip(const char **at, const char *word)
{
    bool found = strncmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

/* Up to a '<', a NUL or `stop`. */
static bool skip_characters(const char **at, char stop)
{
    static const char *const entities[] = {"&amp;",  "&lt;",  "&gt;", "&quot;",
                                           "&apos;", "&#39;", "&#10;"};
    while (**at && **at != '<' && **at != stop) {
        bool known = **at != '&' && ((unsigned char)**at >= ' ' || **at == '\n' || **at == '\t');
        *at += known;
        for (size_t i = 0; !known && i < NH_COUNT(entities); i++)
            known = skip(at, entities[i]);
        if (!known)
            return false;
    }
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as junit.xml */
static bool skip_element(const char **at)
{
    const char *name = *at + 1;
    size_t length = **at == '<' ? strspn(name, NAME_CHARACTERS) : 0;
    if (!length)
        return false;
    for (*at = name + length; skip(at, " ");) {
        *at += strspn(*at, NAME_CHARACTERS);
        if (!skip(at, "=\"") || !skip_characters(at, '"') || !skip(at, "\""))
            return false;
    }
    if (skip(at, "/>"))
        return true;
    bool ok = skip(at, ">") && skip_characters(at, '\0');
    while (ok && !skip(at, "</"))
        ok = skip_element(at) && skip_characters(at, '\0');
    if (!ok || strncmp(*at, name, length) != 0)
        return false;
    *at += length;
    return skip(at, ">");
}

static bool is_utf8(const nh_text *text)
{
    nh_text quoted = {0};
    nh_text_add(&quoted, "\"");
    for (size_t i = 0; i < text->length; i++)
        nh_text_append(&quoted, text->data[i] & 0x80 ? &text->data[i] : "x", 1);
    nh_text_add(&quoted, "\"");
    bool ok = fuzz_is_json(&quoted);
    nh_text_free(&quoted);
    return ok;
}

/* The part of XML that the harness writes: no comments, and only double quotes. */
bool fuzz_is_xml(const nh_text *text)
{
    const char *at = text->data;
    return skip(&at, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n") && skip_element(&at) &&
           at + strspn(at, "\n") == text->data + text->length && is_utf8(text);
}
