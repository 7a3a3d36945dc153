#include "engine/os/file_pin.h"

#include <sys/mman.h>

namespace storhfs {

FilePin FilePin::beside(const File& file) {
  FilePin pin;
  if (void* const mapped = ::mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, file.fd(), 0); mapped != MAP_FAILED)
    pin.mapping_.reset(mapped, [](void* address) { ::munmap(address, 1); });
  return pin;
}

FilePin::FilePin(File file) : mapping_(beside(file).mapping_) {
  if (!mapping_) unmappable_ = std::move(file);
}

}  // namespace storhfs
