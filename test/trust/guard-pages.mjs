// Memory with forbidden pages on both sides. Touching one is noted and then allowed, so the process lives to report it.
import { ObjectCache } from "../../dist/engine/devices/native/cache.js";
import { findCompiler } from "../../dist/engine/devices/native/compiler.js";
import { loadKoffi } from "../../dist/engine/devices/native/loader.js";

/** No address is used twice, so freed memory stays forbidden. */
const SOURCE = `
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ARENA (1L << 40)
#define GAP (1L << 16)
#define MOST_LOCAL (1L << 28)
#define MOST_POISONED (1L << 22)
#define RESERVE(at, bytes, flags) mmap(at, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0)

static char *arena, *touched;
static long used = GAP, page, upper_in_256;
static struct sigaction before;

static char *page_of(char *at) { return at - (long)at % page; }
static long span(char *at, long bytes) { return page_of(at + bytes + page - 1) - page_of(at); }

static void on_fault(int signal, siginfo_t *info, void *context) {
  char *at = info->si_addr;
  if (at >= arena && at < arena + ARENA) {
    __sync_val_compare_and_swap(&touched, 0, at);
    mprotect(page_of(at), page, PROT_READ | PROT_WRITE);
  } else if (before.sa_flags & SA_SIGINFO) before.sa_sigaction(signal, info, context);
  else sigaction(SIGSEGV, &before, 0);
}

static char *open_pages(long bytes) {
  char *start = arena + __sync_fetch_and_add(&used, span(0, bytes) + GAP);
  if (start + bytes > arena + ARENA || mprotect(start, span(0, bytes), PROT_READ | PROT_WRITE)) abort();
  return start;
}

/* All ones is NaN or -1, so a kernel that counts on fresh memory being zero gives a wrong answer. */
static char *place(char *start, long room, long bytes) {
  static __thread unsigned turn;
  turn = turn * 1664525 + 1013904223;
  char *at = turn >> 24 < upper_in_256 ? start + room - bytes : start;
  return memset(at, 255, bytes < MOST_POISONED ? bytes : MOST_POISONED);
}

void guard_start(long share) {
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  upper_in_256 = share;
  page = getpagesize();
  if ((arena = RESERVE(0, ARENA, 0)) == MAP_FAILED) abort();
  sigaction(SIGSEGV, &action, &before);
}
char *guard_allocate(long bytes) { return place(open_pages(bytes), span(0, bytes), bytes); }
void guard_freeze(char *at, long bytes) { mprotect(page_of(at), span(at, bytes), PROT_READ); }
void guard_free(char *at, long bytes) { if (bytes) RESERVE(page_of(at), span(at, bytes), MAP_FIXED); }
char *guard_take_fault(void) { return __sync_lock_test_and_set(&touched, 0); }

/* For kernels: the calling thread's nth array of its own. */
void *guard_local(int n, long bytes) {
  static __thread char *rooms[256];
  if (n >= 256 || bytes > MOST_LOCAL) abort();
  return place(rooms[n] = rooms[n] ?: open_pages(MOST_LOCAL), MOST_LOCAL, bytes);
}
`;

/** `upperShare` of all arrays end at a forbidden page, and the others begin at one. */
export async function openGuardPages(upperShare) {
  const koffi = loadKoffi();
  const cache = new ObjectCache(findCompiler(), () => {});
  const library = await cache.load(SOURCE, (path) => koffi.load(path, { global: true }));
  library.func("void guard_start(long)")(256 * upperShare);
  const allocate = library.func("long guard_allocate(long)");
  return {
    library,
    allocate(bytes) {
      const address = allocate(bytes);
      return { address, buffer: bytes > 0 ? koffi.view(BigInt(address), bytes) : new ArrayBuffer(0) };
    },
    freeze: library.func("void guard_freeze(long, long)"),
    free: library.func("void guard_free(long, long)"),
    /** The first forbidden address that was touched since the last call, or 0. */
    takeFault: library.func("long guard_take_fault()"),
  };
}
