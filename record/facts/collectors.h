/* What collectors and uploaders say about a core in its name, its attributes and its blob's metadata. */
#pragma once

#include "record/facts/facts.h"

/* systemd-coredump's and core-dump-handler's file names. */
void facts_from_name(struct facts *facts, const char *path);
/* systemd-coredump's extended attributes: all of an open file's, or one that an archive kept. */
void facts_from_xattrs(struct facts *facts, int fd);
void facts_from_xattr(struct facts *facts, const char *name, const char *value);
/* One pair of a blob's user metadata; `key` is in lower case. */
void facts_from_metadata(struct facts *facts, const char *key, const char *value);
