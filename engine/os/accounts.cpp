#include "engine/os/accounts.h"

#include <grp.h>
#include <pwd.h>

namespace storhfs {

Groups groups_of_account(uid_t user) {
  passwd account{};
  passwd* found = nullptr;
  std::vector<char> strings(16384);
  if (::getpwuid_r(user, &account, strings.data(), strings.size(), &found) != 0 || found == nullptr)
    return std::nullopt;
  int count = 0;
  ::getgrouplist(account.pw_name, account.pw_gid, nullptr, &count);
  std::vector<gid_t> groups(static_cast<std::size_t>(count));
  ::getgrouplist(account.pw_name, account.pw_gid, groups.data(), &count);
  return groups;
}

}  // namespace storhfs
