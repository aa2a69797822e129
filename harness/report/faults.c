#include "report/faults.h"

#include "base/memory.h"

#include <stdio.h>

#define FAULTS_LISTED 16

void nh_text_add_fault_name(nh_text *text, const nh_fault *fault)
{
    nh_text_printf(text, "%s, %s", fault->part, fault->cause);
    if (fault->ranks.count || fault->hosts.count) {
        nh_text_add(text, ", on ");
        nh_text_add_fault_place(text, fault);
    }
}

void nh_text_add_fault(nh_text *text, const nh_fault *fault)
{
    nh_text_add_fault_name(text, fault);
    if (fault->ranks.count == 1 && !fault->devices.count && fault->gpus && *fault->gpus->uuid)
        nh_text_printf(text, ", GPU-%s at %s", fault->gpus->uuid, fault->gpus->pci);
    nh_text_printf(text, "%s: %s. Action: %s.", fault->confirmed ? "" : ", not confirmed by trials",
                   nh_text_str(&fault->evidence), nh_fault_action(fault));
}

static void add_group_lines(const nh_fault *fault, nh_document *document)
{
    for (size_t i = 0; i < NH_MIN(fault->groups.count, FAULTS_LISTED); i++) {
        NH_AUTO(nh_strings) hosts = {0};
        NH_AUTO(nh_text) line = {0};
        nh_strings_split(&hosts, fault->groups.items[i], ',');
        for (size_t h = 0; h < NH_MIN(hosts.count, FAULTS_LISTED); h++)
            nh_text_printf(&line, "%s%s", h ? ", " : "", hosts.items[h]);
        if (hosts.count > FAULTS_LISTED)
            nh_text_printf(&line, " and %zu more", hosts.count - FAULTS_LISTED);
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "Group %zu: %s", i + 1, nh_text_str(&line));
    }
}

void nh_sections_faults(const nh_faults *faults, nh_document *document)
{
    if (faults->count)
        nh_document_add(document, NH_BLOCK_HEADING, "Faults");
    for (size_t i = 0; i < NH_MIN(faults->count, FAULTS_LISTED); i++) {
        NH_AUTO(nh_text) line = {0};
        nh_text_add_fault(&line, &faults->items[i]);
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "%s", line.data);
        add_group_lines(&faults->items[i], document);
    }
    if (faults->count > FAULTS_LISTED)
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "And %zu more, which the JSON lists.",
                        faults->count - FAULTS_LISTED);
}

static void add_gpus(nh_json json, const nh_fault *fault)
{
    NH_AUTO(nh_strings) devices = {0};
    const nh_device *next = fault->gpus;
    nh_json_open_array(json, "gpus", !next || !fault->ranks.count);
    NH_EACH_RANK (rank, &fault->ranks) {
        const nh_device *gpu = next ? next++ : NULL;
        if (!gpu || !*gpu->pci)
            continue;
        if (*gpu->uuid)
            nh_strings_printf(&devices, "GPU-%s", gpu->uuid);
        nh_json_open_object(json, NULL);
        nh_json_int(json, "rank", rank);
        nh_json_text(json, "host", gpu->host);
        nh_json_text(json, "uuid", *gpu->uuid ? devices.items[devices.count - 1] : NULL);
        nh_json_text(json, "pci", gpu->pci);
        nh_json_close_object(json);
        nh_strings_add(&devices, gpu->pci);
    }
    nh_json_close_array(json);
    nh_json_strings(json, "devices", fault->devices.count ? &fault->devices : &devices);
}

static void add_groups(nh_json json, const nh_fault *fault)
{
    nh_json_open_array(json, "groups", !fault->groups.count);
    for (size_t i = 0; i < fault->groups.count; i++) {
        NH_AUTO(nh_strings) hosts = {0};
        nh_strings_split(&hosts, fault->groups.items[i], ',');
        nh_json_strings(json, NULL, &hosts);
    }
    nh_json_close_array(json);
}

void nh_faults_to_json(const nh_faults *faults, nh_json json)
{
    nh_json_open_array(json, "faults", !faults->count);
    for (size_t i = 0; i < faults->count; i++) {
        const nh_fault *fault = &faults->items[i];
        nh_json_open_object(json, NULL);
        nh_json_text(json, "part", fault->part);
        nh_json_text(json, "cause", fault->cause);
        nh_json_text(json, "direction", *fault->direction ? fault->direction : NULL);
        nh_json_strings(json, "hosts", &fault->hosts);
        nh_json_ranks(json, "ranks", &fault->ranks);
        add_gpus(json, fault);
        add_groups(json, fault);
        nh_json_ranks(json, "victim_ranks", &fault->victim_ranks);
        nh_json_strings(json, "victim_hosts", &fault->victim_hosts);
        nh_json_strings(json, "lines", &fault->lines);
        nh_json_strings(json, "cases", &fault->cases);
        nh_json_bool(json, "confirmed", fault->confirmed);
        nh_json_text(json, "evidence", nh_text_str(&fault->evidence));
        nh_json_text(json, "action", nh_fault_action(fault));
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
}
