#include "fusefs/vfs/user_budget.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "engine/os/temporary_file.h"
#include "engine/util/error.h"

namespace storhfs {
namespace {

Resources exchanged(const Resources& total, const Resources& out, const Resources& in) {
  return {total.memory - out.memory + in.memory, total.descriptors - out.descriptors + in.descriptors,
          total.temporary_space - out.temporary_space + in.temporary_space};
}

}  // namespace

Resources UserBudget::usual_limits() {
  std::error_code missing;  // Then there is no limit, and making a file there says what is wrong.
  return {.memory = std::uint64_t{512} << 20U,
          .descriptors = static_cast<std::uint64_t>(::sysconf(_SC_OPEN_MAX)) / 4,
          .temporary_space = std::filesystem::space(temporary_directory(), missing).available / 2};
}

UserBudget::Charge UserBudget::charge(uid_t user, const Resources& amount) {
  Charge charge;
  charge.budget_ = this;
  charge.user_ = user;
  charge.resize(amount);
  return charge;
}

void UserBudget::take(uid_t user, const Resources& held, const Resources& wanted) {
  const auto refusal = [&](int code, const std::string& share) {
    return Error(code,
                 fmt::format("user {} would pass their share of the daemon's {}; close some files or end "
                             "some commands first",
                             user, share));
  };
  const Lock lock(mutex_);
  const auto found = used_.find(user);
  const Resources total = exchanged(found != used_.end() ? found->second : Resources(), held, wanted);
  if (total.memory > limits_.memory)
    throw refusal(ENOMEM, fmt::format("memory, {} MiB", limits_.memory >> 20U));
  if (total.descriptors > limits_.descriptors)
    throw refusal(EMFILE, fmt::format("descriptors, {}", limits_.descriptors));
  if (total.temporary_space > limits_.temporary_space)
    throw refusal(EDQUOT, fmt::format("temporary space, {} MiB", limits_.temporary_space >> 20U));
  used_[user] = total;
}

void UserBudget::give_back(uid_t user, const Resources& held) {
  const Lock lock(mutex_);
  const auto found = used_.find(user);
  if (found == used_.end()) return;
  found->second = exchanged(found->second, held, {});
  if (found->second == Resources()) used_.erase(found);
}

UserBudget::Charge::~Charge() {
  if (budget_ != nullptr) budget_->give_back(user_, amount_);
}

void UserBudget::Charge::grow(const Resources& more) { resize(exchanged(amount_, {}, more)); }

void UserBudget::Charge::resize(const Resources& amount) {
  if (amount == amount_) return;
  budget_->take(user_, amount_, amount);
  amount_ = amount;
}

void UserBudget::Charge::swap(Charge& other) noexcept {
  std::swap(budget_, other.budget_);
  std::swap(user_, other.user_);
  std::swap(amount_, other.amount_);
}

}  // namespace storhfs
