#include "report/cluster.h"

#include "base/exit_code.h"
#include "base/memory.h"
#include "report/faults.h"
#include "report/matrix.h"
#include "report/report.h"
#include "report/study.h"
#include "report/wording.h"

#define WARNINGS_LISTED 16

static void add_coverage(const nh_cluster *c, nh_document *document)
{
    size_t pairs = 0;
    size_t broken = 0;
    for (size_t i = 0; i < c->load_count; i++) {
        pairs += nh_load_is_pair(&c->loads[i]);
        broken += c->loads[i].result != NH_TRIAL_OK;
    }
    nh_document_add(
        document, NH_BLOCK_PARAGRAPH,
        "The logs cover %zu of %zu pairs, and %zu hosts alone; %zu of these broke. They give no "
        "ceiling, so hosts are judged against their peers.",
        pairs, (size_t)c->host_count * (size_t)(c->host_count - 1) / 2, c->load_count - pairs,
        broken);
}

static void add_findings(const nh_study *study, const nh_cluster *c,
                         const nh_cluster_findings *findings, nh_document *document)
{
    const char *verdict = findings->faults.count > 1 ? "FAIL: faults"
                          : findings->faults.count   ? "FAIL: a fault"
                                                     : "No fault";
    if (c->load_count) {
        nh_document_add(document, NH_BLOCK_TITLE, "%s among %d hosts", verdict, c->host_count);
        add_coverage(c, document);
    } else {
        nh_document_add(document, NH_BLOCK_TITLE, "%s among %zu table%s", verdict,
                        study->table_count, study->table_count == 1 ? "" : "s");
    }
    for (size_t i = 0; i < NH_MIN(findings->warnings.count, WARNINGS_LISTED); i++)
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "Warning: %s", findings->warnings.items[i]);
    if (findings->warnings.count > WARNINGS_LISTED)
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "The JSON lists %zu more warnings.",
                        findings->warnings.count - WARNINGS_LISTED);
    nh_sections_faults(&findings->faults, document);
    nh_sections_study(study, document);
}

void nh_cluster_to_text(const nh_study *study, const nh_cluster *c,
                        const nh_cluster_findings *findings, nh_text *out)
{
    NH_AUTO(nh_document) document = {0};
    add_findings(study, c, findings, &document);
    nh_document_to_terminal(&document, out);
    nh_matrix_to_text(c, findings, out);
    nh_text_add_failure_line(out, &findings->faults);
}

void nh_cluster_to_html(const nh_study *study, const nh_cluster *c,
                        const nh_cluster_findings *findings, nh_text *out)
{
    nh_document document = {0};
    add_findings(study, c, findings, &document);
    nh_page_begin(document.blocks[0].cells.items[0], out);
    nh_page_add(out, &document, false);
    nh_matrix_to_html(c, findings, nh_timing_caveat(!study->simulated, true), out);
    nh_study_charts(study, out);
    nh_text_add(out, "</body>\n</html>\n");
}

void nh_cluster_to_json(const nh_study *study, const nh_cluster *c,
                        const nh_cluster_findings *findings, nh_text *out)
{
    static const char *const keys[NH_FIGURES] = {"all_reduce_GBs", "all_to_all_GBs",
                                                 "send_recv_GBs", "all_gather_GBs",
                                                 "reduce_scatter_GBs"};
    nh_json json = nh_json_begin(out);
    nh_json_int(json, "schema", 1);
    nh_json_int(json, "exit_code", findings->faults.count ? NH_EXIT_FAILED : NH_EXIT_PASS);
    nh_faults_to_json(&findings->faults, json);
    nh_json_strings(json, "warnings", &findings->warnings);
    nh_json_open_array(json, "trials", false);
    for (size_t i = 0; i < c->load_count; i++) {
        const nh_load *load = &c->loads[i];
        nh_json_open_object(json, NULL);
        nh_json_text(json, "host", c->hosts[load->hosts[0]].name);
        nh_json_text(json, "peer", nh_load_is_pair(load) ? c->hosts[load->hosts[1]].name : NULL);
        nh_json_text(json, "result", nh_trial_result_name(load->result));
        for (int figure = 0; figure < NH_FIGURES; figure++)
            if (load->figures_GBs[figure] > 0)
                nh_json_real(json, keys[figure], load->figures_GBs[figure]);
        nh_json_real(json, "of_peers_percent", 100 * (double)findings->shares[i]);
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
    nh_study_to_json(study, json);
    nh_json_end(json);
}
