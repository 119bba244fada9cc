/* A verdict in words that an operator can paste into a ticket. */
#include "epidemiology/hosts/evidence.h"

#include "epidemiology/words.h"

#include <math.h>

enum { MOST_NAMED = 4, LOOP_CRASHES = 10 };

PRINTF_LIKE(2, 3) static void add_reason(json_t *reasons, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(reasons, json_vsprintf(format, arguments));
    va_end(arguments);
}

static bool is_evidence(const struct assessment *assessment, const struct rare_site *site, enum test test)
{
    return test == TEST_CPU ? counts_for_cpu(site) && site->episode->cpu == assessment->busiest_cpu
                            : site->counts[test];
}

/* "(3 misaligned-stack, 1 bit-flip), in a, b, c and d" */
static void describe_sites(struct buffer *out, const struct assessment *assessment, enum test test)
{
    GUARD(json_decref) json_t *mechanisms = json_object();
    GUARD(vector_release) text_list symbols = {0};
    FOR_EACH (site, &assessment->sites) {
        const struct crash_type *type = site->episode->type;
        if (!is_evidence(assessment, site, test))
            continue;
        count_member(mechanisms, type->mechanism_name, 1);
        if (type->group[BY_SYMBOL]->name)
            *vector_add(&symbols) = type->group[BY_SYMBOL]->name;
    }
    const char *name, *joint = "(";
    json_t *count;
    json_object_foreach (mechanisms, name, count) {
        buffer_printf(out, "%s%" JSON_INTEGER_FORMAT " %s", joint, json_integer_value(count), name);
        joint = ", ";
    }
    buffer_append_text(out, symbols.count ? "), in " : ")");
    for (size_t i = 0; i < MIN(symbols.count, MOST_NAMED); i++)
        buffer_printf(out, "%s%s", list_joint(i, symbols.count), symbols.items[i]);
    if (symbols.count > MOST_NAMED)
        buffer_printf(out, " and %zu more", symbols.count - MOST_NAMED);
}

static void explain_test(json_t *reasons, const struct assessment *assessment, enum test test)
{
    const struct test_result *result = &assessment->tests[test];
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    buffer_printf(&text, "%s that the rest of the fleet hardly sees",
                  counted(result->sites, "crash site").text);
    if (test == TEST_HARDWARE)
        buffer_append_text(&text, ", with a mechanism that points to hardware");
    if (test == TEST_CPU)
        buffer_printf(&text, ", all on logical CPU %d", assessment->busiest_cpu);
    buffer_append_text(&text, " ");
    describe_sites(&text, assessment, test);
    if (result->since != NO_TIME)
        buffer_printf(&text, ", since %s", date_of(result->since).text);
    add_reason(reasons, "%s. A healthy %s with its load would have %s.", buffer_text(&text),
               test == TEST_CPU ? "CPU" : "host", rounded(result->expected).text);
}

static void explain_reports(json_t *reasons, const struct machine *machine)
{
    static const char *const NOUNS[REPORT_KINDS] = {"corrected error", "uncorrected error", "machine check"};
    const struct hardware_reports *reports = machine->reports;
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    size_t kinds = 0, told = 0;
    if (!reports)
        return;
    for (size_t kind = 0; kind < REPORT_KINDS; kind++)
        kinds += reports->counts[kind] > 0;
    for (size_t kind = 0; kind < REPORT_KINDS; kind++)
        if (reports->counts[kind] > 0)
            buffer_printf(&text, "%s%s", list_joint(told++, kinds),
                          counted((uint64_t)fmin(reports->counts[kind], 1e18), NOUNS[kind]).text);
    add_reason(reasons, "Its hardware has reported %s since %s%s.", buffer_text(&text),
               date_of(reports->since).text,
               has_reported_a_fault(machine) ? ", and failed to correct errors on separate days"
               : has_reported(machine)       ? ""
                                             : ": too few in a day to count");
}

/* `reported` says that its crashes stand out among the machines whose hardware has reported errors. */
static void explain_strength(json_t *reasons, const struct assessment *assessment, bool reported)
{
    if (assessment->p <= WHOLE_FALSE_ACCUSAL)
        add_reason(reasons, "The chance that any healthy host in the fleet would look as bad is %s.",
                   chance_of(assessment->p).text);
    else if (assessment->verdict == VERDICT_SUSPECT)
        add_reason(reasons, "That is the hardware's own word, so it needs no crashes.");
    else if (has_reported(assessment->machine) && !assessment->tests[TEST_HARDWARE].sites && !reported)
        add_reason(reasons, "That is not enough to accuse it, and its crashes do not point to hardware.");
    else if (assessment->own_build)
        add_reason(
            reasons,
            "But they are all in one build that few other hosts are known to run, which may be at fault.");
    else
        add_reason(
            reasons,
            "That is not enough to accuse it: chance, or its software or environment, could do as much.");
}

