#pragma once

#include <vector>

#include "engine/os/caller.h"

namespace storhfs {

/// If it `catches`, a stop signal interrupts a request to the mount, and ends the process only when this
/// object ends. The same signal once more ends the process at once. SIGPIPE is then ignored from now on.
class SignalledUser final : public ProxyCaller {
 public:
  SignalledUser(const Caller& user, bool catches);
  ~SignalledUser() override;

  [[nodiscard]] bool interrupted() const override;

 private:
  std::vector<int> caught_;
};

}  // namespace storhfs
