#pragma once

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/format/record_id.h"
#include "engine/util/hash.h"
#include "engine/util/sweeper.h"

namespace storhfs {

/// A record, or without an id the collection's description.
using SavedName = std::optional<RecordId>;

/// After a refused save an editor writes its backup back. The record was never harmed, so that could only
/// undo what the application has written since. This knows such a save by its bytes. Thread-safe.
class PutBacks {
 public:
  static constexpr Duration kWindow = std::chrono::seconds(30);

  /// Someone has made a copy of this version by renaming or linking it.
  void backed_up(const SavedName& saved_name, std::string_view bytes, Instant now) {
    note(saved_name, bytes, now, false);
  }
  /// `base` is the version that the refused save began from, if any.
  void refused(const SavedName& saved_name, std::optional<std::string_view> base, Instant now) {
    note(saved_name, base, now, true);
  }

  void forget(const SavedName& saved_name) {
    const std::scoped_lock lock(mutex_);
    slots_.erase(saved_name);
  }

  [[nodiscard]] bool expects(const SavedName& saved_name, std::string_view bytes, Instant now) {
    const std::scoped_lock lock(mutex_);
    const auto found = slots_.find(saved_name);
    return found != slots_.end() && found->second.refused && now < found->second.until &&
           std::ranges::count(found->second.hashes, strong_hash(bytes)) > 0;
  }

 private:
  struct Expected {
    std::vector<std::uint64_t> hashes;
    Instant until;
    bool refused = false;
  };

  void note(const SavedName& saved_name, std::optional<std::string_view> bytes, Instant now, bool refused) {
    const std::scoped_lock lock(mutex_);
    sweeper_.sweep(slots_, [&](const Expected& each) { return each.until <= now; });
    Expected& expected = slots_[saved_name];
    if (!refused || expected.until <= now) expected = {};
    // The backup, and the base of the latest attempt.
    expected.hashes.resize(std::min<std::size_t>(expected.hashes.size(), 1));
    if (bytes) expected.hashes.push_back(strong_hash(*bytes));
    expected.until = now + kWindow;
    expected.refused = refused;
  }

  std::mutex mutex_;  // Guards all below.
  std::map<SavedName, Expected> slots_;
  Sweeper sweeper_;
};

}  // namespace storhfs