static void explain_suspicion(json_t *reasons, const struct assessment *assessment)
{
    const struct test_result *tests = assessment->tests;
    if (assessment->machine->physical)
        add_reason(reasons, "The evidence is pooled over the %s on physical host %s.",
                   counted(assessment->machine->lives.count, "host").text, assessment->machine->name);
    explain_reports(reasons, assessment->machine);
    if (tests[TEST_HARDWARE].sites)
        explain_test(reasons, assessment, TEST_HARDWARE);
    if (assessment->cpu >= 0 || (tests[TEST_CPU].sites && tests[TEST_CPU].p <= WATCH_P))
        explain_test(reasons, assessment, TEST_CPU);
    bool reported = tests[TEST_REPORTED].sites && tests[TEST_REPORTED].p <= WATCH_P;
    enum test widest = reported || tests[TEST_CORRUPTION].p <= WATCH_P ? TEST_CORRUPTION : TEST_ANY;
    if ((reported || tests[widest].p <= WATCH_P) &&
        tests[widest].sites > MAX(tests[TEST_HARDWARE].sites, tests[TEST_CPU].sites))
        explain_test(reasons, assessment, widest);
    const struct succession *succession = assessment->succession;
    if (succession)
        add_reason(
            reasons,
            "It is one of %zu short-lived hosts%s%s that followed each other without overlapping, and have "
            "%u such sites between them: probably virtual machines on one physical host.",
            succession->members.count, *succession->place ? " in " : "", succession->place,
            succession->sites);
    explain_strength(reasons, assessment, reported);
}

/* Why many crashes on a host are not held against it. */
static void explain_crashes(json_t *reasons, const struct assessment *assessment, const struct life *life)
{
    uint64_t looped = 0, from_outside = 0, before_mark = 0;
    FOR_EACH (episode, &assessment->machine->episodes) {
        if (episode->life != life)
            continue;
        if (episode->before_mark)
            before_mark += episode->crashes;
        else if (episode->type->mechanism == MECHANISM_ENVIRONMENT)
            from_outside += episode->crashes;
        else if (episode->crashes >= LOOP_CRASHES)
            looped += episode->crashes;
    }
    if (looped)
        add_reason(reasons, "%s came in crash loops, each of which counts once.",
                   counted(looped, "crash").text);
    if (from_outside)
        add_reason(reasons,
                   "%s came from outside (a signal, or a mapped file that failed), which is no evidence.",
                   counted(from_outside, "crash").text);
    if (before_mark)
        add_reason(reasons, "%s came before the mark.", counted(before_mark, "crash").text);
}

static void explain_health(json_t *reasons, const struct assessment *assessment, const struct life *life)
{
    const struct test_result *any = &assessment->tests[TEST_ANY];
    if (!life->crashes)
        add_reason(reasons, "No crashes.");
    else if (assessment->verdict != VERDICT_OK)
        add_reason(reasons, "It has no part in the evidence against physical host %s.",
                   assessment->machine->name);
    else if (any->sites)
        add_reason(reasons,
                   "%s that the fleet hardly sees; a healthy host with its load and builds would have %s.",
                   counted(any->sites, "crash site").text, rounded(any->expected).text);
    else if (assessment->common)
        add_reason(reasons, "It crashes only where other hosts do.");
    else if (!json_array_size(reasons))
        add_reason(reasons, "None of its crashes is evidence against its hardware.");
}

json_t *reasons_for(const struct verdicts *verdicts, const struct life *life)
{
    const struct assessment *assessment = assessment_of(verdicts, life);
    json_t *reasons = json_array();
    const struct mark *mark = mark_of(life);
    if (assessment->too_little_data)
        add_reason(reasons, "too little data: %s.",
                   verdicts->too_little_data
                       ? "it takes 3 hosts and 20 separate crashes to say that one is healthy"
                       : "too few other hosts are known to run its builds");
    if (verdict_of(verdicts, life) != VERDICT_OK) {
        explain_suspicion(reasons, assessment);
    } else {
        explain_crashes(reasons, assessment, life);
        explain_health(reasons, assessment, life);
        if (assessment->verdict == VERDICT_OK)
            explain_reports(reasons, assessment->machine);
    }
    if (mark)
        add_reason(reasons, "It was marked %s on %s, and started afresh.", mark->kind,
                   date_of(mark->time).text);
    return reasons;
}

void tell_next_step(struct buffer *text, const struct assessment *assessment, enum verdict verdict)
{
    const char *name = assessment->machine->name;
    if (verdict == VERDICT_WATCH)
        add_sentence(text,
                     "Leave it in service. Read its kernel log for machine checks, a full disk or a lack of "
                     "memory, and look again after more crashes.");
    if (verdict != VERDICT_SUSPECT)
        return;
    if (assessment->succession) {
        add_sentence(
            text, "Drain those that still run, send the provider their names and times, and ask it to take "
                  "their physical host out of service: a new virtual machine may land on it again.");
        return;
    }
    if (assessment->cpu >= 0)
        add_sentence(
            text,
            "Drain %s and have the processor with logical CPU %d tested; until then, take that CPU and "
            "its sibling thread offline.",
            name, assessment->cpu);
    else
        add_sentence(text, "Drain %s and have its memory and processors tested.", name);
    add_sentence(text, "Afterwards, record it with 'epicore mark'.");
}

void tell_suspicion(struct buffer *text, const struct assessment *assessment)
{
    GUARD(json_decref) json_t *reasons = json_array();
    explain_suspicion(reasons, assessment);
    for (size_t i = 0; i < json_array_size(reasons); i++)
        add_sentence(text, "%s", json_string_value(json_array_get(reasons, i)));
    tell_next_step(text, assessment, assessment->verdict);
}
