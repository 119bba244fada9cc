/* SQLite does all the parsing. A piece of the condition is a term if it compiles, and the columns that it
 * reads tell what it is about. */
#include "epidemiology/study/condition.h"

#include "base/text.h"
#include "epidemiology/table/table.h"
#include "schema/user_sql.h"
#include "schema/user_sql_cell.h"

#include <ctype.h>

/* A condition that takes more tries than this to take apart counts as mixed. */
enum { MOST_TRIES = 200 };

enum { ABOUT_TIME = 1, ABOUT_PLACE = 2, ABOUT_FAULT = 4, ABOUT_PROGRAM = 8, ABOUT_COUNTERS = 16 };
enum { ABOUT_SETTING = ABOUT_TIME | ABOUT_PLACE };

static unsigned subject_of(const char *view, const char *column)
{
    static const char *const KEYS[] = {"", "id", "crash_id", NULL};
    static const char *const TIMES[] = {"time", "number", "day", "first_seen", "last_seen", NULL};
    static const char *const PLACES[] = {"host",   "cpu",      "cpu_model", "arch",
                                         "source", "build_id", "release",   NULL};
    static const char *const PLACE_VIEWS[] = {"labels",        "modules",  "hosts",
                                              "inventory",     "marks",    "hardware_errors",
                                              "sampled_hosts", "releases", NULL};
    if (text_among(column, KEYS))
        return 0;
    if (text_equal(view, "crash_rates") || text_equal(view, "samples"))
        return ABOUT_FAULT | ABOUT_COUNTERS;
    if (text_among(view, PLACE_VIEWS) || text_among(column, PLACES))
        return ABOUT_PLACE;
    if (text_among(column, TIMES))
        return ABOUT_TIME;
    return text_equal(column, "program") ? ABOUT_FAULT | ABOUT_PROGRAM : ABOUT_FAULT;
}

static void note_subject(void *about, const char *view, const char *column)
{
    *(unsigned *)about |= subject_of(view, column);
}

struct condition_terms {
    struct store *store;
    struct buffer setting; /* the terms that give it, joined by AND */
    unsigned about;        /* of those */
    bool is_mixed;
    int tries;
};

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

/* The next word AND, or else the end. */
static const char *next_and(const char *text, const char *from)
{
    for (const char *at = from; (at = strcasestr(at, "and")); at++)
        if (at > text && !is_in_word(at[-1]) && !is_in_word(at[3]))
            return at;
    return from + strlen(from);
}

static bool is_blank(const char *sql)
{
    return !*sql || text_starts_with(sql, "--") || text_starts_with(sql, "/*");
}

static void take_terms(struct condition_terms *terms, const char *text);

static void take_term(struct condition_terms *terms, char *term, unsigned about)
{
    char *closing = strrchr(term, ')');
    if (!(about & ABOUT_SETTING))
        return;
    if (!(about & ABOUT_FAULT)) {
        buffer_add_item(&terms->setting, " AND ", "(%s\n)", term);
        terms->about |= about;
    } else if (*term == '(' && closing && is_blank(text_trim(closing + 1))) {
        *closing = '\0';
        take_terms(terms, term + 1);
    } else {
        terms->is_mixed = true;
    }
}

/* The AND of a BETWEEN, or one inside quotes or parentheses, ends no piece that compiles. One in a
 * comment is known by the piece compiling with it too. */
static void take_terms(struct condition_terms *terms, const char *text)
{
    for (const char *start = text, *end = next_and(text, text); terms->tries++ < MOST_TRIES;
         end = next_and(text, end + 1)) {
        GUARD(free) char *piece = must_format("%.*s", (int)(end - start), start);
        unsigned about = 0;
        GUARD(free) char *dangling = must_format("%s AND", piece);
        bool compiles = user_condition_inspect(terms->store, piece, note_subject, &about, NULL);
        if (compiles && *end)
            compiles = !user_condition_inspect(terms->store, dangling, NULL, NULL, NULL);
        if (compiles)
            take_term(terms, text_trim(piece), about);
        if (!*end) {
            terms->is_mixed |= !compiles;
            return;
        }
        if (compiles)
            start = end + strlen("and");
    }
    terms->is_mixed = true;
}

/* Gives a standing to the crashes that meet some SQL. One that skips a standing makes the condition mixed:
 * an OR has let it past a term that was taken for the setting. */
static bool raise_standings(struct store *store, const char *sql, enum study_standing standing,
                            struct condition *condition, struct error *error)
{
    GUARD(query_end) struct query query = {0};
    if (!user_cohort_start(store, sql, &query, NULL, error))
        return false;
    while (query_next(&query)) {
        uint64_t number = (uint64_t)column_integer(&query, 0);
        if (number >= condition->size)
            continue;
        condition->is_mixed |= condition->standings[number] + 1U < standing;
        condition->standings[number] = (uint8_t)standing;
    }
    return user_query_finish(&query, error);
}

bool condition_evaluate(struct store *store, const char *where, struct buffer *out, struct error *error)
{
    struct table_version version;
    unsigned about = 0;
    if (!user_condition_inspect(store, where, note_subject, &about, error) ||
        !table_version_read(store, &version, error))
        return false;
    struct condition *condition = buffer_extend(out, sizeof *condition + (size_t)version.last + 1);
    if (!condition)
        return failure(error, "there are too many crashes for a study");

    GUARD(free) char *whole = must_copy(where);
    struct condition_terms terms = {store, {.limit = 2 * strlen(where) + MIB}};
    if (about & ABOUT_FAULT && about & ABOUT_SETTING)
        take_terms(&terms, where);
    else
        take_term(&terms, whole, about);
    GUARD(buffer_release) struct buffer setting = terms.setting;
    *condition = (struct condition){terms.about & ABOUT_PLACE, about & ABOUT_PROGRAM, about & ABOUT_COUNTERS,
                                    terms.is_mixed, (uint64_t)version.last + 1};
    memset(condition->standings, setting.size ? STANDING_OUTSIDE : STANDING_IN_SETTING, condition->size);
    if (setting.size && !raise_standings(store, setting.data, STANDING_IN_SETTING, condition, error))
        return false;
    return raise_standings(store, where, STANDING_SELECTED, condition, error);
}

const struct condition *condition_in(const struct buffer *buffer)
{
    const struct condition *condition = (const void *)buffer->data;
    bool whole = buffer->size >= sizeof *condition && buffer->size - sizeof *condition == condition->size;
    return whole ? condition : NULL;
}
