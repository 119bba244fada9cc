/* The process that reads cores. The program's main() hands over to it when its only argument is this. */
#pragma once

#define WORKER_ARGUMENT "--as-worker"

/* Gives the exit status. */
int worker_main(void);
