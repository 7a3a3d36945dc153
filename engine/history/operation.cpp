#include "engine/history/operation.h"

#include <fmt/format.h>

#include <charconv>

#include "engine/util/random.h"

namespace storhfs {

std::string text_of(OperationId id) { return fmt::format("{:016x}", static_cast<std::uint64_t>(id)); }

std::optional<OperationId> parse_operation_id(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, 16);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return OperationId{number};
}

OperationPtr Operation::start(WallTime now, uid_t user, std::string command) {
  return std::make_shared<Operation>(Operation{OperationId{random_bits()},
                                               std::chrono::floor<std::chrono::microseconds>(now), user,
                                               std::move(command)});
}

}  // namespace storhfs
