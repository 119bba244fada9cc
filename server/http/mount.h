/* The service under a path of a proxy's site, as `--url https://tools.example/epicore` says. Everything else
 * knows only the paths below that one. */
#pragma once

#include "server/http/exchange.h"

/* Whether a URL is a scheme and a host, with at most a plain path. */
bool mount_url_is_valid(const char *url);
/* "/epicore"; or "" if the service has the whole site. */
const char *mount_path(struct exchange *exchange);

/* Takes the path off a request, unless the proxy has done so. */
void mount_strip(struct exchange *exchange);
/* A page with the path in front of each address of this site. `size` is updated. */
const char *mount_rewrite_page(struct exchange *exchange, const char *page, size_t *size);
