#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <utility>

#include "engine/util/mutex.h"
#include "engine/util/pinned.h"

namespace storhfs {

/// What the daemon holds on someone's behalf.
struct Resources {
  std::uint64_t memory = 0;
  std::uint64_t descriptors = 0;
  std::uint64_t temporary_space = 0;

  friend bool operator==(const Resources&, const Resources&) = default;
};

/// Limits what each user has the daemon hold, so that nobody can use up what the others need. Nothing waits:
/// whoever would pass a limit is refused. Thread-safe, and must outlive its charges.
class UserBudget : Pinned {
 public:
  /// A user's share until it is destroyed. One thread at a time may use it.
  class Charge {
   public:
    /// Of nothing and to nobody. It cannot grow.
    Charge() = default;
    Charge(Charge&& other) noexcept { swap(other); }
    Charge& operator=(Charge&& other) noexcept {
      Charge(std::move(other)).swap(*this);
      return *this;
    }
    Charge(const Charge&) = delete;
    Charge& operator=(const Charge&) = delete;
    ~Charge();

    // Both throw ENOMEM, EMFILE or EDQUOT, and then change nothing. Shrinking never fails.
    void grow(const Resources& more);
    void resize(const Resources& amount);

   private:
    friend class UserBudget;
    void swap(Charge& other) noexcept;

    UserBudget* budget_ = nullptr;
    uid_t user_ = 0;
    Resources amount_;
  };

  /// By what this process and its temporary directory have.
  static Resources usual_limits();

  explicit UserBudget(const Resources& limits) : limits_(limits) {}

  /// Throws as Charge::grow() does.
  [[nodiscard]] Charge charge(uid_t user, const Resources& amount = {});

 private:
  void take(uid_t user, const Resources& held, const Resources& wanted);
  void give_back(uid_t user, const Resources& held);

  const Resources limits_;
  Mutex mutex_;
  std::map<uid_t, Resources> used_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
