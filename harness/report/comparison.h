/* The wording of a comparison, and its JSON. */
#ifndef NH_REPORT_COMPARISON_H
#define NH_REPORT_COMPARISON_H

#include "compare/compare.h"
#include "report/document.h"
#include "report/json_writer.h"

/* The notable ones regressed, are missing, improved or are in doubt. */
typedef enum { NH_NO_CELLS, NH_NOTABLE_CELLS, NH_ALL_CELLS } nh_cells_listed;

/* The worst of a comparison that regressed: "CASE is 14% slower at 8 MiB". */
void nh_text_add_regression(nh_text *text, const nh_comparison *comparison);
/* "REGRESSED: 1 regressed, 39 unchanged; margin 3%". */
void nh_text_add_comparison(nh_text *text, const nh_comparison *comparison);
/* "CASE float sum in-place 1 MiB: regressed, 1.102x (1.071 to 1.134)". */
void nh_text_add_cell(nh_text *text, const nh_cell *cell);
void nh_sections_comparison(const nh_comparison *comparison, nh_cells_listed listed,
                            nh_document *document);
void nh_comparison_to_html(const nh_comparison *comparison, nh_text *out);
/* Adds to the open object. */
void nh_comparison_to_json(const nh_comparison *comparison, nh_json json);

#endif
