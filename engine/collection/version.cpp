#include "engine/collection/version.h"

#include <array>

#include "engine/collection/limits.h"
#include "engine/util/hash.h"

namespace storhfs {

std::uint64_t stamp_of(const FileStat& stat) {
  const std::array parts = {stat.inode, static_cast<std::uint64_t>(stat.mtime.time_since_epoch().count())};
  return strong_hash(std::as_bytes(std::span(parts)));
}

Version Version::of(const FileStat& stat, std::string_view bytes) {
  return {stat, strong_hash(bytes.substr(0, collection_limits::kDigestedBytes))};
}

std::optional<Version> Version::of(const ContentPtr& content) {
  if (!content) return std::nullopt;
  return of(content->stat(), content->read(0, collection_limits::kDigestedBytes));
}

}  // namespace storhfs
