#include "engine/os/allocator.h"

#include <malloc.h>

#include <initializer_list>
#include <tuple>

// Both are about habits of glibc's allocator. Other C libraries have neither call.
namespace storhfs {

void limit_idle_memory() {
#ifdef __GLIBC__
  // Unless they are set, both limits rise with the largest block that was freed, up to 64 MiB for each heap.
  // This much serves any request of the kernel without a system call.
  constexpr int kMebibyte = 1 << 20;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  for (const int limit : {M_MMAP_THRESHOLD, M_TRIM_THRESHOLD}) ::mallopt(limit, kMebibyte);
#endif
}

void give_back_free_memory() {
#ifdef __GLIBC__
  std::ignore = ::malloc_trim(0);
#endif
}

}  // namespace storhfs
