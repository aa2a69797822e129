#include "report/plot.h"

#include "base/memory.h"
#include "base/number.h"
#include "report/document.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define HEIGHT 230
#define LEFT 48.0
#define RIGHT (NH_FIGURE_WIDTH - 14.0)
#define TOP 22.0
#define BOTTOM (HEIGHT - 34.0)
#define POINTS_DRAWN 64
#define RUNS_DRAWN 400
#define TICKS 6
#define CHARACTERS_IN_MARGIN 6 /* a longer label is squeezed to fit */

typedef struct {
    double low; /* logarithms, on such an axis */
    double high;
    bool logarithmic;
} axis;

typedef struct {
    axis x;
    axis y;
    nh_axis_kind kind;
} frame;

void nh_text_add_short_size(nh_text *text, double bytes)
{
    static const char *const units[] = {"", "K", "M", "G", "T"};
    size_t unit = 0;
    while (bytes >= 1024 && unit + 1 < NH_COUNT(units)) {
        bytes /= 1024;
        unit++;
    }
    nh_text_printf(text, "%.4g%s", bytes, units[unit]);
}

void nh_figure_open(nh_text *out, const char *title, const char *stamp, int width, int height)
{
    nh_text_add(out, "<figure><figcaption>");
    nh_text_add_xml(out, title);
    nh_text_printf(out, "</figcaption>\n<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"",
                   width, height);
    nh_text_add_xml(out, title);
    nh_text_add(out, "\">\n");
    if (*stamp)
        nh_text_printf(out, "<text class=\"stamp\" x=\"%d\" y=\"12\" text-anchor=\"end\">%s</text>",
                       width - 14, stamp);
}

void nh_figure_text(nh_text *out, double x, double y, const char *anchor, const char *text)
{
    nh_text_printf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y, anchor);
    nh_text_add_xml(out, text);
    nh_text_add(out, "</text>");
}

void nh_figure_add_key(nh_text *out, const char *class_name, const char *label)
{
    nh_text_printf(out, "<span><i class=\"%s\"></i>", class_name);
    nh_text_add_xml(out, label);
    nh_text_add(out, "</span> ");
}

nh_curve *nh_plot_add_curve(nh_plot *plot, const char *label, int colour)
{
    nh_curve *curve = NH_APPEND(plot->curves, plot->curve_count);
    *curve = (nh_curve){.label = nh_strdup(label), .colour = colour};
    return curve;
}

nh_curve *nh_plot_curve_named(nh_plot *plot, const char *label)
{
    for (nh_curve *curve = plot->curves; curve < plot->curves + plot->curve_count; curve++)
        if (strcmp(curve->label, label) == 0)
            return curve;
    return NULL;
}

static void include(axis *a, double value)
{
    double at = a->logarithmic ? log(value) : value;
    if (isfinite(at))
        *a = (axis){fmin(a->low, at), fmax(a->high, at), a->logarithmic};
}

static void pad(axis *a, double share, double least)
{
    double room = fmax((a->high - a->low) * share, least);
    a->low -= a->logarithmic ? room : 0;
    a->high += room;
}

/* Whiskers do not stretch the frame: a wide interval would flatten everything else. */
static frame frame_of(const nh_plot *plot)
{
    frame f = {.x = {INFINITY, -INFINITY, plot->axis <= NH_AXIS_NODES},
               .y = {plot->logarithmic ? INFINITY : 0, -INFINITY, plot->logarithmic}};
    for (const nh_curve *s = plot->curves; s < plot->curves + plot->curve_count; s++) {
        for (const nh_point *p = s->points; p < s->points + s->count; p++) {
            include(&f.x, (double)p->x);
            include(&f.y, p->value);
        }
    }
    if (plot->margin > 0) {
        include(&f.y, plot->margin);
        include(&f.y, 1 / plot->margin);
    }
    pad(&f.x, 0.03, 0.01);
    f.kind = plot->axis;
    pad(&f.y, plot->margin > 0 ? 0.3 : 0.08, plot->logarithmic ? 0.02 : 1e-12);
    return f;
}

static double share_of(const axis *a, double value)
{
    double at = a->logarithmic ? log(value) : value;
    return fmin(1, fmax(0, (at - a->low) / (a->high - a->low)));
}

static double x_of(const frame *f, double bytes)
{
    return LEFT + share_of(&f->x, bytes) * (RIGHT - LEFT);
}

static double y_of(const frame *f, double value)
{
    return BOTTOM - share_of(&f->y, value) * (BOTTOM - TOP);
}

