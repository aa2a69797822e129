/* The wording of a summary, shared by the terminal, Markdown, HTML and JUnit reports. */
#ifndef NH_REPORT_SECTIONS_H
#define NH_REPORT_SECTIONS_H

#include "reduce/summary.h"
#include "report/document.h"
#include "report/wording.h"

/* "FAIL: a NIC is slow on rank 3 (node1, mlx5_3); 0 passed, 1 failed; 16 ranks (exit 1)". */
void nh_text_add_verdict(nh_text *text, const nh_summary *summary);

bool nh_summary_has_launches(const nh_summary *summary);
void nh_sections_launches(const nh_summary *summary, nh_document *document);
/* If `brief`, comparisons between variants list no cells. */
void nh_sections_comparisons(const nh_summary *summary, bool brief, nh_document *document);
/* The hosts, the GPU model and the headline bandwidths. */
void nh_sections_overview(const nh_summary *summary, nh_document *document);
/* The faults, and the hosts to exclude. */
void nh_sections_faults_and_hosts(const nh_summary *summary, nh_document *document);
/* Problems, culprits, failures, comparisons, and what the offload and pairs suites found. */
void nh_sections_findings(const nh_summary *summary, nh_document *document);
/* The figures that the terminal shows too. */
void nh_sections_figures(const nh_summary *summary, nh_document *document);
/* Those, and the longer tables. */
void nh_sections_tables(const nh_summary *summary, nh_document *document);
/* Every case, then versions and settings. */
void nh_sections_cases(const nh_summary *summary, nh_document *document);
/* The whole report: the verdict, then findings, tables and cases. */
void nh_sections_all(const nh_summary *summary, nh_document *document);

/* The figures whose wording no declaration can give. */
void nh_sections_completion(const nh_summary *summary, nh_document *document);
void nh_sections_measurements(const nh_summary *summary, nh_document *document);
void nh_sections_sweeps(const nh_summary *summary, nh_document *document);
/* The summary tables in the reports, as their declarations say. Those whose place is
 * NH_TABLE_FINDING, NH_TABLE_LONG, both, or 0 for neither. */
void nh_sections_declared(const nh_summary *summary, unsigned place, nh_document *document);

#endif
