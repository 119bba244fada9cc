#include "analyzer/threads/wait.h"

#include <errno.h>
#include <linux/futex.h>

enum { NO_CALL = -1, UNKNOWN_CALL = -2, LOCK_PI2 = 13, LOCK_BEFORE = 16, LOCK_SIZE = 56 };

struct futex_call {
    uint64_t address;
    uint32_t command, value;
    bool is_private, timed;
};

/* The starts of glibc's pthread_mutex_t and pthread_rwlock_t, and of the lock in a FILE. */
struct glibc_mutex {
    uint32_t word, count;
    int32_t owner;
    uint32_t users, kind;
};
struct glibc_rwlock {
    uint32_t readers, writers, phase_futex, writers_futex, padding[2];
    int32_t writer;
};
struct glibc_stream_lock {
    uint32_t word, count;
    uint64_t owner;
};

static bool is_system_call_at(struct process *process, uint64_t address)
{
    const struct arch *arch = process->arch;
    uint32_t code = 0;
    return memory_read(process, address, &code, arch->syscall_length) && code == arch->syscall_code;
}

/* Where the kernel has not kept the number, it has made ready to repeat the call, or to fail it with EINTR.
 * On aarch64 the number stays in its register, which is all there is to go by without the code. */
static int64_t system_call_of(struct process *process, const struct registers *registers)
{
    const struct arch *arch = process->arch;
    if (registers->system_call)
        return registers->system_call - 1;
    if (is_system_call_at(process, registers->pc))
        return (int64_t)registers->value[arch->syscall_number];
    uint8_t code;
    bool lacks_code = !memory_read(process, registers->pc, &code, sizeof code);
    uint64_t number = registers->value[arch->syscall_number];
    if (!lacks_code && !is_system_call_at(process, registers->pc - arch->syscall_length))
        return NO_CALL;
    if (arch->syscall_number == arch->results[0])
        return number == (uint64_t)-EINTR ? UNKNOWN_CALL : NO_CALL;
    return !lacks_code || number == (uint64_t)arch->waiting_calls->number ? (int64_t)number : NO_CALL;
}

/* False unless the arguments are those of a futex wait that may be for a lock or a thread. */
static bool read_futex_call(const struct arch *arch, const struct registers *registers,
                            struct futex_call *call)
{
    const uint64_t *value = registers->value;
    uint32_t operation = (uint32_t)value[arch->syscall_arguments[1]];
    *call = (struct futex_call){value[arch->syscall_arguments[0]], operation & FUTEX_CMD_MASK,
                                (uint32_t)value[arch->syscall_arguments[2]], operation & FUTEX_PRIVATE_FLAG,
                                value[arch->syscall_arguments[3]] != 0};
    if (call->address < PAGE || call->address % sizeof(uint32_t))
        return false;
    if (call->command == FUTEX_WAIT || call->command == FUTEX_WAIT_BITSET)
        return call->value != 0;
    return call->command == FUTEX_LOCK_PI || call->command == LOCK_PI2;
}

static bool is_thread(const struct map *threads, int32_t tid)
{
    return map_get(threads, &tid, sizeof tid) != NULL;
}

/* Robust and priority-inheriting mutexes, and musl's checked ones, have the owner in the futex itself. */
static bool find_owner_in_word(const struct map *threads, const struct futex_call *call, uint32_t word,
                               struct wait *wait)
{
    int32_t owner = (int32_t)(word & FUTEX_TID_MASK);
    bool inherits = call->command == FUTEX_LOCK_PI || call->command == LOCK_PI2;
    if (!inherits && !(call->value == word && word & FUTEX_WAITERS && is_thread(threads, owner)))
        return false;
    *wait = (struct wait){WAIT_MUTEX, call->address, .holder = owner};
    return true;
}

/* The kernel clears a thread's tid as it ends, and wakes those who wait on that word, which is never private.
 */
static bool find_join(const struct map *threads, const struct futex_call *call, uint32_t word,
                      struct wait *wait)
{
    const struct thread *target = map_get(threads, &word, sizeof word);
    if (call->is_private || call->value != word || !target ||
        (target->thread_pointer && call->address - target->thread_pointer + PAGE > 2 * PAGE))
        return false;
    *wait = (struct wait){WAIT_JOIN, .holder = target->tid};
    return true;
}

