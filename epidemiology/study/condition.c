/* SQLite does all the parsing. A piece of the condition is a term if it compiles, and the columns that it
 * reads tell what it is about. */
#include "epidemiology/study/condition.h"

#include "base/text.h"
#include "epidemiology/study/by_value.h"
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

/* The next place where it is a whole word, or else the end. */
static const char *next_word(const char *text, const char *from, const char *word)
{
    for (const char *at = from; (at = strcasestr(at, word)); at++)
        if (at > text && !is_in_word(at[-1]) && !is_in_word(at[strlen(word)]))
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

struct term {
    char *text;
    unsigned about;
};
typedef VECTOR(struct term) term_list;

static void terms_release_guard(term_list *terms)
{
    FOR_EACH (term, terms)
        free(term->text);
    vector_release(terms);
}

/* Appends the pieces between the ANDs, and returns whether they are the whole text. The AND of a BETWEEN, or
 * one inside quotes or parentheses, ends no piece that compiles. One in a comment is known by the piece
 * compiling with it too. */
static bool cut_at_ands(struct condition_terms *terms, const char *text, term_list *pieces)
{
    for (const char *start = text, *end = next_word(text, text, "and"); terms->tries++ < MOST_TRIES;
         end = next_word(text, end + 1, "and")) {
        GUARD(free) char *piece = must_format("%.*s", (int)(end - start), start);
        unsigned about = 0;
        GUARD(free) char *dangling = must_format("%s AND", piece);
        bool compiles = user_condition_inspect(terms->store, piece, note_subject, &about, NULL);
        if (compiles && *end)
            compiles = !user_condition_inspect(terms->store, dangling, NULL, NULL, NULL);
        if (compiles)
            *vector_add(pieces) = (struct term){TAKE(piece), about};
        if (!*end)
            return compiles;
        if (compiles)
            start = end + strlen("and");
    }
    return false;
}

static void take_terms(struct condition_terms *terms, const char *text)
{
    GUARD(terms_release) term_list pieces = {0};
    if (!cut_at_ands(terms, text, &pieces))
        terms->is_mixed = true;
    FOR_EACH (piece, &pieces)
        take_term(terms, text_trim(piece->text), piece->about);
}

/* A condition's buffer moves as it grows. */
static struct condition *condition_of(struct buffer *out)
{
    return (struct condition *)out->data;
}

/* Gives a column's standings, which are `first` if they are new; or NULL if there is no room. */
static uint8_t *standings_of(struct buffer *out, enum crash_column column, size_t size,
                             enum study_standing first)
{
    if (!condition_of(out)->columns[column].size) {
        uint8_t *added = buffer_extend(out, size);
        if (!added)
            return NULL;
        memset(added, (int)first, size);
        struct condition *condition = condition_of(out);
        condition->columns[column] =
            (struct column_standings){(uint32_t)(added - condition->standings), (uint32_t)size};
    }
    return condition_of(out)->standings + condition_of(out)->columns[column].start;
}

static bool lower_by_value(struct store *store, const char *term, struct buffer *out)
{
    struct value_answer answer = {0};
    bool answered = answer_by_value(store, term, &answer);
    uint8_t *standings =
        answered ? standings_of(out, answer.column, answer.meets.count, STANDING_SELECTED) : NULL;
    bool is_setting = standings && subject_of("crashes", answer.name) & ABOUT_SETTING;
    for (size_t value = 0; standings && value < answer.meets.count; value++)
        if (!answer.meets.items[value])
            standings[value] = is_setting ? STANDING_OUTSIDE : MIN(standings[value], STANDING_IN_SETTING);
    vector_release(&answer.meets);
    return standings != NULL;
}

static void forget_standings(struct buffer *out)
{
    buffer_truncate(out, offsetof(struct condition, standings));
    memset(condition_of(out)->columns, 0, sizeof condition_of(out)->columns);
}

/* False unless the condition is one term of by_value.h, or several joined by AND. An OR would bind less
 * tightly. */
static bool evaluate_by_value(struct store *store, const char *where, struct buffer *out)
{
    if (lower_by_value(store, where, out))
        return true;
    GUARD(terms_release) term_list pieces = {0};
    if (*next_word(where, where, "or") || !cut_at_ands(&(struct condition_terms){store}, where, &pieces))
        return false;
    FOR_EACH (piece, &pieces)
        if (!lower_by_value(store, piece->text, out))
            return false;
    return true;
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
        if (number >= condition->columns[CRASH_NUMBER].size)
            continue;
        condition->is_mixed |= condition->standings[number] + 1U < standing;
        condition->standings[number] = (uint8_t)standing;
    }
    return user_query_finish(&query, error);
}

