#include "engine/os/accounts.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>
#include "engine/util/text.h"

namespace storhfs {

namespace {

constexpr std::size_t kAccountStrings = 16384;

}  // namespace

std::string name_of_user(uid_t user) {
  passwd account{};
  passwd* found = nullptr;
  std::vector<char> strings(kAccountStrings);
  ::getpwuid_r(user, &account, strings.data(), strings.size(), &found);
  return found != nullptr ? account.pw_name : std::to_string(user);
}

std::optional<uid_t> user_named(const std::string& name) {
  passwd account{};
  passwd* found = nullptr;
  std::vector<char> strings(kAccountStrings);
  ::getpwnam_r(name.c_str(), &account, strings.data(), strings.size(), &found);
  return found != nullptr ? account.pw_uid : parse_number<uid_t>(name);
}

Groups groups_of_account(uid_t user) {
  passwd account{};
  passwd* found = nullptr;
  std::vector<char> strings(kAccountStrings);
  if (::getpwuid_r(user, &account, strings.data(), strings.size(), &found) != 0 || found == nullptr)
    return std::nullopt;
  int count = 0;
  ::getgrouplist(account.pw_name, account.pw_gid, nullptr, &count);
  std::vector<gid_t> groups(static_cast<std::size_t>(count));
  ::getgrouplist(account.pw_name, account.pw_gid, groups.data(), &count);
  return groups;
}

bool may_give_group(gid_t group) {
  return ::geteuid() == 0 || ::getegid() == group || ::group_member(group) != 0;
}

}  // namespace storhfs
