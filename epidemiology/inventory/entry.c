#include "epidemiology/inventory/entry.h"

#include "base/text.h"
#include "base/time.h"
#include "epidemiology/population/population.h"
#include "record/json.h"

#include <math.h>

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
static const double MOST_NUMBER = 1e12;

/* In a table of hosts, and nowhere else, a bare name is a host's. */
static const char *const NAME_SPELLINGS[] = {"name", "metadata.name", NULL};

enum inventory_column { HOST, START, FINISH, CPU_MODEL, CPUS, WEIGHT, PRICE, COLUMNS };

static const char *const *const HEADINGS[COLUMNS] = {
    [HOST] = HOST_SPELLINGS,           [START] = FROM_SPELLINGS, [FINISH] = UNTIL_SPELLINGS,
    [CPU_MODEL] = CPU_MODEL_SPELLINGS, [CPUS] = CPUS_SPELLINGS,  [WEIGHT] = WEIGHT_SPELLINGS,
    [PRICE] = PRICE_SPELLINGS,
};

text_list entry_headings(void)
{
    text_list headings = {0};
    for (const char *const *name = HOST_SPELLINGS; *name; name++)
        *vector_add(&headings) = *name;
    for (size_t i = 0; i < COUNT_OF(NAME_SPELLINGS); i++)
        *vector_add(&headings) = NAME_SPELLINGS[i];
    return headings;
}

/* Keys that mean the same to everyone, and the short label that each becomes. */
static const struct {
    const char *key, *label;
} WELL_KNOWN[] = {
    {"topology.kubernetes.io/region", "region"},
    {"topology.kubernetes.io/zone", "zone"},
    {"failure-domain.beta.kubernetes.io/region", "region"},
    {"failure-domain.beta.kubernetes.io/zone", "zone"},
    {"node.kubernetes.io/instance-type", "instance_type"},
    {"beta.kubernetes.io/instance-type", "instance_type"},
    {"kubernetes.io/hostname", NULL},
    {"spec.providerid", "instance_id"},
    {"status.nodeinfo.kernelversion", "kernel"},
    {"status.nodeinfo.osimage", "os_image"},
    {"status.nodeinfo.kubeletversion", "kubelet"},
    {"status.nodeinfo.containerruntimeversion", "container_runtime"},
    {"physical_host", "physical_host"},
};

/* The label that a cell is, or NULL. Of a Kubernetes node, only the labels and a few facts are. */
static const char *label_for(const char *key, bool kubernetes)
{
    const char *prefix = kubernetes ? "metadata.labels." : "labels.";
    bool nested = text_starts_with(key, prefix);
    key += nested ? strlen(prefix) : 0;
    for (size_t i = 0; i < COUNT_OF(WELL_KNOWN); i++)
        if (key_among(key, NAMES(WELL_KNOWN[i].key)))
            return WELL_KNOWN[i].label;
    return nested || !kubernetes ? key : NULL;
}

static const char *labels_of(const struct row *row, const struct row_cell *const *used, struct arena *arena,
                             json_t *label_keys)
{
    GUARD(json_decref) json_t *labels = json_object();
    bool kubernetes = text_equal(used[HOST]->key, "metadata.name");
    FOR_EACH (cell, &row->cells) {
        const char *label = label_for(cell->key, kubernetes);
        for (size_t column = 0; column < COLUMNS; column++)
            label = cell == used[column] ? NULL : label;
        if (!label)
            continue;
        json_object_set_new(labels, label, json_string(cell->text));
        if (!kubernetes)
            json_object_set_new(label_keys, label, json_true());
    }
    GUARD(free)
    char *text = json_object_size(labels) ? json_dumps(labels, JSON_COMPACT | JSON_SORT_KEYS) : NULL;
    return arena_copy(arena, text);
}

static bool read_time(const struct row_cell *cell, struct maybe *time, struct error *error)
{
    /* Databases write the far future for "still running". */
    if (!cell || text_starts_with(cell->text, "9999-12-31") || text_equal(cell->text, "infinity"))
        return true;
    time->known = time_parse(cell->text, &time->value, error);
    return time->known || failure_within(error, "%s", cell->key);
}

static bool read_number(const struct row_cell *cell, double *value, struct error *error)
{
    *value = NAN;
    if (cell && !cell_number(cell, value, error))
        return false;
    return !cell || (*value >= 0 && *value <= MOST_NUMBER) ||
           failure(error, "%s '%s' is not between 0 and %g", cell->key, cell->text, MOST_NUMBER);
}

static bool read_cpus(const struct row_cell *cell, struct maybe *cpus, struct error *error)
{
    double count;
    if (!read_number(cell, &count, error))
        return false;
    if (cell && (count != floor(count) || count < 1 || count > MOST_CPUS))
        return failure(error, "%s '%s' is not a whole number from 1 to %d", cell->key, cell->text, MOST_CPUS);
    *cpus = cell ? known((int64_t)count) : (struct maybe){0};
    return true;
}

bool entry_from_row(const struct row *row, struct arena *arena, struct inventory_entry *entry,
                    json_t *label_keys, struct error *error)
{
    const struct row_cell *cells[COLUMNS], *kind = row_find(row, NAMES("kind"));
    for (size_t column = 0; column < COLUMNS; column++)
        cells[column] = row_find(row, HEADINGS[column]);
    cells[HOST] = cells[HOST] ?: row_find(row, NAME_SPELLINGS);
    if (!cells[HOST])
        return failure(error, "the row names no host");
    bool kubernetes = text_equal(cells[HOST]->key, "metadata.name");
    if (kubernetes && kind && !text_equal(kind->text, "Node"))
        return failure(error, "a %s is no host; use 'kubectl get nodes -o json'", kind->text);

    *entry = (struct inventory_entry){arena_copy(arena, row->where), arena_copy(arena, cells[HOST]->text),
                                      cells[CPU_MODEL] ? arena_copy(arena, cells[CPU_MODEL]->text) : NULL,
                                      .labels = labels_of(row, cells, arena, label_keys)};
    if (!read_time(cells[START], &entry->start, error) || !read_time(cells[FINISH], &entry->finish, error) ||
        !read_cpus(cells[CPUS], &entry->cpus, error) || !read_number(cells[WEIGHT], &entry->weight, error) ||
        !read_number(cells[PRICE], &entry->price, error))
        return false;
    /* A scheduler fills nodes by their size. */
    if (kubernetes && entry->cpus.known)
        entry->weight = (double)entry->cpus.value;
    return !entry->start.known || !entry->finish.known || entry->start.value <= entry->finish.value ||
           failure(error, "%s ends before it begins", entry->host);
}
