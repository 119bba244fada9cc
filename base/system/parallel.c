#include "base/system/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

struct parallel_jobs {
    size_t count;
    parallel_job *job;
    void *context;
    atomic_size_t next, threads;
};

size_t parallel_width(void)
{
    cpu_set_t cpus;
    int count = sched_getaffinity(0, sizeof cpus, &cpus) ? WIDEST_PARALLEL : CPU_COUNT(&cpus);
    return (size_t)MIN(count, WIDEST_PARALLEL);
}

static void *take_jobs(void *context)
{
    struct parallel_jobs *jobs = context;
    size_t thread = jobs->threads++;
    for (size_t index; (index = jobs->next++) < jobs->count;)
        jobs->job(jobs->context, index, thread);
    return NULL;
}

void parallel_for(size_t count, parallel_job *job, void *context)
{
    struct parallel_jobs jobs = {count, job, context};
    pthread_t others[WIDEST_PARALLEL];
    size_t wanted = MIN(parallel_width(), count), started = 0;
    while (started + 1 < wanted && !pthread_create(&others[started], NULL, take_jobs, &jobs))
        started++;
    take_jobs(&jobs);
    while (started)
        pthread_join(others[--started], NULL);
}
