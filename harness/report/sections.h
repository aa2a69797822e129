/* The wording of a summary, shared by the terminal, Markdown, HTML and JUnit reports. */
#ifndef NH_REPORT_SECTIONS_H
#define NH_REPORT_SECTIONS_H

#include "reduce/summary.h"
#include "report/document.h"

/* "PASS", "NOT-RUN" and so on. */
void nh_text_add_upper(nh_text *text, const char *word);
/* "PASS: 33 passed, 2 skipped; 4 ranks, SIMULATED (exit 0)". */
void nh_text_add_verdict(nh_text *text, const nh_summary *summary);

void nh_sections_figures(const nh_summary *summary, nh_document *document);
/* The whole report: verdict and culprits, figures, then every case. */
void nh_sections_all(const nh_summary *summary, nh_document *document);

#endif
