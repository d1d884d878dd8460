// Counts what a Python process does with its processor time. benchmarks/serial_share.py builds it.
//
// The kernel sends SIGPROF to whichever thread is using the processor, so a busy machine does not
// bend the counts. They are kept in a mapped file, which outlives any way of ending the process.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

enum { ALL, LOCKED, LOCKED_OR_MAIN, COUNTS };

static long *counts;
static int (*holds_lock)(void);

static void sample(int signal) {
    int locked = holds_lock();
    __sync_fetch_and_add(&counts[ALL], 1);
    __sync_fetch_and_add(&counts[LOCKED], locked);
    __sync_fetch_and_add(&counts[LOCKED_OR_MAIN], locked || gettid() == getpid());
}

static void set_timer(long microseconds) {
    struct itimerval timer = {{0, microseconds}, {0, microseconds}};
    setitimer(ITIMER_PROF, &timer, NULL);
}

__attribute__((constructor)) static void start(void) {
    holds_lock = dlsym(RTLD_DEFAULT, "PyGILState_Check");
    if (!holds_lock) return;
    char path[4096];
    snprintf(path, sizeof path, "%s/%d", getenv("SERIAL_SAMPLES"), getpid());
    int file = open(path, O_RDWR | O_CREAT, 0600);
    if (ftruncate(file, COUNTS * sizeof *counts)) abort();
    counts = mmap(NULL, COUNTS * sizeof *counts, PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = sample, .sa_flags = SA_RESTART}, NULL);
    set_timer(4000);
}

__attribute__((destructor)) static void stop(void) { set_timer(0); }
