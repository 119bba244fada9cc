#include "analyzer/variables/term.h"

#include "base/text.h"

#include <inttypes.h>

enum { LONGEST_EXPRESSION = 256, MOST_VISITS = 20000 };

static bool same_index(const struct term *a, const struct term *b)
{
    return text_equal(a->index.text, b->index.text) && a->index.identity == b->index.identity &&
           (a->index.text || a->index.identity);
}

struct term term_sum(struct term a, struct term b, uint64_t scale)
{
    if (b.style != TERM_NUMBER && (a.style != TERM_NUMBER || scale != 1))
        return term_unknown(0);
    struct term sum = b.style != TERM_NUMBER || (a.style == TERM_NUMBER && !a.offset) ? b : a;
    sum.offset = a.offset + b.offset * scale;
    sum.index = a.index.scale ? a.index : b.index;
    sum.index.scale = a.index.scale + b.index.scale * scale;
    if (a.index.scale && b.index.scale && !same_index(&a, &b))
        sum.index = term_unknown(0).index;
    return sum;
}

bool term_same_origin(const struct term *a, const struct term *b)
{
    return a->style == b->style && text_equal(a->text, b->text) && a->type.addr == b->type.addr;
}

/* A way into an object, as far as it has been followed. */
struct member_path {
    const char *text;
    const char *connector; /* goes before the next member's name */
    Dwarf_Die type;
    uint64_t offset; /* that is left */
    uint64_t scale;  /* of the index, until an array takes it */
    const char
        *library; /* the name of the library's class that the path has entered, whose members it hides */
    const char *member; /* the last one */
};

struct member_search {
    struct arena *arena;
    const char *index;
    unsigned size; /* of the wanted scalar; 0 to stop at a library's object */
    int visits;
};

static bool descend(struct member_search *search, struct member_path *path, int depth);

/* As the operand of a member's name or of an index. */
static const char *enclosed(struct arena *arena, const char *text)
{
    return *text == '*' ? arena_format(arena, "(%s)", text) : text;
}

/* What an expression points at, as an object of its own. */
static void dereference(struct arena *arena, struct member_path *path)
{
    if (text_equal(path->connector, "->"))
        path->text = arena_format(arena, "*%s", path->text);
    path->connector = ".";
}

/* Takes the element that holds the offset. An index that steps by another size is left for an inner array. */
static void take_element(struct member_search *search, struct member_path *path, uint64_t size, bool is_known)
{
    int64_t position = (int64_t)path->offset / (int64_t)size - ((int64_t)path->offset % (int64_t)size < 0);
    const char *index = position >= 0 && is_known ? arena_format(search->arena, "%" PRId64, position) : NULL;
    if (path->scale == size) {
        index = position || !is_known ? NULL : search->index;
        path->scale = 0;
    }
    path->offset -= (uint64_t)position * size;
    path->text = arena_format(search->arena, "%s[%s]", enclosed(search->arena, path->text), index ?: "...");
    path->connector = ".";
}

static bool enter_array(struct member_search *search, struct member_path *path, int depth)
{
    uint64_t lengths[MOST_DIMENSIONS];
    size_t dimensions = type_dimensions(path->type, lengths);
    path->type = type_of(path->type);
    if (!type_size(path->type) || (path->library && !text_starts_with(path->library, "array<")))
        return false;
    dereference(search->arena, path);
    for (size_t i = 1; i < dimensions; i++)
        path->text = arena_format(search->arena, "%s[...]", enclosed(search->arena, path->text));
    take_element(search, path, type_size(path->type), dimensions == 1);
    path->library = NULL;
    return descend(search, path, depth);
}

static void name_member(struct arena *arena, struct member_path *path, const char *name, Dwarf_Die owner)
{
    path->member = name;
    if (!*path->text) {
        path->text = text_equal(name, "__this") ? "this" : name + 2 * text_starts_with(name, "__");
    } else if (name_is_reserved(name) || path->library) {
        dereference(arena, path);
        path->library = path->library ?: die_name(owner) ?: "";
    } else {
        path->text = arena_format(arena, "%s%s%s", enclosed(arena, path->text), path->connector,
                                  text_starts_with(name, "_vptr") ? "_vptr" : name);
    }
    path->connector = ".";
}

/* An array without a length runs on past the end of its struct. */
static bool member_holds(const struct type_member *member, uint64_t offset)
{
    uint64_t size = type_size(member->type);
    bool is_open = !size && die_tag(member->type) == DW_TAG_array_type;
    return !member->bits && offset >= member->offset && offset <= UINT32_MAX &&
           (is_open || offset - member->offset < size);
}

