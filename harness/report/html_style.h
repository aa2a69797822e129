#ifndef NH_REPORT_HTML_STYLE_H
#define NH_REPORT_HTML_STYLE_H

/* The style sheet of report.html, for light and dark. */
extern const char nh_html_style[];

#endif
