/* A summary's files. Each is replaced in one step. */
#ifndef NH_REPORT_REPORT_H
#define NH_REPORT_REPORT_H

#include "reduce/summary.h"
#include "report/document.h"

/* summary.json and metrics.prom, which hold the verdict. */
bool nh_report_write_json(const nh_summary *summary, const char *directory, nh_error *error);
/* Every report; for a pass, summary.json last. `keep_inputs` leaves alone the per-run tables that a
 * recorded run was read from. */
bool nh_report_write_all(const nh_summary *summary, const char *directory, bool keep_inputs,
                         nh_error *error);
void nh_summary_to_json(const nh_summary *summary, nh_text *out);
void nh_summary_to_metrics(const nh_summary *summary, nh_text *out);
/* report.html: one page that needs no script, no other file and no network. */
void nh_summary_to_html(const nh_summary *summary, nh_text *out);
/* For other pages like it: all up to the body's content, and then each document. With `folded`,
 * each heading hides what follows it. The document is freed. */
void nh_page_begin(const char *title, nh_text *out);
void nh_page_add(nh_text *out, nh_document *document, bool folded);
void nh_summary_to_junit(const nh_summary *summary, nh_text *out);

/* The hosts found bad, or good, between commas. */
void nh_text_add_hosts(nh_text *list, const nh_summary *summary, bool bad);
/* bad_hosts.txt and drain_reasons.txt, and good_hosts.txt if the run has searched its hosts. */
bool nh_report_write_host_lists(const nh_summary *summary, const char *directory, nh_error *error);

#endif
