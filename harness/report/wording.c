#include "report/wording.h"

#include <string.h>

void nh_text_add_upper(nh_text *text, const char *word)
{
    for (; *word; word++)
        nh_text_printf(text, "%c", *word >= 'a' && *word <= 'z' ? *word - 'a' + 'A' : *word);
}

const char *nh_timing_caveat(bool meaningful, bool simulated)
{
    return meaningful  ? ""
           : simulated ? " (simulated: not GPU figures)"
                       : " (shared GPU: timings are not meaningful)";
}

const char *nh_summary_caveat(const nh_summary *summary)
{
    return nh_timing_caveat(summary->meaningful, strcmp(summary->backend, "sim") == 0);
}

const char *nh_chart_stamp(const nh_summary *summary)
{
    return summary->meaningful                    ? ""
           : strcmp(summary->backend, "sim") == 0 ? "SIMULATED: not GPU figures"
                                                  : "SHARED GPU: not meaningful";
}

void nh_text_add_change(nh_text *text, double ratio)
{
    double factor = ratio < 1 ? 1 / ratio : ratio;
    if (factor < 2)
        nh_text_printf(text, "%.0f%%", 100 * (factor - 1));
    else
        nh_text_printf(text, "%.*f times", factor < 10, factor);
    nh_text_add(text, ratio < 1 ? " faster" : " slower");
}
