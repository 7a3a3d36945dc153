#include "engine/collection/version.h"

#include "engine/util/hash.h"

namespace storhfs {
namespace {

constexpr std::uint64_t kDigestedBytes = std::uint64_t{256} << 10U;

}  // namespace

Version Version::of(const FileStat& stat, std::string_view bytes) {
  return {stat, strong_hash(bytes.substr(0, kDigestedBytes))};
}

std::optional<Version> Version::of(const ContentPtr& content) {
  if (!content) return std::nullopt;
  return of(content->stat(), content->read(0, kDigestedBytes));
}

}  // namespace storhfs
