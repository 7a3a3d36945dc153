#pragma once

#include <iosfwd>
#include <map>
#include <optional>
#include <vector>

#include "engine/os/directory.h"

namespace storhfs {

/// Who held and who waited for each flock on this machine at one moment, as far as /proc shows them.
class LockTable {
 public:
  struct Users {
    std::optional<pid_t> holder;
    std::vector<pid_t> waiters;
  };

  static LockTable read();
  /// `listing` is in the format of /proc/locks.
  static LockTable parse(std::istream& listing);

  [[nodiscard]] Users users_of(const Directory& root, const std::string& path) const;
  /// Such as "pages/.storh/write.lock, which php (pid 7, user www-data) holds".
  [[nodiscard]] std::string lock_with_holder(const Directory& root, const std::string& path) const;

 private:
  /// By inode number, and then by device as /proc spells it.
  std::map<std::uint64_t, std::map<std::string, Users>> users_;
};

}  // namespace storhfs
