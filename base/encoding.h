/* Base64 and SHA-256, as libcrypto computes them. */
#pragma once

#include "base/arena.h"

/* With padding, on one line. `size` is under 1 GiB. */
char *base64_from_bytes(struct arena *arena, const void *bytes, size_t size);
/* The bytes, followed by a NUL; NULL unless the whole of `text` is padded base64. */
char *base64_to_bytes(struct arena *arena, const char *text, size_t *size);

enum { SHA256_TEXT_SIZE = 65 };
/* 64 lower-case hex digits. Returns `out`. */
char *sha256_hex(const void *bytes, size_t size, char out[SHA256_TEXT_SIZE]);
