#include "engine/os/backdating.h"

#include <sys/xattr.h>
#include <algorithm>
#include <array>

#include "engine/util/random.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

constexpr const char* kMtimeAttribute = "user.storhfs.mtime";
/// The fraction of a second that a backdated file has, so that no other file costs a look at its attributes.
constexpr Duration kBackdatedFraction{747'474'747};

}  // namespace

bool may_be_backdated(WallTime on_disk) {
  return on_disk - std::chrono::floor<std::chrono::seconds>(on_disk) == kBackdatedFraction;
}

WallTime true_mtime(const std::string& path, WallTime on_disk) {
  std::array<char, 24> text{};
  const ssize_t size = ::getxattr(path.c_str(), kMtimeAttribute, text.data(), text.size());
  const auto time =
      parse_number<Duration::rep>({text.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))});
  return time ? WallTime(Duration(*time)) : on_disk;
}

WallTime backdate(const std::string& path, WallTime mtime) {
  using namespace std::chrono;
  const std::string text = std::to_string(mtime.time_since_epoch().count());
  const bool is_noted = ::setxattr(path.c_str(), kMtimeAttribute, text.data(), text.size(), 0) == 0;
  // Which seconds a process has cached cannot be known, so one is drawn from very many. Without the attribute
  // people see the result, and it must stay near.
  const seconds range = is_noted ? seconds(years(1)) : seconds(minutes(10));
  const seconds back = seconds(1) + seconds(random_bits() % static_cast<std::uint64_t>(range.count()));
  return floor<seconds>(mtime) - back + kBackdatedFraction;
}

}  // namespace storhfs
