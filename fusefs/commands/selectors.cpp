#include "fusefs/commands/selectors.h"

#include <algorithm>

#include "engine/os/accounts.h"
#include "fusefs/views/spelling.h"

namespace storhfs {

Selectors selectors_of(const TaskRequest& request, WallTime now) {
  Selectors chosen;
  if (const auto text = request.find("op")) {
    chosen.operation = parse_operation_id(*text);
    if (!chosen.operation)
      throw Error(EINVAL, "'" + *text + "' is no operation's id; storhfs history shows them");
  }
  if (const auto text = request.find("since")) {
    // Nanoseconds end in the year 2262.
    constexpr std::chrono::milliseconds kLatest = std::chrono::years(290);
    const Moment moment = parse_moment(*text);
    const auto today = std::chrono::floor<std::chrono::milliseconds>(now.time_since_epoch());
    chosen.since = WallTime(std::clamp(moment.is_ago ? today - moment.value : moment.value, {}, kLatest));
  }
  if (const auto name = request.find("user")) {
    chosen.user = user_named(*name);
    if (!chosen.user) throw Error(EINVAL, "there is no user named '" + *name + "'; give a name or a number");
  }
  return chosen;
}

}  // namespace storhfs
