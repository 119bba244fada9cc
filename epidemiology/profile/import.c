#include "epidemiology/profile/import.h"

#include "epidemiology/profile/samples.h"
#include "epidemiology/words.h"
#include "rules/classifier.h"
#include "schema/query.h"

#define START(name, ...) query_start(store, epidemiology_assets, "profile/profile.sql:" name, __VA_ARGS__)

enum { MOST_SYMBOLS = 2000000 };

struct profile_tally {
    struct profile_import *import;
    struct ruleset *rules;
    json_t *by_command; /* {command: {symbol: weight}}, where "" is for stacks without a symbol */
    json_t *programs;   /* {command: the executable in which its samples fell} */
    size_t symbols;
};

static json_t *member_object(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

static void add_weight(json_t *weights, const char *symbol, double weight)
{
    json_object_set_new(weights, symbol, json_real(member_number(weights, symbol) + weight));
}

static bool add_sample(const struct profile_sample *sample, void *context, struct error *error)
{
    struct profile_tally *tally = context;
    if (sample->program && !json_object_get(tally->programs, sample->command))
        json_object_set_new(tally->programs, sample->command, json_string(sample->program));
    if (sample->in_kernel || !sample->stack->frames.count || sample->weight <= 0)
        return true;
    if (!ruleset_classify(tally->rules, sample->stack, error))
        return false;
    json_t *weights = member_object(tally->by_command, sample->command);
    const char *symbol =
        sample->stack->symbol && !strstr(sample->stack->symbol, "+0x") ? sample->stack->symbol : "";
    if (!json_object_get(weights, symbol) && ++tally->symbols > MOST_SYMBOLS)
        return failure(error, "more than %d symbols", MOST_SYMBOLS);
    add_weight(weights, symbol, sample->weight);
    tally->import->samples++;
    return true;
}

/* perf names threads, and only their first 15 bytes, where a crash names its executable. */
static json_t *weights_by_program(const struct profile_tally *tally)
{
    json_t *by_program = json_object();
    FOR_EACH_KEY (command, weights, tally->by_command) {
        const char *program =
            tally->import->program ? tally->import->program : json_member_text(tally->programs, command);
        json_t *merged = member_object(by_program, program ? program : command);
        FOR_EACH_KEY (symbol, weight, weights)
            add_weight(merged, symbol, json_number_value(weight));
    }
    return by_program;
}

static bool put_program(struct store *store, const char *program, json_t *weights,
                        struct profile_import *import, struct error *error)
{
    const char *model = import->cpu_model ? import->cpu_model : "";
    bool done = query_run(START("clear", program, model), error);
    double total = 0;
    FOR_EACH_KEY (symbol, weight, weights)
        total += json_number_value(weight);
    FOR_EACH_KEY (symbol, weight, weights) {
        if (!done || !*symbol)
            continue;
        struct query query = START("put", program, model, symbol, json_number_value(weight) / total);
        done = query_finish(&query, error);
        import->symbols++;
    }
    import->programs++;
    return done;
}

static bool put_programs(struct store *store, const struct profile_tally *tally, struct error *error)
{
    GUARD(json_decref) json_t *by_program = weights_by_program(tally);
    FOR_EACH_KEY (program, weights, by_program)
        if (!put_program(store, program, weights, tally->import, error))
            return false;
    return tally->import->symbols || failure(error, "no sample is in a named function outside the kernel");
}

bool profile_import(struct store *store, const text_list *paths, struct profile_import *import,
                    struct error *error)
{
    GUARD(ruleset_free) struct ruleset *rules = ruleset_of_store(store, error);
    GUARD(json_decref) json_t *by_command = json_object();
    GUARD(json_decref) json_t *programs = json_object();
    struct profile_tally tally = {import, rules, by_command, programs};
    GUARD(json_decref) json_t *named = import->program ? json_string(import->program) : json_null();
    if (!named)
        return failure(error, "--program is not UTF-8 text");
    if (!rules)
        return false;
    FOR_EACH (path, paths)
        if (!read_samples(*path, add_sample, &tally, error))
            return false;
    bool done = store_begin(store, error) && put_programs(store, &tally, error) && store_commit(store, error);
    store_rollback(store);
    return done;
}
