/* Takes the place of enqueue.c and work.c in a build without libnats. */
#include "cli/queue/queue.h"

static enum exit_status refuse_queue(void)
{
    struct error error;
    error_set(&error, "this epicore was built without the work queue; install libnats 3.4 or later "
                      "(libnats-dev) and build it again");
    return command_failed(&error);
}

enum exit_status run_enqueue(UNUSED const struct invocation *call, UNUSED const struct selection *selection)
{
    return refuse_queue();
}

enum exit_status run_worker(UNUSED const struct invocation *call)
{
    return refuse_queue();
}
