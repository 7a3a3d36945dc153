#include "engine/format/temporary_name.h"

#include "engine/util/random.h"

#include <fmt/format.h>

namespace storhfs {
namespace {

constexpr std::string_view kTemporaryStart = ".storhfs-";
constexpr std::string_view kTemporaryEnd = ".new";

}  // namespace

std::string temporary_name() {
  return fmt::format("{}{:016x}{}", kTemporaryStart, random_bits(), kTemporaryEnd);
}

bool is_temporary_name(std::string_view name) {
  return name.starts_with(kTemporaryStart) && name.ends_with(kTemporaryEnd);
}

}  // namespace storhfs
