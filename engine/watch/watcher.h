#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <thread>
#include <unordered_map>
#include <vector>

#include "engine/os/directory.h"
#include "engine/util/log.h"
#include "engine/util/mutex.h"
#include "engine/watch/inotify.h"
#include "engine/watch/poll_state.h"

namespace storhfs {

enum class WatchMode : std::uint8_t { kAuto, kInotify, kPoll, kNone };

struct WatchOptions {
  WatchMode mode = WatchMode::kAuto;
  Duration poll_interval = std::chrono::seconds(1);
};

struct WatchCounts {
  std::uint64_t watched = 0;
  std::uint64_t polled = 0;
  std::uint64_t overflows = 0;
};

class Watcher;

/// Paths whose events go, in batches, to one handler. Handlers never run at the same time.
class WatchSet : public std::enable_shared_from_this<WatchSet>, Pinned {
 public:
  using Handler = std::function<void(std::span<const WatchEvent>)>;

  WatchSet(Watcher& watcher, const Directory& base, Handler handler)
      : watcher_(watcher), base_(base), handler_(std::move(handler)) {}
  ~WatchSet();

  /// Watches whatever is at `path` now. Call it before reading the path, and again after it was replaced.
  /// What inotify cannot watch is polled.
  void add(const std::string& path, Interest interest = Interest::kEverything);
  void remove(const std::string& path);
  /// Has kUnknown delivered for every path.
  void renew();
  /// Returns once the changes made before the call have been handled. Not for use in a handler.
  void catch_up();

  [[nodiscard]] bool polls() const { return polled_ > 0; }

 private:
  friend class Watcher;

  Watcher& watcher_;
  const Directory& base_;
  Handler handler_;
  std::atomic<std::size_t> polled_ = 0;
};

/// Learns of changes to the store, through inotify or by polling, and hands them to watch sets.
class Watcher : Pinned {
 public:
  Watcher(const Directory& root, Log& log, const WatchOptions& options);
  ~Watcher() { stop(); }

  /// Without the thread, events are handled only in catch_up().
  void start();
  void stop();

  std::shared_ptr<WatchSet> make_set(const Directory& base, WatchSet::Handler handler);
  void renew_all();
  /// WatchSet::catch_up() for every set.
  void catch_up() { dispatch(Polling::kAll, nullptr); }

  [[nodiscard]] WatchMode mode() const { return inotify_ ? WatchMode::kInotify : WatchMode::kPoll; }
  [[nodiscard]] Duration poll_interval() const { return options_.poll_interval; }
  [[nodiscard]] WatchCounts counts();

 private:
  friend class WatchSet;
  enum class Polling : std::uint8_t { kNone, kOneSet, kAll };
  using Batches = std::map<std::shared_ptr<WatchSet>, std::vector<WatchEvent>>;
  struct Watched {
    Interest interest = Interest::kEverything;
    std::optional<WatchDescriptor> descriptor;
    std::optional<PollState> poll;
  };
  using Paths = std::map<std::string, Watched>;
  struct Registered {
    std::weak_ptr<WatchSet> set;
    Paths paths;
  };

  void run();
  void wake() const;
  void dispatch(Polling polling, WatchSet* set);
  void read_inotify(Batches& batches);
  void poll(const std::shared_ptr<WatchSet>& set, Batches& batches);
  void collect_renewals(Batches& batches);
  void deliver(WatchSet& set, std::span<const WatchEvent> events);
  std::vector<std::shared_ptr<WatchSet>> all_sets();

  Paths& paths_of(const WatchSet& set) REQUIRES(registry_mutex_) { return sets_.at(&set).paths; }
  void arm(WatchSet& set, const std::string& path, std::optional<Interest> new_interest);
  void disarm(WatchSet& set, const std::string& path, Watched& watched) REQUIRES(registry_mutex_);

  Os& os_;
  Log& log_;
  WatchOptions options_;
  std::optional<Inotify> inotify_;
  UniqueFd wakeup_;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> saw_own_write_ = false;
  std::atomic<std::size_t> polled_ = 0;
  std::atomic<std::uint64_t> overflows_ = 0;

  Mutex dispatch_mutex_;  // Held while handlers run.
  Mutex registry_mutex_;  // Never drop a set's last reference under it.
  std::unordered_map<const WatchSet*, Registered> sets_ GUARDED_BY(registry_mutex_);
  std::unordered_multimap<WatchDescriptor, std::pair<WatchSet*, std::string>> by_descriptor_
      GUARDED_BY(registry_mutex_);
  std::vector<std::weak_ptr<WatchSet>> renewals_ GUARDED_BY(registry_mutex_);
  std::jthread thread_;
};

}  // namespace storhfs
