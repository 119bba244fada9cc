#include "ci/binaries.h"

#include "analyzer/analyzer.h"
#include "analyzer/process/process.h"
#include "base/text.h"

#include <zstd.h>

enum { MOST_IDS_A_QUESTION = 5000 };

void binaries_release(struct binaries *binaries)
{
    catalog_release(&binaries->finder.catalog);
    map_release(&binaries->sought);
    vector_release(&binaries->offered);
    arena_release(&binaries->arena);
}

void binaries_offer(struct binaries *binaries, const struct elf_file *file, const char *source)
{
    *vector_add(&binaries->offered) = (struct ci_binary){arena_copy(&binaries->arena, file->path),
                                                         arena_copy(&binaries->arena, file->build_id),
                                                         arena_copy(&binaries->arena, source),
                                                         file->size,
                                                         file->has_code,
                                                         file->has_dwarf,
                                                         file->has_symtab,
                                                         file->is_dwp};
}

void binaries_offer_dwp(struct binaries *binaries, struct elf_file *dwp, const char *source,
                        const char *build_id)
{
    snprintf(dwp->build_id, sizeof dwp->build_id, "%s", build_id);
    binaries_offer(binaries, dwp, source);
}

static void seek(struct binaries *binaries, const char *build_id, const struct process *process)
{
    struct map_entry *sought = map_add(&binaries->sought, build_id, strlen(build_id));
    const char *path = NULL;
    if (sought->value)
        return;
    FOR_EACH (module, &process->modules)
        if (text_equal(module->build_id, build_id))
            path = module->path;
    struct found_files files = finder_by_build_id(&binaries->finder, build_id, path);
    finder_add_shared(&binaries->finder, &files);
    sought->value = files.binary ? binaries : NULL;
    const struct elf_file *const found[] = {files.binary, files.debug, files.shared};
    for (size_t i = 0; i < COUNT_OF(found); i++)
        if (found[i])
            binaries_offer(binaries, found[i], found[i]->path);
    GUARD(free) char *beside = files.binary ? must_format("%s.dwp", files.binary->path) : NULL;
    GUARD(elf_file_close) struct elf_file *dwp = beside ? elf_file_open(beside) : NULL;
    if (dwp && dwp->is_dwp)
        binaries_offer_dwp(binaries, dwp, beside, build_id);
    files_close(&files);
}

/* The record names the modules, and only the specimen says where they were. */
void binaries_offer_for(struct binaries *binaries, const struct finding *finding)
{
    struct block packed = finding->specimen;
    uint64_t size = packed.size ? ZSTD_getFrameContentSize(packed.bytes, packed.size) : 0;
    size = size <= SPECIMEN_MOST_BYTES ? size : 0;
    GUARD(free) void *specimen = must_allocate(size + 1, 1);
    GUARD(image_free) struct image *image = image_from_memory(specimen, size);
    GUARD(process_release) struct process process = {0};
    if (size && ZSTD_decompress(specimen, size, packed.bytes, packed.size) == size &&
        process_open(&process, image, NULL) == OUTCOME_DONE)
        process_list_modules(&process);
    FOR_EACH (module, &finding->record->modules)
        if (module->build_id && (module->symbols || text_equal(module->build_id, finding->record->build_id)))
            seek(binaries, module->build_id, &process);
}

/* The files of a build come together, the fullest first, so that a stripped copy need not be sent as well. */
static int by_build_then_worth(const void *left, const void *right)
{
    const struct ci_binary *a = left, *b = right;
    return strcmp(a->build_id, b->build_id)
               ?: COMPARE(b->has_code + b->has_dwarf, a->has_code + a->has_dwarf)
               ?: COMPARE(b->has_symtab, a->has_symtab) ?: strcmp(a->path, b->path);
}

static json_t *ask_about(const struct ci_binary *first, size_t count, struct client *client,
                         struct error *error)
{
    json_t *ids = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(ids, json_string(first[i].build_id));
    GUARD(json_decref) json_t *question = json_pack("{so}", "build_ids", ids);
    GUARD(json_decref)
    json_t *answer = client_call(
        client, &(struct client_request){.path = "/api/v1/symbols/find", .json = question}, error);
    json_t *builds = json_object_get(answer, "builds");
    if (answer && json_array_size(builds) != count)
        return error_set(error, "%s: the answer lists no builds; is this an epicore server?",
                         client_url(client)),
               NULL;
    return json_incref(builds);
}

/* What the service has of one build. */
struct holding {
    const char *build_id;
    bool code, dwarf, dwp;
};

static bool send_if_lacking(struct binaries *binaries, const struct ci_binary *binary,
                            struct holding *holding, struct client *client, struct error *error)
{
    bool names_only = !binary->has_code && !binary->has_dwarf && binary->has_symtab;
    bool lacking =
        (binary->has_code && !holding->code) || ((binary->has_dwarf || names_only) && !holding->dwarf);
    if (binary->is_dwp)
        lacking = !holding->dwp;
    GUARD(free) char *owned = must_format("/api/v1/symbols/%s", binary->build_id);
    struct client_request request = {"PUT", binary->is_dwp ? owned : "/api/v1/symbols", .file = binary->path};
    GUARD(json_decref) json_t *answer = lacking ? client_call(client, &request, error) : NULL;
    bool refused = lacking && !answer;
    if (refused && client_fault(client) != FAULT_OTHER)
        return false;
    holding->code |= answer && binary->has_code;
    holding->dwarf |= answer && binary->has_dwarf;
    holding->dwp |= answer && binary->is_dwp;
    if (binaries->settled)
        binaries->settled(binaries->context, binary, answer, refused ? error->message : NULL);
    return true;
}

bool binaries_send(struct binaries *binaries, struct client *client, struct error *error)
{
    GUARD(json_decref) json_t *builds = NULL;
    struct holding holding = {0};
    size_t count = binaries->offered.count;
    vector_sort(&binaries->offered, by_build_then_worth);
    binaries->offered.count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct ci_binary *binary = &binaries->offered.items[i];
        if (i % MOST_IDS_A_QUESTION == 0) {
            json_decref(builds);
            if (!(builds = ask_about(binary, MIN(count - i, MOST_IDS_A_QUESTION), client, error)))
                return false;
        }
        const json_t *build = json_array_get(builds, i % MOST_IDS_A_QUESTION);
        if (!text_equal(holding.build_id, binary->build_id))
            holding = (struct holding){binary->build_id, json_is_true(json_object_get(build, "executable")),
                                       json_is_true(json_object_get(build, "debuginfo")),
                                       json_is_true(json_object_get(build, "dwp"))};
        if (!send_if_lacking(binaries, binary, &holding, client, error))
            return false;
    }
    return true;
}
