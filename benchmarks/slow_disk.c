// Makes the files under SLOW_FOLDER as slow as a disk with one head, for all processes together.
// benchmarks/slow_source.py builds it.
//
// Reads are served in pieces, in turn. A piece that does not follow on from the last costs a seek.
// Only the file that was read last is cached, so this is harsher than a real system.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PIECE_BYTES (128 * 1024)

static struct { long seeks, bytes, lock, inode, end, free_at_ns; } *disk;
static ssize_t (*plain_read)(int, void *, size_t);

__attribute__((constructor)) static void start(void) {
    plain_read = dlsym(RTLD_NEXT, "read");
    disk = mmap(NULL, sizeof *disk, PROT_READ | PROT_WRITE, MAP_SHARED, open(getenv("SLOW_STATE"), O_RDWR), 0);
}

static int is_slow(int file) {
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    const char *folder = getenv("SLOW_FOLDER");
    return readlink(link, path, sizeof path - 1) > 0 && !strncmp(path, folder, strlen(folder));
}

static void serve(long inode, long offset, long bytes) {
    struct timespec at;
    clock_gettime(CLOCK_MONOTONIC, &at);
    long now_ns = at.tv_sec * 1000000000 + at.tv_nsec;
    while (__sync_lock_test_and_set(&disk->lock, 1)) {}
    int seeks = inode != disk->inode;
    long end = offset + bytes, fresh = seeks ? bytes : end > disk->end ? end - disk->end : 0;
    long cost_ns = seeks * atol(getenv("SLOW_SEEK_MS")) * 1000000 + fresh * 1000 / atol(getenv("SLOW_MB_S"));
    long done_ns = disk->free_at_ns = (now_ns > disk->free_at_ns ? now_ns : disk->free_at_ns) + cost_ns;
    disk->seeks += seeks, disk->bytes += fresh, disk->inode = inode;
    if (fresh) disk->end = end;
    __sync_lock_release(&disk->lock);
    at = (struct timespec){done_ns / 1000000000, done_ns % 1000000000};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &at, NULL)) {}
}

ssize_t read(int file, void *buffer, size_t wanted) {
    if (!plain_read) start();
    ssize_t count = plain_read(file, buffer, wanted);
    struct stat facts;
    if (count > 0 && is_slow(file) && !fstat(file, &facts)) {
        long offset = lseek(file, 0, SEEK_CUR) - count;
        for (long done = 0; done < count; done += PIECE_BYTES)
            serve(facts.st_ino, offset + done, count - done < PIECE_BYTES ? count - done : PIECE_BYTES);
    }
    return count;
}
