/* The settings of one profile in the shared files of AWS's tools, ~/.aws/config and ~/.aws/credentials. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "record/record.h"

struct aws_profile {
    const char *name;
    bool exists;
    VECTOR(struct attribute) settings; /* the last of a key counts */
};

/* Reads the profile that the environment names, or else the default one, which need not exist. Its text goes
 * into the arena. Release the profile even after a failure. */
MUST_CHECK bool aws_profile_load(struct aws_profile *profile, struct arena *arena, struct error *error);
void aws_profile_release(struct aws_profile *profile);
#define aws_profile_release_guard aws_profile_release

/* Adds what one file's text says of the profile. In the file `config`, a section is "[profile NAME]". */
void aws_profile_read(struct aws_profile *profile, struct arena *arena, const char *text, bool is_config);

/* NULL if it is not set. */
const char *aws_profile_get(const struct aws_profile *profile, const char *key);
/* The environment variable, or else the profile's setting. */
const char *aws_setting(const struct aws_profile *profile, struct arena *arena, const char *variable,
                        const char *key);
