#include "engine/util/error.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <system_error>

#include "engine/util/text.h"

namespace storhfs {
namespace {

/// what() would end at a zero byte in the text that a reason quotes. The escape is printable()'s.
std::string without_zero_bytes(const std::string& reason) {
  return fmt::format("{}", fmt::join(split(reason, '\0'), "\\x00"));
}

}  // namespace

Error::Error(int code, const std::string& reason)
    : std::runtime_error(without_zero_bytes(reason)), code_(code) {}

Error Error::from_os(int code, std::string_view action, std::string_view path) {
  return {code, fmt::format("cannot {} {}: {}", action, path.empty() ? "." : path, errno_text(code))};
}

std::string errno_text(int code) { return std::generic_category().message(code); }

}  // namespace storhfs
