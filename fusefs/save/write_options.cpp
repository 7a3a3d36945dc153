#include "fusefs/save/write_options.h"

#include <fmt/format.h>

namespace storhfs {

void require_record_size(std::uint64_t size, std::uint64_t max_record_size) {
  if (size > max_record_size)
    throw Error(EFBIG, fmt::format("larger than the limit of {} bytes (max_record_size)", max_record_size));
}

}  // namespace storhfs
