#pragma once

#include "engine/format/engine_layout.h"
#include "engine/os/directory.h"

#include <vector>

namespace storhfs {

// What one directory of a root is. Nothing on disk declares it. catalog.h does the same for a whole root.

/// The engines that have files in a directory.
struct Occupants {
  /// The one with the best claim comes first: see Usage. Among equals a queue wins, and then a log.
  std::vector<Engine> engines;
  /// False if a change below the directory, and not only in it, could put another engine first.
  bool settled = true;

  static Occupants of(const Directory& root, const std::string& path);

  /// Empty for a plain directory.
  [[nodiscard]] std::optional<Engine> shown() const {
    return engines.empty() ? std::nullopt : std::optional(engines.front());
  }
  /// Whether one of them keeps its own files under this name.
  [[nodiscard]] bool own(std::string_view name) const;
};

inline std::optional<Engine> detect_engine(const Directory& root, const std::string& path) {
  return Occupants::of(root, path).shown();
}

/// What the directory at `path` in the mount is; empty for a plain one.
std::optional<Site> find_site(const Directory& root, const std::string& path);
/// Whether a directory at `path` would be a state, if its parent were a queue.
bool may_be_state(std::string_view path);
/// Whether an entry of this name can bear on a directory's occupants.
bool decides_engine(std::string_view entry);

/// Whether the mount gives this name a meaning of its own, in some directory.
bool is_name_of_the_mount(std::string_view name);
/// Why no directory of this name can show beside these occupants; empty if one can.
std::string why_name_is_hidden(const Occupants& parent, std::string_view name);
/// Why the directory at `path` does not show, although its parent does; empty if it shows.
std::string why_hidden(const Directory& root, const Occupants& parent, const std::string& path);

/// Whether `wanted` holds for a directory at most three levels below `path`. It gives up after a thousand
/// directories, and passes over those that it may not read and those that `enters` rejects.
bool any_directory_near(const Directory& root, const std::string& path,
                        FunctionRef<bool(const std::string&)> wanted,
                        FunctionRef<bool(const std::string&)> enters);

}  // namespace storhfs
