#include "net/credentials/aws_profile.h"

#include "base/system/environment.h"
#include "base/system/file.h"
#include "base/text.h"

#include <sys/stat.h>

static bool names_profile(char *section, const char *name, bool is_config)
{
    section[strcspn(section, "]")] = '\0';
    section = text_trim(section);
    if (is_config && text_starts_with(section, "profile "))
        section = text_trim(section + strlen("profile "));
    else if (is_config && strcmp(section, "default"))
        return false;
    return !strcmp(section, name);
}

void aws_profile_read(struct aws_profile *profile, struct arena *arena, const char *text, bool is_config)
{
    char *rest = arena_copy(arena, text_skip_bom(text));
    bool is_inside = false;
    size_t outer_indent = SIZE_MAX; /* of the last key; a line that is indented further belongs to that key */
    for (char *line; (line = strsep(&rest, "\n"));) {
        size_t indent = strspn(line, " \t");
        line = text_trim(line);
        if (*line == '[') {
            is_inside = names_profile(line + 1, profile->name, is_config);
            profile->exists |= is_inside;
            outer_indent = SIZE_MAX;
        } else if (is_inside && *line && !strchr("#;", *line) && indent <= outer_indent) {
            const char *key = text_lower(text_trim(strsep(&line, "=")));
            outer_indent = indent;
            if (line && *(line = text_trim(line)))
                *vector_add(&profile->settings) = (struct attribute){key, line};
        }
    }
}

static bool load_file(struct aws_profile *profile, struct arena *arena, const char *variable,
                      const char *name, struct error *error)
{
    const char *home = setting(arena, "HOME", NULL);
    const char *path = setting(arena, variable, NULL) ?: arena_format(arena, "~/.aws/%s", name);
    if (text_starts_with(path, "~/")) {
        if (!home)
            return true;
        path = arena_format(arena, "%s%s", home, path + 1);
    }
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode))
        return true;
    GUARD(buffer_release) struct buffer text = {.limit = 16 * MIB};
    if (!file_read(path, &text, error))
        return false;
    aws_profile_read(profile, arena, buffer_text(&text), !strcmp(name, "config"));
    return true;
}

bool aws_profile_load(struct aws_profile *profile, struct arena *arena, struct error *error)
{
    const char *named = setting(arena, "AWS_PROFILE", "AWS_DEFAULT_PROFILE", NULL);
    *profile = (struct aws_profile){named ?: "default"};
    if (!load_file(profile, arena, "AWS_CONFIG_FILE", "config", error) ||
        !load_file(profile, arena, "AWS_SHARED_CREDENTIALS_FILE", "credentials", error))
        return false;
    /* Going on would quietly use another identity than the one that was asked for. */
    bool is_needed = named && strcmp(named, "default") && !setting(arena, "AWS_ACCESS_KEY_ID", NULL);
    return profile->exists || !is_needed ||
           failure(error,
                   "AWS_PROFILE names '%.100s', which is in neither ~/.aws/config nor ~/.aws/credentials",
                   named);
}

void aws_profile_release(struct aws_profile *profile)
{
    vector_release(&profile->settings);
}

const char *aws_profile_get(const struct aws_profile *profile, const char *key)
{
    const char *value = NULL;
    FOR_EACH (each, &profile->settings)
        if (!strcmp(each->key, key))
            value = each->value;
    return value;
}

const char *aws_setting(const struct aws_profile *profile, struct arena *arena, const char *variable,
                        const char *key)
{
    return setting(arena, variable, NULL) ?: aws_profile_get(profile, key);
}
