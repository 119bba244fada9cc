/* Text files as users save them; base64 and SHA-256. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

/* Makes the contents of a text file plain UTF-8: converts UTF-16 that has a byte order mark, and drops the
 * mark. The buffer's limit rises if it must. False, with the line, at a NUL or an ill-formed character. */
MUST_CHECK bool text_decode(struct buffer *contents, size_t *bad_line);

/* With padding, on one line. `size` is under 1 GiB. */
char *base64_from_bytes(struct arena *arena, const void *bytes, size_t size);
/* The bytes, followed by a NUL; NULL unless the whole of `text` is padded base64. */
char *base64_to_bytes(struct arena *arena, const char *text, size_t *size);

enum { SHA256_TEXT_SIZE = 65 };
/* 64 lower-case hex digits. Returns `out`. */
char *sha256_hex(const void *bytes, size_t size, char out[SHA256_TEXT_SIZE]);
