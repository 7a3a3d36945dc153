#include "engine/util/random.h"

#include <unistd.h>

#include <cerrno>

#include "engine/util/error.h"

namespace storhfs {

std::uint64_t random_bits() {
  std::uint64_t bits = 0;
  if (::getentropy(&bits, sizeof bits) != 0) throw Error::from_os(errno, "get", "random bytes");
  return bits;
}

}  // namespace storhfs