static void add_x(nh_text *text, nh_axis_kind kind, double x)
{
    struct tm date;
    if (kind == NH_AXIS_SIZE)
        nh_text_add_short_size(text, x);
    else if (kind == NH_AXIS_DATE && gmtime_r(&(time_t){(time_t)x}, &date))
        nh_text_printf(text, "%d-%02d-%02d", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
    else
        nh_text_printf(text, "%.0f", x);
}

static void add_x_tick(nh_text *out, const frame *f, double bytes)
{
    NH_AUTO(nh_text) label = {0};
    add_x(&label, f->kind, bytes);
    nh_text_printf(out, "<path class=\"grid\" d=\"M%.1f %gV%g\"/>", x_of(f, bytes), TOP, BOTTOM);
    nh_figure_text(out, x_of(f, bytes), BOTTOM + 15, "middle", label.data);
}

static void add_x_axis(nh_text *out, const frame *f, const nh_curve *curve)
{
    static const char *const names[] = {"size in bytes", "nodes", "date (UTC)",
                                        "run, in order of name"};
    nh_figure_text(out, (LEFT + RIGHT) / 2, HEIGHT - 4, "middle", names[f->kind]);
    if (!f->x.logarithmic) {
        for (int sixths = 1; sixths < 6; sixths += 2)
            add_x_tick(out, f, round(f->x.low + (f->x.high - f->x.low) * sixths / 6));
        return;
    }
    int first = (int)ceil(f->x.low / M_LN2);
    int last = (int)floor(f->x.high / M_LN2);
    for (int power = first; first < last && power <= last;
         power += (last - first) / (TICKS + 1) + 1)
        add_x_tick(out, f, ldexp(1, power));
    if (first >= last)
        add_x_tick(out, f, (double)curve->points[0].x);
    if (first >= last && curve->count > 1)
        add_x_tick(out, f, (double)curve->points[curve->count - 1].x);
}

static void add_y_tick(nh_text *out, const frame *f, double value)
{
    NH_AUTO(nh_text) label = {0};
    if (value >= 1e4)
        nh_text_printf(&label, "%g%s", value / (value >= 1e6 ? 1e6 : 1e3),
                       value >= 1e6 ? "M" : "k");
    else
        nh_text_printf(&label, "%g", value);
    nh_text_printf(out, "<path class=\"grid\" d=\"M%g %.1fH%g\"/>", LEFT, y_of(f, value), RIGHT);
    nh_text_printf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"end\"", LEFT - 5,
                   y_of(f, value) + 4);
    if (label.length > CHARACTERS_IN_MARGIN)
        nh_text_printf(out, " textLength=\"%g\" lengthAdjust=\"spacingAndGlyphs\"", LEFT - 7);
    nh_text_printf(out, ">%s</text>", label.data);
}

static void add_y_axis(nh_text *out, const frame *f, const char *unit)
{
    static const double rounds[] = {1, 2, 5, 10};
    double low = f->y.logarithmic ? exp(f->y.low) : f->y.low;
    double high = f->y.logarithmic ? exp(f->y.high) : f->y.high;
    nh_figure_text(out, 2, 12, "start", unit);
    if (f->y.logarithmic && high > 6 * low) {
        int first = (int)floor(log10(low));
        int last = (int)floor(log10(high));
        for (int decade = first; decade <= last; decade += (last - first) / 9 + 1)
            for (int i = 0; i < (high > 300 * low ? 1 : 3); i++)
                if (rounds[i] * pow(10, decade) >= low && rounds[i] * pow(10, decade) <= high)
                    add_y_tick(out, f, rounds[i] * pow(10, decade));
        return;
    }
    double least = (high - low) / TICKS;
    double decade = pow(10, floor(log10(least)));
    size_t round = 0;
    while (round + 1 < NH_COUNT(rounds) && rounds[round] * decade < least)
        round++;
    double step = rounds[round] * decade;
    for (int i = 0; i <= TICKS && (ceil(low / step) + i) * step <= high; i++)
        add_y_tick(out, f, (ceil(low / step) + i) * step);
}

static void class_of(const nh_curve *curve, char name[8])
{
    if (curve->colour == NH_PLOT_BASELINE)
        snprintf(name, 8, "base");
    else
        snprintf(name, 8, "s%d", curve->colour % NH_PLOT_COLOURS);
}

