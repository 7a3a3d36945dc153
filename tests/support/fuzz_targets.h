#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace storhfs::test {

/// One for each parser. `run` throws std::logic_error if a property does not hold.
struct FuzzTarget {
  std::string_view name;
  void (*run)(std::string_view input);
  std::string seed;
};

std::vector<FuzzTarget> fuzz_targets();

}  // namespace storhfs::test