/* `setting` may be NULL. */
static bool evaluate_each_crash(struct store *store, const char *where, const char *setting, int64_t last,
                                struct buffer *out, struct error *error)
{
    forget_standings(out);
    if (!standings_of(out, CRASH_NUMBER, (size_t)last + 1, setting ? STANDING_OUTSIDE : STANDING_IN_SETTING))
        return failure(error, "there are too many crashes for a study");
    if (setting && !raise_standings(store, setting, STANDING_IN_SETTING, condition_of(out), error))
        return false;
    return raise_standings(store, where, STANDING_SELECTED, condition_of(out), error);
}

bool condition_evaluate(struct store *store, const char *where, struct buffer *out, struct error *error)
{
    struct table_version version;
    unsigned about = 0;
    if (!user_condition_inspect(store, where, note_subject, &about, error) ||
        !table_version_read(store, &version, error))
        return false;

    GUARD(free) char *whole = must_copy(where);
    struct condition_terms terms = {store, {.limit = 2 * strlen(where) + MIB}};
    if (about & ABOUT_FAULT && about & ABOUT_SETTING)
        take_terms(&terms, where);
    else
        take_term(&terms, whole, about);
    GUARD(buffer_release) struct buffer setting = terms.setting;
    struct condition head = {terms.about & ABOUT_PLACE, about & ABOUT_PROGRAM, about & ABOUT_COUNTERS,
                             terms.is_mixed, setting.size > 0};
    buffer_append(out, &head, offsetof(struct condition, standings));
    return evaluate_by_value(store, where, out) ||
           evaluate_each_crash(store, where, setting.data, version.last, out, error);
}

const struct condition *condition_in(const struct buffer *buffer)
{
    const struct condition *condition = (const void *)buffer->data;
    if (buffer->size < sizeof *condition)
        return NULL;
    for (size_t column = 0; column < CRASH_COLUMNS; column++) {
        struct column_standings own = condition->columns[column];
        if (offsetof(struct condition, standings) + own.start + own.size > buffer->size)
            return NULL;
    }
    return condition;
}

/* A value that was stored since is outside. */
void condition_keep(const struct condition *condition, enum study_standing least, member_list *members)
{
    if (!condition || (least == STANDING_IN_SETTING && !condition->has_setting))
        return;
    for (enum crash_column column = 0; column < CRASH_COLUMNS; column++) {
        struct column_standings own = condition->columns[column];
        if (!own.size)
            continue;
        const uint8_t *standings = condition->standings + own.start;
        member_list kept = {members->items, 0, members->capacity};
        FOR_EACH_MEMBER (member, members) {
            uint32_t value = crash_value(member, column);
            members_offer(&kept, member, value < own.size && standings[value] >= least);
        }
        *members = kept;
    }
}

bool condition_has_gaps(const struct condition *condition, const struct crash_table *table,
                        const member_list *setting)
{
    if (!condition->has_setting)
        return false;
    struct window span = EMPTY_WINDOW;
    FOR_EACH_MEMBER (member, setting)
        if (time_of(member) >= 0)
            span = (struct window){MIN(span.since, time_of(member)), MAX(span.until, time_of(member))};
    struct column_standings numbers = condition->columns[CRASH_NUMBER];
    FOR_EACH_ROW (row, table) {
        uint32_t number = crash_value(row, CRASH_NUMBER);
        if (number < numbers.size && condition->standings[numbers.start + number] == STANDING_OUTSIDE &&
            time_of(row) > span.since && time_of(row) < span.until)
            return true;
    }
    return false;
}
