#pragma once

#include <string>
#include <string_view>

namespace storhfs {

// Paths inside a store are relative to its root, which is the empty path.

inline std::string join_path(std::string_view directory, std::string_view name) {
  std::string path;
  path.reserve(directory.size() + name.size() + 1);
  path += directory;
  if (!directory.empty() && !name.empty()) path += '/';
  path += name;
  return path;
}

inline std::string_view parent_path(std::string_view path) {
  const auto slash = path.rfind('/');
  return slash == std::string_view::npos ? std::string_view() : path.substr(0, slash);
}

inline std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

inline bool is_at_or_below(std::string_view path, std::string_view directory) {
  return directory.empty() ||
         (path.starts_with(directory) && (path.size() == directory.size() || path[directory.size()] == '/'));
}

inline std::string_view shown_path(std::string_view path) { return path.empty() ? "." : path; }

}  // namespace storhfs
