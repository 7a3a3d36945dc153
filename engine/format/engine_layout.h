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

  /// Its directory in the mount.
  [[nodiscard]] std::string path() const;
  [[nodiscard]] std::string lock_path() const;
  /// 0 for an engine without states. Empty for a queue's own directory, which holds no records.
  [[nodiscard]] std::optional<std::uint8_t> state_number() const;
  friend bool operator==(const Site&, const Site&) = default;
};

}  // namespace storhfs
