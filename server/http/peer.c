#include "server/http/peer.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

union tcp_end {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
};

static void describe_end(const union tcp_end *end, __be16 *port, __be32 address[4])
{
    *port = end->four.sin_port; /* both families have it in one place */
    if (end->any.sa_family == AF_INET)
        address[0] = end->four.sin_addr.s_addr;
    else
        memcpy(address, &end->six.sin6_addr, sizeof end->six.sin6_addr);
}

/* It asks the kernel for the socket whose ends are those of `fd`, the other way round. */
bool peer_is_owner(int fd)
{
    union tcp_end ours = {0}, theirs = {0};
    if (getsockname(fd, &ours.any, &(socklen_t){sizeof ours}) ||
        getpeername(fd, &theirs.any, &(socklen_t){sizeof theirs}))
        return false;
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {{sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
                  {(uint8_t)ours.any.sa_family, IPPROTO_TCP, .idiag_states = ~0U,
                   .id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}};
    describe_end(&theirs, &question.body.id.idiag_sport, question.body.id.idiag_src);
    describe_end(&ours, &question.body.id.idiag_dport, question.body.id.idiag_dst);
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer;
    GUARD(close) int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0 || send(kernel, &question, sizeof question, 0) < 0)
        return false;
    if (recv(kernel, &answer, sizeof answer, MSG_DONTWAIT) != sizeof answer ||
        answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
        return false;
    /* A socket that its process has closed has no inode, and passes for root's. */
    bool is_held = answer.body.idiag_inode && answer.body.idiag_state != TCP_LISTEN;
    return is_held && (answer.body.idiag_uid == 0 || answer.body.idiag_uid == geteuid());
}
