/* The wording of a comparison, and its JSON. */
#ifndef NH_REPORT_COMPARISON_H
#define NH_REPORT_COMPARISON_H

#include "compare/compare.h"
#include "report/document.h"
#include "report/json_writer.h"

/* "CASE is 14% slower at 8 MiB"; false if no cell regressed. */
bool nh_text_add_worst_cell(nh_text *text, const nh_comparison *comparison);
/* "REGRESSED: 1 regressed, 39 unchanged; margin 3%". */
void nh_text_add_comparison(nh_text *text, const nh_comparison *comparison);
/* "CASE float sum in-place 1 MiB: regressed, 1.102x (1.071 to 1.134)". */
void nh_text_add_cell(nh_text *text, const nh_cell *cell);
/* Unless `every_cell`, only those that regressed, are missing, improved or are in doubt. */
void nh_sections_comparison(const nh_comparison *comparison, bool every_cell,
                            nh_document *document);
void nh_comparison_to_html(const nh_comparison *comparison, nh_text *out);
/* Adds to the open object. */
void nh_comparison_to_json(const nh_comparison *comparison, nh_json json);

#endif
