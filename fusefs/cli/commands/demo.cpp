#include <fmt/format.h>

#include <filesystem>

#include "engine/util/text.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/demo_store.h"
#include "fusefs/cli/usage_error.h"

namespace storhfs {

int run_demo(const Arguments& arguments) {
  constexpr std::uint64_t kMostPages = 10'000'000;
  std::uint64_t pages = 200;
  for (const std::string& text : arguments.values("records")) {
    pages = parse_count(text).value_or(kMostPages + 1);
    if (pages > kMostPages) {
      throw UsageError(
          fmt::format("invalid value '{}' for --records; give a number from 0 to {}", text, kMostPages));
    }
  }
  const std::string& path = arguments.operands()[0];
  std::error_code error;
  std::filesystem::create_directories(path, error);
  const bool empty = !error && std::filesystem::is_empty(path, error);
  if (error) throw Error::from_os(error.value(), "create", path);
  if (!empty) throw Error(ENOTEMPTY, path + " is not empty; give a new or empty directory");

  Os os;
  make_demo_store(Directory::open_root(os, path), pages);
  fmt::print("Made a demo store in {}, with {} records in pages.\n", path, pages);
  return 0;
}

}  // namespace storhfs
