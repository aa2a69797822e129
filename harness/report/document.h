/* A page of headings, paragraphs and tables of plain text, rendered for a terminal or as Markdown.
 * The renderers do all the escaping. A zeroed document is empty. */
#ifndef NH_REPORT_DOCUMENT_H
#define NH_REPORT_DOCUMENT_H

#include "base/text.h"

typedef enum { NH_BLOCK_TITLE, NH_BLOCK_HEADING, NH_BLOCK_PARAGRAPH, NH_BLOCK_TABLE } nh_block_kind;

typedef struct {
    nh_block_kind kind;
    nh_strings cells; /* the one text, or a table's header and rows */
    char align[24];   /* 'l' or 'r' for each column of a table */
} nh_block;

typedef struct {
    nh_block *blocks;
    size_t count;
} nh_document;

void nh_document_add(nh_document *document, nh_block_kind kind, const char *format, ...)
    NH_PRINTF(3, 4);
/* Starts a table with comma-separated headers. Add its cells, row by row, to the list returned,
 * which lasts until the next block is added. */
nh_strings *nh_document_table(nh_document *document, const char *align, const char *headers);
void nh_document_free(nh_document *document);

void nh_document_to_terminal(const nh_document *document, nh_text *out);
void nh_document_to_markdown(const nh_document *document, nh_text *out);

/* Adds text that stays text in XML and HTML, in content and in quoted attributes. */
void nh_text_add_xml(nh_text *out, const char *text);

#endif
