#include "epidemiology/population/mechanism.h"

#include "base/text.h"
#include "record/json.h"

/* Any other label, a user's too, is MECHANISM_GAVE_UP. */
static const struct named_mechanism {
    const char *name;
    enum mechanism mechanism;
} LABELS[] = {
    {"machine-check", MECHANISM_MACHINE_CHECK}, {"misaligned-stack", MECHANISM_SLIP},
    {"return-to-null", MECHANISM_CORRUPTION},   {"return-to-garbage", MECHANISM_CORRUPTION},
    {"call-to-null", MECHANISM_CORRUPTION},     {"call-to-garbage", MECHANISM_CORRUPTION},
    {"stack-protector", MECHANISM_CORRUPTION},  {"heap-corruption", MECHANISM_CORRUPTION},
    {"divide-error", MECHANISM_CORRUPTION},     {"null-deref", MECHANISM_CORRUPTION},
    {"bad-access", MECHANISM_CORRUPTION},       {"external-signal", MECHANISM_ENVIRONMENT},
    {"snapshot", MECHANISM_ENVIRONMENT},        {"bus-error", MECHANISM_ENVIRONMENT},
};

static const struct named_mechanism TAGS[] = {{"bit-flip", MECHANISM_FLIP},
                                              {"impossible-fault", MECHANISM_IMPOSSIBLE}};

static const struct named_mechanism *hardware_tag(const char *tags)
{
    GUARD(json_decref) json_t *list = tags ? json_loads(tags, 0, NULL) : NULL;
    for (size_t i = 0; i < json_array_size(list); i++)
        for (size_t k = 0; k < COUNT_OF(TAGS); k++)
            if (text_equal(json_string_value(json_array_get(list, i)), TAGS[k].name))
                return &TAGS[k];
    return NULL;
}

enum mechanism mechanism_of(const char *label, const char *tags, const char **name)
{
    enum mechanism mechanism = MECHANISM_GAVE_UP;
    for (size_t i = 0; i < COUNT_OF(LABELS); i++)
        if (text_equal(label, LABELS[i].name))
            mechanism = LABELS[i].mechanism;
    const struct named_mechanism *tag =
        mechanism == MECHANISM_GAVE_UP || mechanism == MECHANISM_CORRUPTION ? hardware_tag(tags) : NULL;
    *name = tag ? tag->name : label;
    return tag ? tag->mechanism : mechanism;
}
