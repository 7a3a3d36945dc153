#include "engine/os/acl.h"

#include <endian.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <cstring>
#include <optional>

namespace storhfs {
namespace {

/// Where in the mode this entry's rights are.
std::optional<unsigned> shift_in_mode(const Acl& acl, const Acl::Entry& entry) {
  if (entry.tag == ACL_USER_OBJ) return 6;
  if (entry.tag == (acl.is_extended() ? ACL_MASK : ACL_GROUP_OBJ)) return 3;
  return entry.tag == ACL_OTHER ? std::optional(0U) : std::nullopt;
}

}  // namespace

Acl Acl::from_attribute(std::string_view bytes) {
  Acl acl;
  posix_acl_xattr_entry raw{};
  for (auto at = sizeof(posix_acl_xattr_header); at + sizeof raw <= bytes.size(); at += sizeof raw) {
    std::memcpy(&raw, &bytes[at], sizeof raw);
    acl.entries.push_back({le16toh(raw.e_tag), le16toh(raw.e_perm), le32toh(raw.e_id)});
  }
  return acl;
}

std::string Acl::attribute() const {
  std::string bytes;
  const auto append = [&](const auto& raw) { bytes.append(reinterpret_cast<const char*>(&raw), sizeof raw); };
  append(posix_acl_xattr_header{htole32(POSIX_ACL_XATTR_VERSION)});
  for (const Entry& entry : entries) {
    append(posix_acl_xattr_entry{htole16(static_cast<std::uint16_t>(entry.tag)),
                                 htole16(static_cast<std::uint16_t>(entry.rights)), htole32(entry.id)});
  }
  return bytes;
}

mode_t Acl::mode() const {
  mode_t bits = 0;
  for (const Entry& entry : entries) {
    if (const auto shift = shift_in_mode(*this, entry)) bits |= entry.rights << *shift;
  }
  return bits;
}

Acl Acl::with_mode(mode_t mode) const {
  constexpr auto kNoId = static_cast<std::uint32_t>(ACL_UNDEFINED_ID);
  Acl changed =
      empty() ? Acl{{{ACL_USER_OBJ, 0, kNoId}, {ACL_GROUP_OBJ, 0, kNoId}, {ACL_OTHER, 0, kNoId}}} : *this;
  for (Entry& entry : changed.entries) {
    if (const auto shift = shift_in_mode(changed, entry)) entry.rights = mode >> *shift & S_IRWXO;
  }
  return changed;
}

}  // namespace storhfs
