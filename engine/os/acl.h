#pragma once

#include <sys/types.h>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace storhfs {

enum class AclKind : std::uint8_t { kAccess, kDefault };

/// The extended attribute that holds it.
constexpr const char* attribute_name(AclKind kind) {
  return kind == AclKind::kAccess ? "system.posix_acl_access" : "system.posix_acl_default";
}

/// A POSIX ACL. An empty one leaves it all to the mode.
struct Acl {
  struct Entry {
    unsigned tag;
    unsigned rights;
    std::uint32_t id;

    friend bool operator==(const Entry&, const Entry&) = default;
  };

  /// In the order in which POSIX tries them.
  std::vector<Entry> entries;

  static Acl from_attribute(std::string_view bytes);
  [[nodiscard]] std::string attribute() const;

  [[nodiscard]] bool empty() const { return entries.empty(); }
  /// Whether it says more than a mode could.
  [[nodiscard]] bool is_extended() const { return entries.size() > 3; }
  /// The mode that goes with it.
  [[nodiscard]] mode_t mode() const;
  /// As chmod would leave it. An empty one gets the three entries that stand for `mode`.
  [[nodiscard]] Acl with_mode(mode_t mode) const;

  friend bool operator==(const Acl&, const Acl&) = default;
};

}  // namespace storhfs
