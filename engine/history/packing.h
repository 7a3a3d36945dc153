#pragma once

#include <endian.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "engine/util/error.h"
#include "engine/util/time.h"

namespace storhfs {

// The history's numbers are little-endian. A text is its size in four bytes, and then its bytes.

inline void pack(std::string& out, std::uint64_t number, std::size_t size) {
  const std::uint64_t little = htole64(number);
  out.append(reinterpret_cast<const char*>(&little), size);
}

inline void pack_time(std::string& out, WallTime time) {
  pack(out, static_cast<std::uint64_t>(time.time_since_epoch().count()), 8);
}

inline void pack_text(std::string& out, std::string_view text) {
  pack(out, text.size(), 4);
  out += text;
}

/// Takes them from the front of some bytes. Throws EIO if those end too soon.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] std::size_t left() const { return rest_.size(); }

  std::uint64_t number(std::size_t size) {
    std::uint64_t little = 0;
    std::memcpy(&little, bytes(size).data(), size);
    return le64toh(little);
  }
  std::uint32_t small_number() { return static_cast<std::uint32_t>(number(4)); }
  WallTime time() { return WallTime(Duration(static_cast<std::int64_t>(number(8)))); }
  std::string_view text() { return bytes(number(4)); }
  std::string_view bytes(std::size_t size) {
    if (size > rest_.size()) throw Error(EIO, "an entry of the history is cut short");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

 private:
  std::string_view rest_;
};

}  // namespace storhfs
