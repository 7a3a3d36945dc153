#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace storhfs {

enum class Engine : std::uint8_t { kDocuments, kLog, kQueue };

/// What one of storh's engines keeps in a collection's directory.
struct EngineLayout {
  Engine engine;
  std::string_view name;
  /// Its files and directories, apart from names with a leading dot.
  std::array<std::string_view, 3> own_names;
  std::string_view lock_file;
  /// A queue's states. They are directories that only the mount has, and new records go to the first.
  std::span<const std::string_view> states;
  /// Whether its records are lines in shared files. They then have no attributes of their own, and hold
  /// values as PHP would write them.
  bool is_ledger = false;
  bool has_indexes = false;
  /// Whether NAME/partitions/ may hold collections of it that stand for NAME.
  bool has_partitions = false;
  /// Whether storh's processes leave markers in its writers/.
  bool has_writer_markers = false;

  /// Whether its records are jobs, which workers move between the states and must not run twice.
  [[nodiscard]] bool has_jobs() const { return !states.empty(); }
  [[nodiscard]] bool has_state(std::string_view entry) const;
  [[nodiscard]] bool owns(std::string_view entry) const;
};

std::span<const EngineLayout> engine_layouts();
const EngineLayout& layout_of(Engine engine);
std::optional<Engine> engine_named(std::string_view name);

/// A collection, or one state of a queue.
struct Site {
  Engine engine;
  std::string collection;
  std::string state;

  /// What its first record makes of a plain directory.
  static Site of_plain(std::string path) { return {Engine::kDocuments, std::move(path), {}}; }

  [[nodiscard]] const EngineLayout& layout() const { return layout_of(engine); }
  /// Its directory in the mount.
  [[nodiscard]] std::string path() const;
  [[nodiscard]] std::string lock_path() const;
  /// 0 for an engine without states. Empty for a queue's own directory, which holds no records.
  [[nodiscard]] std::optional<std::uint8_t> state_number() const;
  friend bool operator==(const Site&, const Site&) = default;
};

}  // namespace storhfs
