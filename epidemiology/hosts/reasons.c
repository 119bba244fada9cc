#include "epidemiology/hosts/reasons.h"

#include "base/text.h"
#include "epidemiology/words.h"

#include <math.h>

enum { MOST_NAMED = 4, LOOP_CRASHES = 10 };

struct reasons reasons_new(struct arena *arena)
{
    return (struct reasons){arena_allocate(arena, MOST_REASONS, sizeof(struct host_reason)), .arena = arena};
}

PRINTF_LIKE(2, 3) static void add_reason(struct reasons *reasons, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (reasons->count < MOST_REASONS)
        reasons->items[reasons->count++].text = arena_vformat(reasons->arena, format, arguments);
    va_end(arguments);
}

/* The last reason is about these. */
static void cite(struct reasons *reasons, const exhibit_list *exhibits)
{
    struct name_list *ids = &reasons->items[reasons->count - 1].crashes;
    ids->items = arena_allocate(reasons->arena, MIN(exhibits->count, MOST_CITED), sizeof *ids->items);
    FOR_EACH (exhibit, exhibits)
        if (exhibit->id && ids->count < MOST_CITED)
            ids->items[ids->count++] = exhibit->id;
}

void describe_exhibits(struct buffer *text, const exhibit_list *exhibits)
{
    GUARD(json_decref) json_t *mechanisms = json_object();
    GUARD(json_decref) json_t *symbols = json_object();
    FOR_EACH (exhibit, exhibits) {
        const struct crash_type *type = exhibit->episode->type;
        count_member(mechanisms, type->mechanism_name, 1);
        if (type->group[BY_SYMBOL]->name)
            count_member(symbols, type->group[BY_SYMBOL]->name, 1);
    }
    const char *joint = "(";
    FOR_EACH_KEY (name, count, mechanisms) {
        buffer_printf(text, "%s%" JSON_INTEGER_FORMAT " %s", joint, json_integer_value(count), name);
        joint = ", ";
    }
    size_t named = 0, all = json_object_size(symbols);
    buffer_append_text(text, all ? "), in " : ")");
    FOR_EACH_KEY (name, count, symbols)
        if (named < MOST_NAMED)
            buffer_printf(text, "%s%s", list_joint(named++, all), name);
    if (all > MOST_NAMED)
        buffer_printf(text, " and %zu more", all - MOST_NAMED);
}

/* "6 of its 7 separate crashes since 2026-03-01" */
static void tell_count(struct buffer *text, size_t some, uint32_t all, const char *whose, int64_t since)
{
    buffer_printf(text, "%zu of %s %s", some, whose, counted(all, "separate crash").text);
    if (since != NO_TIME)
        buffer_printf(text, " since %s", date_of(since).text);
}

static void explain_core(struct reasons *reasons, const struct assessment *assessment)
{
    GUARD(vector_release) exhibit_list exhibits = {0};
    FOR_EACH (exhibit, &assessment->exhibits)
        if (exhibit->on_core)
            *vector_add(&exhibits) = *exhibit;
    if (!exhibits.count)
        return;
    const int32_t *cpus = assessment->core.cpus;
    bool both = cpus[1] >= 0;
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    const char *whose = assessment->machine->physical
                            ? arena_format(reasons->arena, "%s's", assessment->core.life->name)
                            : "its";
    tell_count(&text, exhibits.count, assessment->core.episodes, whose, exhibits.items->episode->time);
    if (assessment->core.at_one_site)
        buffer_append_text(&text, " at one site");
    buffer_printf(&text, " were on logical CPU %d", cpus[0]);
    if (both)
        buffer_printf(&text, " or its sibling %d,", cpus[1]);
    buffer_printf(&text, " of %d ", assessment->core.of);
    describe_exhibits(&text, &exhibits);
    double p =
        binomial_tail((double)exhibits.count, assessment->core.episodes, (1.0 + both) / assessment->core.of);
    add_reason(reasons, "%s. With work spread evenly, the chance of that on a given %s is %s.",
               buffer_text(&text), both ? "core" : "CPU", chance_of(p).text);
    cite(reasons, &exhibits);
}

