// libFuzzer's entry point. FUZZ_TARGET in the environment names the parser.
#include <algorithm>
#include <cstdlib>

#include "tests/support/fuzz_targets.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using storhfs::test::FuzzTarget;
  static const FuzzTarget target = [] {
    const auto targets = storhfs::test::fuzz_targets();
    const char* name = ::secure_getenv("FUZZ_TARGET");
    return targets.at(static_cast<std::size_t>(
        std::ranges::find(targets, name != nullptr ? name : "", &FuzzTarget::name) - targets.begin()));
  }();
  // Each input is also tried inside a valid one, in place of a seed corpus.
  const std::string_view input(data, size);
  target.run(input);
  if (size >= 2) {
    const std::size_t at = static_cast<unsigned char>(input[0]) % target.seed.size();
    target.run(
        std::string(target.seed).replace(at, static_cast<unsigned char>(input[1]) % 8, input.substr(2)));
  }
  return 0;
}
