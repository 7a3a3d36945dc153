#pragma once

#include <map>
#include <set>
#include <vector>

#include "engine/format/engine_layout.h"
#include "engine/os/caller.h"
#include "engine/os/directory.h"

namespace storhfs {

/// Records that storh can read, or might, and that neither the mount nor a snapshot shows.
struct Omission {
  /// The collection, or the symlink or unreadable directory that is in the way.
  std::string path;
  /// The nearest directory that does show: `path` or one above it.
  std::string shown_in;
  std::string reason;

  [[nodiscard]] std::string text() const;
};

/// What a root holds. It is made by listing every directory, buckets too, so mounting makes none.
struct Catalog {
  /// Those that show, parents first and by name.
  std::vector<std::string> directories;
  std::vector<Site> collections;
  std::vector<Omission> omissions;

  /// Of `path` and all below it. The buckets in `whole` are known to leave nothing out, and are not listed.
  static Catalog of(const Caller& caller, const Directory& root, const std::string& path = {},
                    const std::set<std::string>& whole = {});
};

/// The directories that the mount shows, by path. A plain one has no site.
using Outline = std::map<std::string, std::optional<Site>>;

/// Of `path` and all below it, with the states of queues. Unlike a Catalog, it lists no bucket.
Outline outline_of(const Directory& root, const std::string& path = {});

/// Whether an entry that the mount does not show is none of storh's or ours either, such as a SQLite mirror.
bool is_unrelated_name(std::string_view name);
/// The paths of such entries in a directory that the mount shows. Sorted.
std::vector<std::string> unrelated_entries(const Directory& root, const std::string& path);

}  // namespace storhfs
