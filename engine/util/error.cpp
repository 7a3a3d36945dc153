#include "engine/util/error.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <system_error>

namespace storhfs {

Error Error::from_os(int code, std::string_view action, std::string_view path) {
  return {code, fmt::format("cannot {} {}: {}", action, path.empty() ? "." : path, errno_text(code))};
}

std::string errno_text(int code) { return std::generic_category().message(code); }

}  // namespace storhfs
