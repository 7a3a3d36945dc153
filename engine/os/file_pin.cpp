#include "engine/os/file_pin.h"

#include <sys/mman.h>

namespace storhfs {

FilePin::FilePin(File file) {
  void* const mapped = ::mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, file.fd(), 0);
  if (mapped == MAP_FAILED) {
    unmappable_ = std::move(file);
  } else {
    mapping_.reset(mapped, [](void* address) { ::munmap(address, 1); });
  }
}

}  // namespace storhfs
