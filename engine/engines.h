#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/description.h"

namespace storhfs {

class Collection;
class CollectionWriter;
class Directory;
class DurableTree;
class Store;
class WatchSet;

struct Verdict {
  std::uint64_t records = 0;
  std::vector<std::string> problems;
};

/// One row of the table of engines.
struct EngineTraits {
  Engine engine;
  std::string_view name;
  /// What the engine keeps in the collection's directory, apart from names with a leading dot.
  std::array<std::string_view, 3> own_names;
  std::string_view lock_file;
  bool (*recognises)(const Directory& directory);
  /// Null if the mount does not show this engine's records.
  std::shared_ptr<Collection> (*open)(Store& store, const std::string& path,
                                      std::shared_ptr<WatchSet> watches);
  std::unique_ptr<CollectionWriter> (*make_writer)(DurableTree& tree, const std::string& path);
  Verdict (*verify)(const Directory& root, const std::string& path);

  [[nodiscard]] bool owns(std::string_view entry) const;
};

const EngineTraits& traits_of(Engine engine);
std::optional<Engine> engine_named(std::string_view name);

/// The engine whose files are in the directory at `path`. Nothing on disk declares it.
std::optional<Engine> detect_engine(const Directory& root, const std::string& path);
/// Whether an entry of this name can bear on what detect_engine() finds.
bool decides_engine(std::string_view entry);

}  // namespace storhfs
