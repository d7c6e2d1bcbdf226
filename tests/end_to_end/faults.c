/* Preloaded to break the Nth call that changes a file below FAULT_FOLDER, N being FAULT_AT.
 * FAULT is "full" (from then on, whatever needs space fails), "kill" or "interrupt". At the end of
 * an unbroken run, the number of such calls goes to the file FAULT_COUNT. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static _Atomic int calls;

static int is_watched(const char* path) {
  return path[0] != '/' || strstr(path, getenv("FAULT_FOLDER")) == path;
}

static int is_watched_descriptor(int descriptor) {
  char link[40], path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  return readlink(link, path, sizeof path - 1) > 0 && path[0] == '/' && is_watched(path);
}

static int fails(int needs_space) {
  const int past = ++calls - atoi(getenv("FAULT_AT"));
  const char* fault = getenv("FAULT");
  if (past == 0 && strcmp(fault, "kill") == 0) kill(getpid(), SIGKILL);
  if (past == 0 && strcmp(fault, "interrupt") == 0) kill(getpid(), SIGINT);
  if (past < 0 || !needs_space || strcmp(fault, "full") != 0) return 0;
  errno = ENOSPC;
  return 1;
}

#define WRAP(type, name, watched, needs_space, parameters, ...)        \
  type name parameters {                                               \
    if ((watched) && fails(needs_space)) return -1;                    \
    return ((type(*) parameters)dlsym(RTLD_NEXT, #name))(__VA_ARGS__); \
  }

WRAP(ssize_t, write, is_watched_descriptor(d), 1, (int d, const void* b, size_t n), d, b, n)
WRAP(ssize_t, writev, is_watched_descriptor(d), 1, (int d, const struct iovec* v, int n), d, v, n)
WRAP(int, mkdir, is_watched(p) && access(p, F_OK) != 0, 1, (const char* p, mode_t m), p, m)
WRAP(int, rename, is_watched(b), 0, (const char* a, const char* b), a, b)
WRAP(int, renameat2, is_watched(b), 0, (int d, const char* a, int e, const char* b, unsigned f), d,
     a, e, b, f)
WRAP(int, remove, is_watched(p), 0, (const char* p), p)

__attribute__((destructor)) static void report(void) {
  FILE* file = getenv("FAULT_COUNT") ? fopen(getenv("FAULT_COUNT"), "w") : NULL;
  if (file) fprintf(file, "%d", calls), fclose(file);
}