/* A lock's word is 2 while threads wait for it. A mutex without a time limit is waited for by FUTEX_WAIT, and
 * so is told from a condition variable. */
static bool find_mutex(struct process *process, const struct map *threads, const struct futex_call *call,
                       struct wait *wait)
{
    enum { CONTENDED = 2, MOST_TID = 1 << 22 };
    const uint32_t kind_bits = 0xfff803ff;
    union {
        struct glibc_mutex mutex;
        struct glibc_stream_lock stream;
    } lock;
    if (call->value != CONTENDED || !memory_read(process, call->address, &lock, sizeof lock))
        return false;
    const struct glibc_mutex *mutex = &lock.mutex;
    const struct thread *streamer = map_get(threads, &lock.stream.owner, sizeof lock.stream.owner);
    bool is_mutex = call->address % 8 == 0 && mutex->owner > 0 && mutex->owner <= MOST_TID && mutex->users &&
                    mutex->users <= MOST_THREADS && !(mutex->kind & ~(uint32_t)kind_bits);
    if (is_mutex && (call->command == FUTEX_WAIT || (call->timed && is_thread(threads, mutex->owner))))
        *wait = (struct wait){WAIT_MUTEX, call->address, .holder = mutex->owner};
    else if (call->command == FUTEX_WAIT && !call->timed && mutex->word)
        *wait = (struct wait){WAIT_LOCK, call->address, .holder = streamer ? streamer->tid : 0};
    return wait->lock != 0;
}

/* Readers wait on the phase's futex, and so does the first writer for the readers, who are not recorded.
 * Other writers wait on their own. Both futexes have a bit that says that they are in use. */
static bool find_rwlock(struct process *process, const struct map *threads, const struct futex_call *call,
                        struct wait *wait)
{
    enum { WRITE_PHASE = 1, WRITE_LOCKED = 2, IN_USE = 2, READER_SHIFT = 3 };
    struct glibc_rwlock lock;
    uint64_t address = (call->address & -(uint64_t)8) - offsetof(struct glibc_rwlock, phase_futex);
    if (call->command != FUTEX_WAIT_BITSET || (call->value | 1) != (IN_USE | 1) ||
        !memory_read(process, address, &lock, sizeof lock))
        return false;
    uint32_t phase = lock.readers & WRITE_PHASE;
    bool is_held = phase ? is_thread(threads, lock.writer) : lock.readers >> READER_SHIFT && !lock.writer;
    if (!(lock.readers & WRITE_LOCKED) || !is_held || (lock.phase_futex | IN_USE) != (phase | IN_USE) ||
        (lock.writers_futex | IN_USE) != (1 | IN_USE) || lock.padding[0] || lock.padding[1])
        return false;
    *wait = (struct wait){WAIT_RWLOCK, address, .holder = lock.writer};
    return true;
}

static bool find_lock(struct process *process, const struct map *threads, const struct registers *registers,
                      struct wait *wait)
{
    struct futex_call call;
    uint32_t word;
    if (!read_futex_call(process->arch, registers, &call) ||
        !memory_read(process, call.address, &word, sizeof word))
        return false;
    bool found = find_owner_in_word(threads, &call, word, wait) || find_join(threads, &call, word, wait) ||
                 find_mutex(process, threads, &call, wait) || find_rwlock(process, threads, &call, wait);
    wait->timed = call.timed;
    return found;
}

struct wait wait_of(struct process *process, const struct map *threads, const struct registers *registers)
{
    int64_t number = system_call_of(process, registers);
    const struct system_call *call = process->arch->waiting_calls;
    struct wait wait = {0};
    if (number == NO_CALL)
        return wait;
    bool may_be_futex = number == call->number || number == UNKNOWN_CALL;
    if (may_be_futex && find_lock(process, threads, registers, &wait))
        return wait;
    while (call->kind && call->number != number)
        call++;
    return (struct wait){call->kind ?: WAIT_SYSTEM_CALL};
}

void wait_memory(const struct process *process, const struct registers *registers, range_list *memory)
{
    struct futex_call call;
    if (read_futex_call(process->arch, registers, &call))
        *vector_add(memory) = (struct range){call.address - LOCK_BEFORE, LOCK_BEFORE + LOCK_SIZE};
}
