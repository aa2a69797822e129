#include "report/document.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void nh_document_add(nh_document *document, nh_block_kind kind, const char *format, ...)
{
    NH_AUTO(nh_text) text = {0};
    va_list args;
    va_start(args, format);
    nh_text_vprintf(&text, format, args);
    va_end(args);
    nh_block *block = NH_APPEND(document->blocks, document->count);
    block->kind = kind;
    nh_strings_add(&block->cells, text.data);
}

nh_strings *nh_document_table(nh_document *document, const char *align, const char *headers)
{
    nh_block *block = NH_APPEND(document->blocks, document->count);
    *block = (nh_block){.kind = NH_BLOCK_TABLE};
    snprintf(block->align, sizeof(block->align), "%s", align);
    nh_strings_split(&block->cells, headers, ',');
    return &block->cells;
}

void nh_document_free(nh_document *document)
{
    for (size_t i = 0; i < document->count; i++)
        nh_strings_free(&document->blocks[i].cells);
    free(document->blocks);
    *document = (nh_document){0};
}

static void add_terminal_table(const nh_block *block, nh_text *out)
{
    size_t columns = strlen(block->align);
    NH_AUTO_FREE size_t *widths = nh_calloc(columns, sizeof(size_t));
    for (size_t i = 0; i < block->cells.count; i++)
        widths[i % columns] = NH_MAX(widths[i % columns], strlen(block->cells.items[i]));
    for (size_t i = 0; i < block->cells.count; i++) {
        size_t column = i % columns;
        int padding = (int)(widths[column] - strlen(block->cells.items[i]));
        bool right = block->align[column] == 'r';
        nh_text_printf(out, "  %*s", right ? padding : 0, "");
        nh_text_add_clean(out, block->cells.items[i]);
        if (column + 1 == columns)
            nh_text_add(out, "\n");
        else
            nh_text_printf(out, "%*s", right ? 0 : padding, "");
    }
}

void nh_document_to_terminal(const nh_document *document, nh_text *out)
{
    for (size_t i = 0; i < document->count; i++) {
        const nh_block *block = &document->blocks[i];
        if (block->kind == NH_BLOCK_TABLE) {
            add_terminal_table(block, out);
            continue;
        }
        nh_text_add(out, block->kind == NH_BLOCK_PARAGRAPH ? "  " : "\n");
        nh_text_add_clean(out, block->cells.items[0]);
        nh_text_add(out, "\n");
    }
}

/* Adds `text`, cleaned, with each character of `special` replaced by its entry in `escapes`. */
static void add_escaped(nh_text *out, const char *text, const char *special,
                        const char *const *escapes)
{
    NH_AUTO(nh_text) clean = {0};
    nh_text_add_clean(&clean, text);
    for (const char *c = clean.data; *c; c++) {
        const char *found = strchr(special, *c);
        if (found)
            nh_text_add(out, escapes[found - special]);
        else
            nh_text_append(out, c, 1);
    }
}

static void add_markdown(nh_text *out, const char *text)
{
    static const char *const escapes[] = {"&lt;", "&amp;", "\\|", "\\`", "\\*", "\\[", "\\\\"};
    add_escaped(out, text, "<&|`*[\\", escapes);
}

static void add_markdown_table(const nh_block *block, nh_text *out)
{
    size_t columns = strlen(block->align);
    for (size_t i = 0; i < block->cells.count; i++) {
        nh_text_add(out, "| ");
        add_markdown(out, block->cells.items[i]);
        nh_text_add(out, (i + 1) % columns ? " " : " |\n");
        if (i + 1 != columns)
            continue;
        for (const char *align = block->align; *align; align++)
            nh_text_add(out, *align == 'r' ? "|---:" : "|---");
        nh_text_add(out, "|\n");
    }
}

void nh_document_to_markdown(const nh_document *document, nh_text *out)
{
    static const char *const marks[] = {
        [NH_BLOCK_TITLE] = "# ", [NH_BLOCK_HEADING] = "## ", [NH_BLOCK_PARAGRAPH] = ""};
    for (size_t i = 0; i < document->count; i++) {
        const nh_block *block = &document->blocks[i];
        nh_text_separate(out, "\n");
        if (block->kind == NH_BLOCK_TABLE) {
            add_markdown_table(block, out);
            continue;
        }
        nh_text_add(out, marks[block->kind]);
        add_markdown(out, block->cells.items[0]);
        nh_text_add(out, "\n");
    }
}

void nh_text_add_xml(nh_text *out, const char *text)
{
    static const char *const escapes[] = {"&lt;", "&gt;", "&amp;", "&quot;"};
    add_escaped(out, text, "<>&\"", escapes);
}
