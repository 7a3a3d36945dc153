#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <map>
#include <span>
#include "engine/format/description.h"
#include "engine/util/function_ref.h"

namespace storhfs {

class Caller;
class Collection;
class CollectionWriter;
class Directory;
class DirectoryMirror;
class Freezer;
class LedgerFormat;
class Store;
class WatchSet;
class Workspace;

/// A collection, or one of the states in which the mount shows its records.
struct Site {
  Engine engine;
  std::string collection;
  std::string state;

  /// Which of the engine's sets of records is shown here. Empty where they are all in states.
  [[nodiscard]] std::optional<std::uint8_t> state_number() const;
  friend bool operator==(const Site&, const Site&) = default;
};

struct WriterOptions {
  std::uint64_t max_segment_bytes = std::uint64_t{1} << 20U;
};

struct Verdict {
  std::uint64_t records = 0;
  std::vector<std::string> problems;
};

struct Statistics {
  std::vector<std::pair<std::string, std::uint64_t>> counts;
  /// Files in each, for an engine that has buckets.
  std::map<std::string, std::uint64_t> buckets;
};

/// One row of the table of engines.
struct EngineTraits {
  Engine engine;
  std::string_view name;
  /// What the engine keeps in the collection's directory, apart from names with a leading dot.
  std::array<std::string_view, 3> own_names;
  std::string_view lock_file;
  /// Directories that only the mount has. New records go to the first.
  std::span<const std::string_view> states;
  bool (*recognises)(const Directory& directory);
  std::shared_ptr<Collection> (*open)(Store& store, const Site& site, std::shared_ptr<WatchSet> watches);
  std::unique_ptr<CollectionWriter> (*make_writer)(Workspace& workspace, const Site& site,
                                                   const WriterOptions& options);
  Verdict (*verify)(const Caller& caller, const Directory& root, const Site& site);
  Statistics (*measure)(const Caller& caller, const Directory& root, const Site& site);
  std::unique_ptr<Freezer> (*make_freezer)(Workspace& workspace, const Site& site, DirectoryMirror& top);
  /// Null unless it is a ledger.
  std::unique_ptr<LedgerFormat> (*make_format)(const Directory& root, const std::string& path);

  [[nodiscard]] bool has_state(std::string_view entry) const;
  [[nodiscard]] bool owns(std::string_view entry) const;
};

const EngineTraits& traits_of(Engine engine);
std::optional<Engine> engine_named(std::string_view name);

/// The engine whose files are in the directory at `path`. Nothing on disk declares it.
std::optional<Engine> detect_engine(const Directory& root, const std::string& path);
/// What the directory at `path` in the mount is; empty for a plain one.
std::optional<Site> find_site(const Directory& root, const std::string& path);
/// Whether a directory at `path` would be a state, if its parent had the right engine.
bool may_be_state(std::string_view path);
/// Whether an entry of this name can bear on what detect_engine() finds.
bool decides_engine(std::string_view entry);

/// Whether a subdirectory of this name shows, in a collection of this engine or in a plain directory.
bool may_be_shown(std::optional<Engine> parent, std::string_view name);
/// Visits `path` and the directories that show below it, parents first and by name. It enters those for which
/// `visit` returns true, and that it may read, unless that is to be an error.
void for_each_directory(const Directory& root, const std::string& path, bool skip_unreadable,
                        FunctionRef<bool(const std::string& path, std::optional<Engine>)> visit);

}  // namespace storhfs