/* Keeps one point of each stretch: an alarm, if it has one. */
static void thin(nh_curve *curve, size_t most)
{
    size_t stride = (curve->count + most - 1) / most;
    size_t kept = 0;
    for (size_t i = 0; i < curve->count; i++) {
        if (i % stride == 0)
            curve->points[kept++] = curve->points[i];
        else if (curve->points[i].alarm)
            curve->points[kept - 1] = curve->points[i];
    }
    curve->count = kept;
}

static void add_point(nh_text *out, const nh_plot *plot, const frame *f, const nh_point *p)
{
    double x = x_of(f, (double)p->x);
    if (p->low < p->high)
        nh_text_printf(out, "<path class=\"whisker\" d=\"M%.1f %.1fV%.1f\"/>", x, y_of(f, p->low),
                       y_of(f, p->high));
    nh_text_printf(out, "<circle%s cx=\"%.1f\" cy=\"%.1f\" r=\"%s\"><title>",
                   p->alarm ? " class=\"alarm\"" : "", x, y_of(f, p->value),
                   p->alarm ? "4.5" : "2.2");
    if (plot->axis == NH_AXIS_SIZE)
        nh_text_add_size(out, p->x);
    else
        add_x(out, plot->axis, (double)p->x);
    nh_text_printf(out, ": %.4g %s</title></circle>", p->value, plot->unit);
}

static void add_curve(nh_text *out, const nh_plot *plot, const frame *f, const nh_curve *curve)
{
    char name[8];
    class_of(curve, name);
    nh_text_printf(out, "\n<g class=\"%s\"><polyline points=\"", name);
    for (const nh_point *p = curve->points; p < curve->points + curve->count; p++)
        nh_text_printf(out, "%.1f,%.1f ", x_of(f, (double)p->x), y_of(f, p->value));
    nh_text_add(out, "\"/>");
    for (const nh_point *p = curve->points; p < curve->points + curve->count; p++)
        if (p->alarm || curve->count <= POINTS_DRAWN)
            add_point(out, plot, f, p);
    nh_text_add(out, "</g>");
}

static void add_keys(nh_text *out, const nh_plot *plot)
{
    bool alarm = false;
    nh_text_add(out, "<p class=\"keys\">");
    for (const nh_curve *s = plot->curves; s < plot->curves + plot->curve_count; s++) {
        char name[8];
        class_of(s, name);
        if (s->count)
            nh_figure_add_key(out, name, s->label);
        for (size_t i = 0; i < s->count; i++)
            alarm |= s->points[i].alarm;
    }
    if (plot->margin > 0)
        nh_figure_add_key(out, "band", "margin");
    if (alarm)
        nh_figure_add_key(out, "alarm", plot->alarm ? plot->alarm : "regressed");
    nh_text_add(out, "</p>");
}

static void draw(const nh_plot *plot, const nh_curve *longest, nh_text *out)
{
    frame f = frame_of(plot);
    nh_figure_open(out, plot->title, plot->stamp, NH_FIGURE_WIDTH, HEIGHT);
    if (plot->margin > 0)
        nh_text_printf(out, "<path class=\"band\" d=\"M%g %.1fH%gV%.1fH%gz\"/>", LEFT,
                       y_of(&f, plot->margin), RIGHT, y_of(&f, 1 / plot->margin), LEFT);
    add_x_axis(out, &f, longest);
    add_y_axis(out, &f, plot->unit);
    nh_text_printf(out, "<path class=\"axis\" d=\"M%g %gV%gH%g\"/>", LEFT, TOP, BOTTOM, RIGHT);
    for (size_t i = 0; i < plot->curve_count; i++)
        if (plot->curves[i].count)
            add_curve(out, plot, &f, &plot->curves[i]);
    nh_text_add(out, "\n</svg>");
    add_keys(out, plot);
    nh_text_add(out, "</figure>\n");
}

void nh_plot_to_html(nh_plot *plot, nh_text *out)
{
    const nh_curve *longest = NULL;
    for (nh_curve *s = plot->curves; s < plot->curves + plot->curve_count; s++) {
        thin(s, plot->axis >= NH_AXIS_DATE ? RUNS_DRAWN : POINTS_DRAWN);
        if (s->count > (longest ? longest->count : 0))
            longest = s;
    }
    if (longest)
        draw(plot, longest, out);
    for (size_t i = 0; i < plot->curve_count; i++) {
        free(plot->curves[i].label);
        free(plot->curves[i].points);
    }
    free(plot->curves);
    plot->curves = NULL;
    plot->curve_count = 0;
}
