#pragma once

#include <cstdint>
#include <string>

namespace storhfs {

struct WatchEvent {
  enum class Kind : std::uint8_t {
    kEntry,    ///< `name` was added to `path`, removed from it or replaced.
    kContent,  ///< The bytes or attributes of `name` changed; of `path` itself, if `name` is empty.
    kUnknown,  ///< Anything in `path` may have changed, and `path` may be another directory now.
  };

  Kind kind;
  std::string path;
  std::string name;
  bool is_directory = false;
};

}  // namespace storhfs