/* `hardware` chooses between the exhibits with a hardware mechanism and the rare memory faults. */
static void explain_kind(struct reasons *reasons, const struct assessment *assessment, bool hardware)
{
    GUARD(vector_release) exhibit_list exhibits = {0};
    double log_chances = 0;
    FOR_EACH (exhibit, &assessment->exhibits) {
        if (hardware ? kind_is_hardware(exhibit->kind) : exhibit->kind == KIND_RARE_MEMORY) {
            *vector_add(&exhibits) = *exhibit;
            log_chances += log(exhibit->kind_chance);
        }
    }
    if (!exhibits.count || (!hardware && assessment->core.life))
        return;
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    tell_count(&text, exhibits.count, assessment->episodes, "its", assessment->exhibits.items->episode->time);
    if (exhibits.count == 1)
        buffer_append_text(&text, hardware
                                      ? " was its first at a site with a mechanism that points to hardware "
                                      : " was a memory fault at a site that the fleet hardly sees ");
    else
        buffer_append_text(&text, hardware
                                      ? " had a mechanism that points to hardware, each at another site "
                                      : " were memory faults, each at a site that the fleet hardly sees ");
    describe_exhibits(&text, &exhibits);
    double share = exp(log_chances / (double)exhibits.count);
    add_reason(reasons, "%s. On a healthy host with its software, the chance is %s for each crash.",
               buffer_text(&text), chance_of(share).text);
    cite(reasons, &exhibits);
}

static void explain_reports(struct reasons *reasons, const struct assessment *assessment)
{
    static const char *const NOUNS[REPORT_KINDS] = {"corrected error", "uncorrected error", "machine check"};
    if (assessment->machine_checks.count) {
        add_reason(reasons, "%s ended in a machine check, which is the hardware's own report of an error.",
                   counted(assessment->machine_checks.count, "separate crash").text);
        cite(reasons, &assessment->machine_checks);
    }
    const struct hardware_reports *reports = assessment->machine->reports;
    if (!reports)
        return;
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    size_t kinds = 0, told = 0;
    for (size_t kind = 0; kind < REPORT_KINDS; kind++)
        kinds += reports->counts[kind] > 0;
    for (size_t kind = 0; kind < REPORT_KINDS; kind++)
        if (reports->counts[kind] > 0)
            buffer_printf(&text, "%s%s", list_joint(told++, kinds),
                          counted((uint64_t)fmin(reports->counts[kind], 1e18), NOUNS[kind]).text);
    add_reason(reasons, "Its hardware has reported %s since %s%s.", buffer_text(&text),
               date_of(reports->since).text, assessment->has_reported ? "" : ": too few in a day to count");
}

static void explain_strength(struct reasons *reasons, const struct assessment *assessment)
{
    bool suspect = assessment->verdict == VERDICT_SUSPECT;
    if (assessment->grounds == GROUNDS_CRASHES && suspect)
        add_reason(reasons,
                   "Allowing for pinned and poisoned software, the chance that any healthy host in the fleet "
                   "would look as bad is %s.",
                   chance_of(assessment->p).text);
    else if (assessment->grounds == GROUNDS_BOTH)
        add_reason(reasons,
                   "Neither its crashes nor its reported errors would accuse it alone, but they agree.");
    else if (suspect)
        add_reason(reasons,
                   "It failed to correct errors on separate days. That is the hardware's own word, so "
                   "it needs no other evidence.");
    else if (assessment->grounds == GROUNDS_REPORTS)
        add_reason(reasons,
                   "That is not enough to accuse it, and its other crashes do not point to hardware.");
    else if (assessment->grounds == GROUNDS_UNCOMPARED)
        add_reason(reasons, "But few other hosts are known to run those builds, which may be at fault.");
    else
        add_reason(
            reasons,
            "That is not enough to accuse it: chance, or its software or environment, could do as much.");
}

