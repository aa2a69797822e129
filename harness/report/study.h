/* What `analyze` prints for many files. */
#ifndef NH_REPORT_STUDY_H
#define NH_REPORT_STUDY_H

#include "analyze/study.h"
#include "report/document.h"
#include "report/json_writer.h"

/* A row for each size and placement of each table. */
void nh_study_to_csv(const nh_study *study, nh_text *out);
/* The groups, and the tables that are slow among their fleet. */
void nh_sections_study(const nh_study *study, nh_document *document);
/* Adds the keys `backend` and `groups` to the open object. */
void nh_study_to_json(const nh_study *study, nh_json json);
/* Adds the charts to a page. */
void nh_study_charts(const nh_study *study, nh_text *out);

#endif
