/* Who is at the other end of a connection. */
#pragma once

#include "base/common.h"

/* Whether a TCP connection comes from a process on this machine of root, or of this process's own user. False
 * if the kernel does not say. */
bool peer_is_owner(int fd);