void explain_suspicion(struct reasons *reasons, const struct assessment *assessment)
{
    explain_core(reasons, assessment);
    explain_kind(reasons, assessment, true);
    explain_kind(reasons, assessment, false);
    explain_reports(reasons, assessment);
    if (assessment->machine->physical)
        add_reason(reasons, "The evidence is pooled over the %s on physical host %s.",
                   counted(assessment->machine->lives.count, "host").text, assessment->machine->name);
    const struct succession *succession = assessment->succession;
    if (succession)
        add_reason(reasons,
                   "It is one of %zu short-lived hosts%s%s that followed each other without overlapping, and "
                   "all have such crashes: probably virtual machines on one physical host.",
                   succession->members.count, *succession->place ? " in " : "", succession->place);
    explain_strength(reasons, assessment);
}

/* Why many crashes on a host are not held against it. */
static void explain_crashes(struct reasons *reasons, const struct life *life)
{
    uint64_t looped = 0, from_outside = 0, before_repair = 0;
    FOR_EACH (episode, &life->episodes) {
        if (episode->before_repair)
            before_repair += episode->crashes;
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
    if (before_repair)
        add_reason(reasons, "%s came before the repair.", counted(before_repair, "crash").text);
}

static void explain_health(struct reasons *reasons, const struct assessment *assessment,
                           const struct life *life)
{
    size_t earlier = reasons->count;
    explain_crashes(reasons, life);
    if (!life->crashes)
        add_reason(reasons, "No crashes.");
    else if (assessment->verdict != VERDICT_OK)
        add_reason(reasons, "It has no part in the evidence against physical host %s.",
                   assessment->machine->name);
    else if (assessment->rare_sites)
        add_reason(reasons,
                   "%s that the fleet hardly sees; a healthy host with as many crashes would have %s.",
                   counted(assessment->rare_sites, "crash site").text,
                   rounded(assessment->expected_rare_sites).text);
    else if (reasons->count == earlier)
        add_reason(reasons, "It crashes only where other hosts do.");
    if (assessment->verdict == VERDICT_OK)
        explain_reports(reasons, assessment);
}

static void explain_mark(struct reasons *reasons, const struct life *life, enum verdict verdict)
{
    const struct mark *mark = mark_of(life);
    if (!mark)
        return;
    const char *sequel = mark->repaired ? ", and started afresh" : "";
    if (!mark->repaired && verdict == VERDICT_SUSPECT)
        sequel = ", but has gone on crashing";
    add_reason(reasons, "%s was marked %s on %s%s.", text_equal(mark->name, life->name) ? "It" : mark->name,
               mark_word(mark), date_of(mark->time).text, sequel);
}

void tell_repair(struct buffer *text, const struct assessment *assessment, bool in_service)
{
    const char *name = assessment->machine->name;
    if (assessment->succession) {
        add_sentence(text,
                     "%s the provider their names and times, and ask it to take their physical host out of "
                     "service: a new virtual machine may land on it again.",
                     in_service ? "Drain those that still run, send" : "Send");
        return;
    }
    if (in_service)
        add_sentence(text, "Drain %s and have", name);
    else
        add_sentence(text, "Have");
    if (assessment->core.life)
        add_sentence(text, "the processor with logical CPU %d tested%s.", assessment->core.cpus[0],
                     in_service ? "; until then, take that CPU and its sibling thread offline" : "");
    else
        add_sentence(text, "its memory and processors tested.");
    add_sentence(text, "Afterwards, record that with 'epicore mark %s repaired'.", name);
}

static const char *next_step_for(const struct verdicts *verdicts, const struct life *life,
                                 enum verdict verdict, struct arena *arena)
{
    const struct assessment *assessment = assessment_of(verdicts, life);
    bool runs = still_runs(verdicts, life);
    if (verdict == VERDICT_OK || (verdict == VERDICT_WATCH && !runs))
        return NULL;
    if (verdict == VERDICT_WATCH)
        return "Leave it in service. Read its kernel log for machine checks, a full disk or a lack of "
               "memory, "
               "and look again after more crashes.";
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    if (!runs)
        add_sentence(&text, "It ended on %s, and a later host of that name is another machine.",
                     date_of(life->alive.until).text);
    if (runs || assessment->succession || assessment->machine->physical)
        tell_repair(&text, assessment, runs && verdict == VERDICT_SUSPECT);
    else
        add_sentence(&text, ENDED_ADVICE);
    return arena_copy(arena, buffer_text(&text));
}

static struct name_list peers_of(const struct assessment *assessment, const struct life *life,
                                 struct arena *arena)
{
    if (assessment->verdict == VERDICT_OK)
        return (struct name_list){0};
    struct name_list peers = {arena_allocate(arena, MOST_PEERS, sizeof(char *))};
    if (assessment->succession)
        FOR_EACH (member, &assessment->succession->members)
            if (*member != assessment && peers.count < MOST_PEERS)
                peers.items[peers.count++] = (*member)->machine->name;
    FOR_EACH (other, &assessment->machine->lives)
        if (*other != life && peers.count < MOST_PEERS)
            peers.items[peers.count++] = (*other)->name;
    return peers;
}

static struct reasons reasons_for(const struct verdicts *verdicts, const struct life *life,
                                  enum verdict verdict, struct arena *arena)
{
    const struct assessment *assessment = assessment_of(verdicts, life);
    struct reasons reasons = reasons_new(arena);
    if (assessment->too_little_data)
        add_reason(&reasons, "too little data: %s.",
                   verdicts->too_little_data
                       ? "it takes 3 hosts and 20 separate crashes to say that one is healthy"
                       : "too few other hosts are known to run its builds");
    if (verdict == VERDICT_OK)
        explain_health(&reasons, assessment, life);
    else
        explain_suspicion(&reasons, assessment);
    explain_mark(&reasons, life, verdict);
    return reasons;
}

struct host_summary summarize_host(const struct verdicts *verdicts, const struct life *life,
                                   struct arena *arena)
{
    const struct assessment *assessment = assessment_of(verdicts, life);
    const struct hardware_reports *reports = assessment->machine->reports;
    enum verdict verdict = verdict_of(verdicts, life);
    bool flagged = verdict != VERDICT_OK;
    struct reasons reasons = reasons_for(verdicts, life, verdict, arena);
    struct host_summary host = {
        .name = life->name,
        .physical_host = life->physical_host,
        .verdict = verdict,
        .too_little_data = assessment->too_little_data,
        .cpu = flagged && assessment->core.life == life ? assessment->core.cpus[0] : -1,
        .since = flagged ? assessment->since : NO_TIME,
        .p = flagged && assessment->grounds == GROUNDS_CRASHES ? assessment->p : NAN,
        .reasons = {reasons.items, reasons.count},
        .next_step = next_step_for(verdicts, life, verdict, arena),
        .crashes = life->crashes,
        .rare_sites = assessment->rare_sites,
        .expected_rare_sites = assessment->machine->episodes.count ? assessment->expected_rare_sites : NAN,
        .has_hardware_errors = reports != NULL,
        .peers = peers_of(assessment, life, arena),
        .listed = life->listed,
        .alive = still_runs(verdicts, life),
        .from = life->listed ? life->alive.since : NO_TIME,
        .until = life->listed ? life->alive.until : NO_TIME,
        .cpu_model = life->cpu_model,
        .cpus = life->cpus,
        .weight = life->listed ? life->weight : NAN,
        .labels = life->labels,
        .mark = mark_of(life) ? mark_word(mark_of(life)) : NULL,
    };
    for (size_t kind = 0; reports && kind < REPORT_KINDS; kind++)
        host.hardware_errors[kind] = (int64_t)fmin(reports->counts[kind], 1e18);
    return host;
}
