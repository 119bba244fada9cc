/* Archives, and the compressors that are left to libarchive, over a stream that outlives them. */
#pragma once

#include "ingest/containers/form.h"
#include "record/facts/facts.h"

struct members;

/* `form` is one that has members. */
struct members *members_open(struct stream *input, enum form form);
void members_free(struct members *members);
DEFINE_GUARD(struct members *, members_free)

/* The contents of the next regular file; NULL after the last. The stream and the name hold until the next
 * call. The file's time and attributes are added to `facts`. */
struct stream *members_next(struct members *members, const char **name, struct facts *facts);
/* After the last member: false if the archive was cut or damaged, so that some may be missing. */
MUST_CHECK bool members_were_whole(const struct members *members, struct error *error);

/* `form` is FORM_XZ, FORM_BZIP2, FORM_RPM, or FORM_LZ4 in its legacy format. */
struct stream *archive_decompress(struct stream *input, enum form form);
