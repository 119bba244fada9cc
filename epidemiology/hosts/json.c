/* A host's row of `hosts --json`. */
#include "epidemiology/hosts/evidence.h"
#include "epidemiology/words.h"

#include <math.h>

enum { MOST_PEERS = 50 };

static json_t *peers_of(const struct assessment *assessment, const struct life *life)
{
    json_t *peers = json_array();
    if (assessment->succession)
        FOR_EACH (member, &assessment->succession->members)
            if (*member != assessment && json_array_size(peers) < MOST_PEERS)
                json_array_append_new(peers, text_json((*member)->machine->name));
    if (assessment->verdict != VERDICT_OK)
        FOR_EACH (other, &assessment->machine->lives)
            if (*other != life && json_array_size(peers) < MOST_PEERS)
                json_array_append_new(peers, text_json((*other)->name));
    return peers;
}

static json_t *reports_json(const struct hardware_reports *reports)
{
    static const char *const KEYS[REPORT_KINDS] = {"corrected", "uncorrected", "machine_checks"};
    json_t *counts = reports ? json_object() : json_null();
    for (size_t kind = 0; reports && kind < REPORT_KINDS; kind++)
        count_member(counts, KEYS[kind], (int64_t)fmin(reports->counts[kind], 1e18));
    return counts;
}

json_t *host_to_json(const struct verdicts *verdicts, const struct life *life)
{
    const struct assessment *assessment = assessment_of(verdicts, life);
    const struct mark *mark = mark_of(life);
    enum verdict verdict = verdict_of(verdicts, life);
    bool ok = verdict == VERDICT_OK;
    GUARD(buffer_release) struct buffer next_step = {.limit = MIB};
    tell_next_step(&next_step, assessment, verdict);
    json_t *labels = life->labels ? json_loads(life->labels, 0, NULL) : NULL;
    return object_of((const struct json_member[]){
        {"host", text_json(life->name)},
        {"verdict", json_string(verdict_name(verdict))},
        {"cpu", ok || assessment->cpu < 0 ? json_null() : json_integer(assessment->cpu)},
        {"since", time_json(ok ? NO_TIME : assessment->since)},
        {"reasons", reasons_for(verdicts, life)},
        {"next_step", text_json(ok ? NULL : buffer_text(&next_step))},
        {"too_little_data", json_boolean(assessment->too_little_data)},
        {"p", number_json(ok || (verdict == VERDICT_SUSPECT && assessment->p > WHOLE_FALSE_ACCUSAL)
                              ? NAN
                              : assessment->p)},
        {"crashes", json_integer(life->crashes)},
        {"rare_sites", json_integer(assessment->tests[TEST_ANY].sites)},
        {"expected_rare_sites",
         number_json(assessment->machine->episodes.count ? assessment->tests[TEST_ANY].expected : NAN)},
        {"hardware_errors", reports_json(assessment->machine->reports)},
        {"physical_host", text_json(life->physical_host)},
        {"peers", peers_of(assessment, life)},
        {"from", time_json(life->listed ? life->alive.since : NO_TIME)},
        {"until", time_json(life->listed ? life->alive.until : NO_TIME)},
        {"listed", json_boolean(life->listed)},
        {"cpu_model", text_json(life->cpu_model)},
        {"cpus", life->cpus ? json_integer(life->cpus) : json_null()},
        {"weight", number_json(life->listed ? life->weight : NAN)},
        {"labels", labels ? labels : json_object()},
        {"mark", text_json(mark ? mark->kind : NULL)},
        {0},
    });
}
