/* Which machines are faulty. Bad hardware breaks unrelated code in one place, and a bug breaks the same code
 * in many, so the evidence is crash sites that the rest of the fleet hardly sees. docs/epidemiology.md
 * explains the method. */
#pragma once

#include "base/buffer.h"
#include "epidemiology/population/population.h"
#include "record/json.h"

enum verdict { VERDICT_OK, VERDICT_WATCH, VERDICT_SUSPECT };

enum test {
    TEST_HARDWARE,   /* rare sites with a mechanism that points to hardware */
    TEST_CORRUPTION, /* rare sites with any memory fault, each on a separate occasion and not recurring */
    TEST_ANY,        /* all rare sites; alone it proves nothing */
    TEST_CPU,        /* rare sites on one logical CPU */
    TEST_SUCCESSION, /* TEST_HARDWARE, pooled over virtual machines that followed each other */
    TEST_REPORTED,   /* any memory fault, among only the machines whose hardware has reported errors */
    TESTS,
};
/* The tests before this one count a kind of site on the whole machine. */
enum { SITE_KINDS = TEST_CPU };

struct test_result {
    uint32_t sites;
    double expected;
    double p; /* that any healthy machine of the fleet would do as badly */
    int64_t since;
};

/* A machine's first episode at a rare site. */
struct rare_site {
    const struct episode *episode;
    uint32_t episodes;
    bool counts[SITE_KINDS];
    bool apart; /* it is not part of a crash loop that began at another site */
};

struct succession {
    VECTOR(struct assessment *) members; /* in time order */
    char *place;                         /* "" if the inventory names none */
    uint32_t sites;
};

struct assessment {
    const struct machine *machine;
    enum verdict verdict;
    bool too_little_data;
    int32_t cpu; /* the suspect one, or -1 */
    int64_t since;
    double p; /* the least of the tests', each scaled to the whole chance of a false accusal */
    struct test_result tests[TESTS];
    struct succession *succession; /* that it is in, or NULL */

    struct {
        struct rare_site *items;
        size_t count;
    } sites;                /* in time order */
    uint32_t common;        /* episodes at sites that the fleet has too */
    uint32_t common_capped; /* the same, with its commonest site cut down to the rest */
    double load,
        least_load;      /* its exposure since any mark, at the highest and the likely load that those show */
    double shape;        /* how well `load` is known: see beta_binomial_tail */
    int32_t busiest_cpu; /* of TEST_CPU */
    bool gathers;        /* the sites favour that CPU, whatever their number */
    bool peerless;       /* it outweighs all the other machines that are known to run its builds */
    bool own_build;      /* its hardware sites could be those of a build that the fleet does not run */
};

struct verdicts {
    const struct population *population;
    struct assessment *items; /* by each machine's index */
    size_t count;
    bool too_little_data; /* in the fleet as a whole */
    size_t reporting;     /* machines whose hardware has reported enough to be watched */
    VECTOR(struct rare_site) sites;
    VECTOR(struct succession *) successions;
};

struct verdicts *verdicts_new(const struct population *population);
void verdicts_free(struct verdicts *verdicts);
DEFINE_GUARD(struct verdicts *, verdicts_free)

/* That of the machine on which the life last ran. */
static inline const struct assessment *assessment_of(const struct verdicts *verdicts, const struct life *life)
{
    return &verdicts->items[life->machine->index];
}

/* Whether an episode fell on a suspect machine. */
bool on_suspect(const struct verdicts *verdicts, const struct episode *episode);

/* The verdict of a life: its machine's, unless it had ended before the trouble began or was drained since. */
enum verdict verdict_of(const struct verdicts *verdicts, const struct life *life);
/* A host, as snapshot.h has it, but for `alive`. */
json_t *host_to_json(const struct verdicts *verdicts, const struct life *life);
const char *verdict_name(enum verdict verdict);
/* Each adds sentences to a paragraph: the reasons and the next step, or the step alone. */
void tell_suspicion(struct buffer *text, const struct assessment *assessment);
void tell_next_step(struct buffer *text, const struct assessment *assessment, enum verdict verdict);
