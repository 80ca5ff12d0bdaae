/* As much of the C library as runner.c needs, on a bare machine. There are no guard pages. */
#include <stddef.h>

static const char *input = (const char *)JOBS_START;
static char *heap = (char *)HEAP_START;
static int mappings;
void *stdin, *stdout;

int main(void);

static void put(unsigned short port, const void *bytes, size_t count) {
  __asm__ volatile("rep outsb" : "+S"(bytes), "+c"(count) : "d"(port) : "memory");
}

/* The linker puts this section first, where the boot sector jumps. */
__attribute__((section(".text.unlikely"))) void start(void) {
  put(0xE9, "<answers>", 9);
  main();
}

void exit(int status) {
  put(0xE9, "</answers>", 10);
  for (;;) put(0x8900, "Shutdown", 8);
}

void abort(void) { exit(1); }

void *memset(void *bytes, int value, size_t count) {
  for (size_t i = 0; i < count; ++i) ((volatile char *)bytes)[i] = (char)value;
  return bytes;
}

size_t fread(char *bytes, size_t size, size_t count, void *file) {
  if (input + size * count > (const char *)JOBS_END) return 0;
  for (size_t i = 0; i < size * count; ++i) bytes[i] = *input++;
  return count;
}

size_t fwrite(const void *bytes, size_t size, size_t count, void *file) {
  put(0xE9, bytes, size * count);
  return count;
}

void *mmap(void *address, size_t size) {
  ++mappings;
  heap += size;
  return heap - size;
}

int munmap(void) {
  if (--mappings == 0) heap = (char *)HEAP_START;
  return 0;
}

int fflush(void) { return 0; }
int mprotect(void) { return 0; }
long sysconf(void) { return 4096; }
