/* A chart of something against size, nodes or time, as a <figure> with inline SVG. A zeroed plot is
 * empty. */
#ifndef NH_REPORT_PLOT_H
#define NH_REPORT_PLOT_H

#include "base/text.h"

#include <stdint.h>

#define NH_PLOT_COLOURS 6
/* In place of a colour: grey and dashed. */
#define NH_PLOT_BASELINE (-1)

typedef enum { NH_AXIS_SIZE, NH_AXIS_NODES, NH_AXIS_DATE, NH_AXIS_RUN } nh_axis_kind;

typedef struct {
    int64_t x; /* bytes, nodes, seconds since 1970, or the number of a run */
    double value;
    double low; /* the ends of its whisker; NAN for none */
    double high;
    bool alarm;
} nh_point;

typedef struct {
    char *label;
    int colour;
    nh_point *points; /* by rising x */
    size_t count;
} nh_curve;

typedef struct {
    const char *title;
    const char *unit;
    const char *stamp; /* written into the picture, so that no crop loses it */
    const char *alarm; /* what a marked point means; NULL for "regressed" */
    nh_axis_kind axis;
    bool logarithmic;
    double margin; /* above 0 for ratios: the band from 1 / margin to margin is shaded */
    nh_curve *curves;
    size_t curve_count;
} nh_plot;

/* The pointer lasts until the next curve is added. */
nh_curve *nh_plot_add_curve(nh_plot *plot, const char *label, int colour);
/* NULL if there is none. */
nh_curve *nh_plot_curve_named(nh_plot *plot, const char *label);
/* Adds nothing for a plot without points. Frees the curves. */
void nh_plot_to_html(nh_plot *plot, nh_text *out);

#define NH_FIGURE_WIDTH 400

/* The frame that all pictures share. The caller closes the <svg>, and then the <figure>. */
void nh_figure_open(nh_text *out, const char *title, const char *stamp, int width, int height);
/* `anchor` is start, middle or end. */
void nh_figure_text(nh_text *out, double x, double y, const char *anchor, const char *text);
void nh_figure_add_key(nh_text *out, const char *class_name, const char *label);
/* "64K" or "1.5G". */
void nh_text_add_short_size(nh_text *text, double bytes);

#endif
