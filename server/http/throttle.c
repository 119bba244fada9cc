#include "server/http/throttle.h"

#include "base/map.h"
#include "base/system/lock.h"

#include <netinet/in.h>
#include <openssl/sha.h>

/* Addresses that fall into one slot share it. */
enum { SLOTS = 4096, REMEMBERED = 8, NETWORK_BYTES = 8 };

struct throttle_slot {
    int64_t paid_until; /* each wrong token adds THROTTLE_PACE */
    uint64_t wrong[REMEMBERED];
    unsigned count;
};

struct throttle {
    pthread_mutex_t lock;
    struct throttle_slot slots[SLOTS];
};

struct throttle *throttle_new(void)
{
    struct throttle *throttle = NEW(struct throttle);
    pthread_mutex_init(&throttle->lock, NULL);
    return throttle;
}

void throttle_free(struct throttle *throttle)
{
    free(throttle);
}

/* Whoever has one IPv6 address has its whole network. */
static uint64_t hash_client(const struct sockaddr *client)
{
    if (client->sa_family == AF_INET)
        return hash_bytes(&((const struct sockaddr_in *)client)->sin_addr, sizeof(struct in_addr));
    const struct in6_addr *address = &((const struct sockaddr_in6 *)client)->sin6_addr;
    return hash_bytes(address, IN6_IS_ADDR_V4MAPPED(address) ? sizeof *address : NETWORK_BYTES);
}

int64_t throttle_try(struct throttle *throttle, const struct sockaddr *client, const char *secret,
                     bool is_right, int64_t now)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    uint64_t fingerprint;
    memcpy(&fingerprint, SHA256((const uint8_t *)secret, strlen(secret), digest), sizeof fingerprint);
    LOCKED(&throttle->lock);
    struct throttle_slot *slot = &throttle->slots[hash_client(client) % SLOTS];
    int64_t wait = slot->paid_until - now - (THROTTLE_BURST - 1) * THROTTLE_PACE;
    if (wait > 0 || is_right)
        return MAX(wait, 0);
    for (size_t i = 0; i < REMEMBERED; i++)
        if (slot->wrong[i] == fingerprint)
            return 0;
    slot->wrong[slot->count++ % REMEMBERED] = fingerprint;
    slot->paid_until = MAX(slot->paid_until, now) + THROTTLE_PACE;
    return 0;
}
