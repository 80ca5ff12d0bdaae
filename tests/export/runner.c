/* Calls exported functions, with a guard page beside every array. harness.py writes exports.inc, and is
 * at the other end of the pipes. Every number is an int64.
 *
 *   job    = FUNCTION PARTS GUARDS_FRONT COUNT extent... COUNT (SIZE bytes)... COUNT field...
 *   answer = STATUS, and if that is 0: the sizes' fields, and each output's bytes
 *
 * A job's fields say where the sizes hold the bytes of each output, and then those of the scratch memory.
 * With 0 parts it calls the plain function. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct exported {
  int (*measure)(const int64_t *extents, void *sizes);
  int (*run)(void **arrays, const int64_t *extents);
  int (*run_part)(void **arrays, const int64_t *extents, int stage, int part, int parts);
  int stages;
};

#include "exports.inc"

enum { MOST = 256 };

static int64_t number(void) {
  int64_t value;
  if (fread(&value, sizeof value, 1, stdin) != 1) exit(0);
  return value;
}

static int64_t numbers(int64_t *values) {
  const int64_t count = number();
  for (int64_t i = 0; i < count; ++i) values[i] = number();
  return count;
}

static struct {
  char *start;
  size_t size;
} mappings[MOST];
static int mapped;

static void protect(char *start, size_t size, int protection) {
  if (size > 0 && mprotect(start, size, protection) != 0) abort();
}

static void *guarded(size_t size, int at_front) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  const size_t usable = (size + page - 1) / page * page;
  char *start = mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) abort();
  protect(start + page, usable, PROT_READ | PROT_WRITE);
  memset(start + page, 0xA5, usable);
  mappings[mapped].start = start;
  mappings[mapped++].size = usable + 2 * page;
  return start + page + (at_front ? 0 : usable - size);
}

static int run(const struct exported *function, void **arrays, const int64_t *extents, int parts) {
  if (parts == 0) return function->run(arrays, extents);
  for (int stage = 0; stage < function->stages; ++stage) {
    for (int part = parts - 1; part >= 0; --part) {
      const int status = function->run_part(arrays, extents, stage, part, parts);
      if (status != BITLATHE_OK) return status;
    }
  }
  return BITLATHE_OK;
}

static void answer_a_job(void) {
  const struct exported *function = &exports[number()];
  const int parts = (int)number();
  const int at_front = (int)number();
  int64_t extents[MOST], fields[MOST], sizes[MOST] = {0};
  void *arrays[MOST];
  numbers(extents);
  const int64_t inputs = number();
  for (int64_t i = 0; i < inputs; ++i) {
    const size_t size = (size_t)number();
    arrays[i] = guarded(size, at_front);
    if (fread(arrays[i], 1, size, stdin) != size) abort();
    protect(mappings[i].start + sysconf(_SC_PAGESIZE), size, PROT_READ);
  }
  const int64_t outputs = numbers(fields) - 1;

  /* After a bad extent the arrays are empty, so the function must refuse it too, and touch nothing. */
  const int measured = function->measure(extents, sizes);
  for (int64_t i = 0; i <= outputs; ++i) arrays[inputs + i] = guarded((size_t)sizes[fields[i]], at_front);
  const int64_t status = run(function, arrays, extents, parts);
  if ((status == BITLATHE_BAD_EXTENT) != (measured == BITLATHE_BAD_EXTENT)) abort();

  fwrite(&status, sizeof status, 1, stdout);
  if (status == BITLATHE_OK) {
    fwrite(sizes, sizeof *sizes, (size_t)fields[outputs] + 1, stdout);
    for (int64_t i = 0; i < outputs; ++i) fwrite(arrays[inputs + i], 1, (size_t)sizes[fields[i]], stdout);
  }
  fflush(stdout);
  for (; mapped > 0; --mapped) munmap(mappings[mapped - 1].start, mappings[mapped - 1].size);
}

int main(void) {
  for (;;) answer_a_job();
}
