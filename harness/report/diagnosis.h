/* What `diagnose` prints. */
#ifndef NH_REPORT_DIAGNOSIS_H
#define NH_REPORT_DIAGNOSIS_H

#include "diagnose/diagnosis.h"

void nh_diagnosis_to_text(const nh_diagnosis *diagnosis, nh_text *out);
void nh_diagnosis_to_json(const nh_diagnosis *diagnosis, nh_text *out);

#endif
