/* Decodes RAW10 frames of several sizes with an exported kernel, and checks each against a plain loop.
 *
 *   bitlathe export examples/raw10.py -i 'packed=uint8[-1,-1]' -o raw10
 *   cc -O2 -Iraw10 examples/c/decode_raw10.c raw10/libraw10.a -o decode_raw10
 *   ./decode_raw10                  or, to time one size: ./decode_raw10 WIDTH HEIGHT
 */
#define _DEFAULT_SOURCE

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#include "raw10.h"

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Any memory will do, but large frames are read and written faster in huge pages. */
static void *allocate(int64_t bytes) {
  void *memory;
  if (posix_memalign(&memory, 2 << 20, (size_t)bytes) != 0) abort();
  madvise(memory, (size_t)bytes, MADV_HUGEPAGE);
  return memory;
}

static int64_t count_wrong_pixels(const uint8_t *packed, const uint16_t *pixels, int64_t count) {
  int64_t wrong = 0;
  for (int64_t i = 0; i < count; ++i) {
    const uint8_t *group = packed + i / 4 * 5;
    wrong += pixels[i] != (group[i % 4] << 2 | (group[4] >> 2 * (i % 4) & 3));
  }
  return wrong;
}

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

enum { MOST_CALLS = 201 };

/* Decodes a frame of noise `calls` times, and prints the median time. Returns 0 if all is well. */
static int decode(int64_t width, int64_t height, int calls) {
  const int64_t row_bytes = width * 5 / 4;
  struct raw10_sizes sizes;
  if (raw10_measure(height, row_bytes, &sizes) != BITLATHE_OK) {
    fprintf(stderr, "RAW10 has no frames of %lld x %lld\n", (long long)width, (long long)height);
    return 1;
  }
  uint8_t *packed = allocate(height * row_bytes);
  uint16_t *pixels = allocate(sizes.out_output_bytes);
  for (int64_t i = 0; i < height * row_bytes; ++i) packed[i] = (uint8_t)rand();

  int status = BITLATHE_OK;
  double times[MOST_CALLS];
  for (int call = 0; call < calls && status == BITLATHE_OK; ++call) {
    const double start = now();
    status = raw10(packed, pixels, height, row_bytes, NULL); /* RAW10_SCRATCH_BYTES is 0. */
    times[call] = now() - start;
  }
  if (status != BITLATHE_OK) abort();
  qsort(times, (size_t)calls, sizeof *times, compare_times);

  const int64_t wrong = count_wrong_pixels(packed, pixels, width * height);
  printf("%lld x %lld: %lld wrong pixels, %.1f us\n", (long long)width, (long long)height, (long long)wrong,
         times[calls / 2] * 1e6);
  free(packed);
  free(pixels);
  return wrong != 0;
}

int main(int argc, char **argv) {
  if (argc == 3) return decode(atoll(argv[1]), atoll(argv[2]), MOST_CALLS);
  return decode(4, 1, 1) | decode(28, 3, 1) | decode(640, 480, 1) | decode(1920, 1080, 1) | decode(4056, 3040, 1);
}