/* Members may overlap, as those of a union and empty base classes do. Two that both fit are one too many. */
static bool enter_record(struct member_search *search, struct member_path *path, Dwarf_Die owner, int depth)
{
    struct member_path found = {0};
    struct type_member member;
    FOR_EACH_CHILD (child, path->type) {
        if (search->visits++ > MOST_VISITS)
            return false;
        if (!type_member_read(child, &member) || !member_holds(&member, path->offset))
            continue;
        if (!search->size && name_is_reserved(member.name) && *path->text)
            return !path->offset && !path->scale;
        struct member_path inner = *path;
        inner.type = member.type;
        inner.offset -= member.offset;
        if (member.name)
            name_member(search->arena, &inner, member.name, owner);
        bool is_base = !member.name && type_is_record(member.type) && depth < MOST_TYPE_DEPTH;
        if (is_base ? !enter_record(search, &inner, owner, depth + 1) : !descend(search, &inner, depth))
            continue;
        if (found.text && !text_equal(found.text, inner.text))
            return false;
        found = found.text ? found : inner;
    }
    if (found.text)
        *path = found;
    return found.text != NULL;
}

static bool descend(struct member_search *search, struct member_path *path, int depth)
{
    if (depth++ > MOST_TYPE_DEPTH || strlen(path->text) > LONGEST_EXPRESSION)
        return false;
    /* clang leaves out the members of some of the library's classes. */
    if (type_is_record(path->type) && !type_size(path->type))
        return !search->size && !path->offset && !path->scale;
    if (type_is_record(path->type))
        return enter_record(search, path, path->type, depth);
    if (die_tag(path->type) == DW_TAG_array_type)
        return enter_array(search, path, depth);
    return search->size && type_size(path->type) == search->size && !path->offset && !path->scale;
}

static bool follow(struct member_search *search, const struct term *address, struct member_path *path)
{
    if (address->style == TERM_NUMBER || address->style == TERM_OPAQUE || !address->type.addr)
        return false;
    *path = (struct member_path){address->style == TERM_CLOSURE ? "" : address->text,
                                 address->style == TERM_POINTER ? "->" : ".", address->type, address->offset,
                                 address->index.scale};
    /* A constant that leads past the end of a struct is more often a cast than an index. */
    uint64_t size = type_size(path->type);
    bool is_element = path->scale == size || (path->offset >= size && !type_is_record(path->type));
    if (size && (address->style == TERM_CONTAINER || (address->style == TERM_POINTER && is_element)))
        take_element(search, path, size, true);
    if (!descend(search, path, 0))
        return false;
    dereference(search->arena, path);
    return *path->text;
}

static enum term_style style_of(const struct member_path *path)
{
    static const char *const POINTERS[] = {"unique_ptr<", "shared_ptr<",        "__shared_ptr<",
                                           "atomic<",     "__normal_iterator<", "__wrap_iter<"};
    static const char *const STARTS[] = {"_M_start", "__begin_", "_M_ptr", "__data_", "__data", NULL};
    if (!path->library)
        return type_is_reference(path->type) ? TERM_REFERENCE : TERM_POINTER;
    for (size_t i = 0; i < COUNT_OF(POINTERS); i++)
        if (text_starts_with(path->library, POINTERS[i]) &&
            !text_among(path->member, (const char *const[]){"_M_pi", "__cntrl_", NULL}))
            return TERM_POINTER;
    bool is_sequence = text_starts_with(path->library, "vector<") || text_starts_with(path->library, "span<");
    return is_sequence && text_among(path->member, STARTS) ? TERM_CONTAINER : TERM_OPAQUE;
}

struct term term_load(struct arena *arena, struct term address, unsigned size)
{
    struct member_search search = {arena, address.index.text, size};
    struct member_path path;
    if (!size || !follow(&search, &address, &path))
        return term_unknown(0);
    if (!type_is_pointer(path.type))
        return (struct term){.index = {1, path.library ? NULL : path.text}};
    /* GCC has a name for a lambda's own object, and clang gives it a class without one. */
    bool is_closure = text_equal(path.text, "__closure") ||
                      (text_equal(path.text, "this") && !die_name(type_of(path.type)));
    enum term_style style = is_closure ? TERM_CLOSURE : style_of(&path);
    return (struct term){style, path.text, type_of(path.type), .frame = address.frame,
                         .function = address.function};
}

const char *term_library_object(struct arena *arena, struct term address)
{
    struct member_search search = {arena, address.index.text};
    struct member_path path;
    return follow(&search, &address, &path) ? path.text : NULL;
}
