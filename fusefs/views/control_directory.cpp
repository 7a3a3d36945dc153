#include "fusefs/views/control_directory.h"

#include "fusefs/views/generated_file.h"
#include "fusefs/views/name_listing.h"
#include "fusefs/views/stats.h"

namespace storhfs {
namespace {

constexpr std::string_view kStatsName = "stats";

}  // namespace

FileStat ControlDirectory::made_up_stat(mode_t mode) const {
  const WallTime now = context_.store.os().wall_time();
  return {.atime = now,
          .mtime = now,
          .ctime = now,
          .uid = ::geteuid(),
          .gid = ::getegid(),
          .mode = static_cast<std::uint16_t>(mode)};
}

Attributes ControlDirectory::attributes() {
  return {identity_.applied_to(made_up_stat(S_IFDIR | 0555)), kUntilInvalidated};
}

std::optional<Entry> ControlDirectory::lookup(const Caller& /*caller*/, std::string_view name) {
  if (name != kStatsName) return std::nullopt;
  auto content = std::make_shared<Content>(made_up_stat(S_IFREG | 0444), stats_json(context_));
  return uncached_entry(context_, std::make_shared<GeneratedFile>(identity_.child(name), std::move(content)));
}

std::unique_ptr<Handle> ControlDirectory::open_directory(const Caller& /*caller*/) {
  return std::make_unique<NameListing>(identity_, Identity::root(), [identity = identity_] {
    return std::vector<Listing::Name>{{std::string(kStatsName), S_IFREG, identity.child(kStatsName).inode()}};
  });
}

}  // namespace storhfs
