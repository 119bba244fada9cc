/* The system calls in which a thread has nothing to do. Linux numbers them apart on each architecture. */
#include "analyzer/arch/arch.h"

// clang-format off
const struct system_call X86_64_SYSTEM_CALLS[] = {
    {202, WAIT_CONDITION}, /* futex */
    {449, WAIT_CONDITION}, /* futex_waitv */
    {7, WAIT_EVENT},       /* poll */
    {23, WAIT_EVENT},      /* select */
    {43, WAIT_EVENT},      /* accept */
    {128, WAIT_EVENT},     /* rt_sigtimedwait */
    {208, WAIT_EVENT},     /* io_getevents */
    {232, WAIT_EVENT},     /* epoll_wait */
    {270, WAIT_EVENT},     /* pselect6 */
    {271, WAIT_EVENT},     /* ppoll */
    {281, WAIT_EVENT},     /* epoll_pwait */
    {288, WAIT_EVENT},     /* accept4 */
    {426, WAIT_EVENT},     /* io_uring_enter */
    {441, WAIT_EVENT},     /* epoll_pwait2 */
    {34, WAIT_SLEEP},      /* pause */
    {35, WAIT_SLEEP},      /* nanosleep */
    {130, WAIT_SLEEP},     /* rt_sigsuspend */
    {219, WAIT_SLEEP},     /* restart_syscall, which resumes a wait that has a time limit */
    {230, WAIT_SLEEP},     /* clock_nanosleep */
    {0},
};

const struct system_call AARCH64_SYSTEM_CALLS[] = {
    {98, WAIT_CONDITION},  /* futex */
    {449, WAIT_CONDITION}, /* futex_waitv */
    {4, WAIT_EVENT},       /* io_getevents */
    {22, WAIT_EVENT},      /* epoll_pwait */
    {72, WAIT_EVENT},      /* pselect6 */
    {73, WAIT_EVENT},      /* ppoll */
    {137, WAIT_EVENT},     /* rt_sigtimedwait */
    {202, WAIT_EVENT},     /* accept */
    {242, WAIT_EVENT},     /* accept4 */
    {426, WAIT_EVENT},     /* io_uring_enter */
    {441, WAIT_EVENT},     /* epoll_pwait2 */
    {101, WAIT_SLEEP},     /* nanosleep */
    {115, WAIT_SLEEP},     /* clock_nanosleep */
    {128, WAIT_SLEEP},     /* restart_syscall */
    {133, WAIT_SLEEP},     /* rt_sigsuspend */
    {0},
};
// clang-format on
