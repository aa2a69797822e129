/* Faults, the same in every report. */
#ifndef NH_REPORT_FAULTS_H
#define NH_REPORT_FAULTS_H

#include "report/document.h"
#include "report/json_writer.h"
#include "results/fault.h"

/* "nic, slow, on rank 3 (node1, mlx5_3)". */
void nh_text_add_fault_name(nh_text *text, const nh_fault *fault);
/* The first of one or more: "a NIC is slow on rank 3 (node1, mlx5_3)". */
void nh_text_add_faults_in_words(nh_text *text, const nh_faults *faults);
/* The same as a last line, after "FAIL: ". Adds nothing if there is no fault. */
void nh_text_add_failure_line(nh_text *text, const nh_faults *faults);
/* One line, with the evidence and the action. */
void nh_text_add_fault(nh_text *text, const nh_fault *fault);
void nh_sections_faults(const nh_faults *faults, nh_document *document);
/* The key `faults`. */
void nh_faults_to_json(const nh_faults *faults, nh_json json);

#endif
