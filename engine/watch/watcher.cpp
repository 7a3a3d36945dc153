#include "engine/watch/watcher.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <cerrno>

#include "engine/format/temporary_name.h"
#include "engine/os/thread.h"
#include "engine/util/error.h"
#include "engine/watch/limits.h"

namespace storhfs {
namespace {

std::optional<FileStat> stat_if_possible(const Directory& base, const std::string& path) {
  // Whoever reads the path next reports a failure.
  return unless_it_fails([&] { return base.stat_of_checked_path(path); });
}

}  // namespace

WatchSet::~WatchSet() {
  const Lock lock(watcher_.registry_mutex_);
  const auto registered = watcher_.sets_.extract(this);
  if (!registered) return;
  for (auto& [path, watched] : registered.mapped().paths) watcher_.disarm(*this, path, watched);
}

void WatchSet::add(const std::string& path, Interest interest) { watcher_.arm(*this, path, interest); }

void WatchSet::remove(const std::string& path) {
  const Lock lock(watcher_.registry_mutex_);
  if (auto removed = watcher_.paths_of(*this).extract(path)) watcher_.disarm(*this, path, removed.mapped());
}

void WatchSet::renew() {
  const Lock lock(watcher_.registry_mutex_);
  watcher_.renewals_.push_back(weak_from_this());
  watcher_.wake();
}

void WatchSet::catch_up() { watcher_.dispatch(Watcher::Polling::kOneSet, this); }

Watcher::Watcher(const Directory& root, Log& log, const WatchOptions& options)
    : os_(root.os()), log_(log), options_(options), wakeup_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!wakeup_) throw Error::from_os(errno, "create", "an eventfd");
  if (options.mode == WatchMode::kPoll || options.mode == WatchMode::kNone) return;
  if (options.mode == WatchMode::kAuto && !root.on_local_filesystem()) return;
  try {
    inotify_.emplace();
  } catch (const Error& error) {
    const std::string cause = std::string(error.what()) + "; raise fs.inotify.max_user_instances";
    if (options.mode == WatchMode::kInotify) throw Error(error.code(), cause + " or use -o watch=poll");
    log_.warn(cause + ". Polling instead");
  }
}

void Watcher::start() {
  thread_ = start_thread([this] { run(); });
}

void Watcher::stop() {
  stopping_ = true;
  wake();
  if (thread_.joinable()) thread_.join();
}

void Watcher::wake() const { ::eventfd_write(wakeup_.get(), 1); }

std::shared_ptr<WatchSet> Watcher::make_set(const Directory& base, WatchSet::Handler handler) {
  auto set = std::make_shared<WatchSet>(*this, base, std::move(handler));
  const Lock lock(registry_mutex_);
  sets_.emplace(set.get(), Registered{set, {}});
  return set;
}

std::vector<std::shared_ptr<WatchSet>> Watcher::all_sets() {
  std::vector<std::shared_ptr<WatchSet>> sets;
  const Lock lock(registry_mutex_);
  for (const auto& [address, registered] : sets_) {
    if (auto set = registered.set.lock()) sets.push_back(std::move(set));
  }
  return sets;
}

void Watcher::renew_all() {
  for (const auto& set : all_sets()) set->renew();
}

WatchCounts Watcher::counts() {
  const Lock lock(registry_mutex_);
  return {.watched = by_descriptor_.size(), .polled = polled_, .overflows = overflows_};
}

void Watcher::arm(WatchSet& set, const std::string& path, std::optional<Interest> new_interest) {
  if (options_.mode == WatchMode::kNone) return;
  // The lock covers the kernel call, so that no event can be read before its descriptor is known.
  const Lock lock(registry_mutex_);
  Paths& paths = paths_of(set);
  if (!new_interest && !paths.contains(path)) return;
  Watched& watched = paths[path];
  watched.interest = new_interest.value_or(watched.interest);

  bool must_poll = !inotify_;
  std::optional<WatchDescriptor> descriptor;
  try {
    // A missing path needs no watch: its parent's tells when it appears.
    if (const auto file = must_poll ? std::nullopt : set.base_.find_file(path, O_PATH); file && inotify_) {
      must_poll = options_.mode == WatchMode::kAuto && !file->on_local_filesystem();
      if (!must_poll) descriptor = inotify_->add(*file, watched.interest);
    }
  } catch (const Error& error) {
    must_poll = true;
    log_.once(LogLevel::kWarning, "watch " + std::to_string(error.code()),
              std::string(error.what()) + "; polling what cannot be watched");
  }
  if (must_poll ? watched.poll.has_value() : (descriptor && descriptor == watched.descriptor)) return;

  disarm(set, path, watched);
  watched.descriptor = descriptor;
  if (descriptor) by_descriptor_.emplace(*descriptor, std::pair(&set, path));
  if (must_poll) {
    watched.poll.emplace(stat_if_possible(set.base_, path), os_);
    ++set.polled_;
    if (polled_++ == 0) wake();
  }
}

void Watcher::disarm(WatchSet& set, const std::string& path, Watched& watched) {
  if (std::exchange(watched.poll, std::nullopt)) {
    --set.polled_;
    --polled_;
  }
  const auto descriptor = std::exchange(watched.descriptor, std::nullopt);
  if (!descriptor || !inotify_) return;
  auto [at, end] = by_descriptor_.equal_range(*descriptor);
  while (at != end) {
    at = at->second.first == &set && at->second.second == path ? by_descriptor_.erase(at) : std::next(at);
  }
  if (!by_descriptor_.contains(*descriptor)) inotify_->remove(*descriptor);
}

void Watcher::run() {
  Instant next_poll = kNever;
  while (!stopping_) {
    if (next_poll == kNever && polled_ > 0) next_poll = os_.now() + options_.poll_interval;
    const timespec wait = to_timespec(WallTime(std::max(Duration::zero(), next_poll - os_.now())));
    std::array<pollfd, 2> sources = {
        {{wakeup_.get(), POLLIN, 0}, {inotify_ ? inotify_->fd() : -1, POLLIN, 0}}};
    ::ppoll(sources.data(), sources.size(), next_poll == kNever ? nullptr : &wait, nullptr);
    eventfd_t wakeups = 0;
    if (sources[0].revents != 0) ::eventfd_read(wakeup_.get(), &wakeups);

    const bool poll_due = os_.now() >= next_poll;
    dispatch(poll_due ? Polling::kAll : Polling::kNone, nullptr);
    if (poll_due) next_poll = kNever;
    // A save of our own makes several events, and waking us for each would slow it down.
    if (saw_own_write_.exchange(false)) std::this_thread::sleep_for(watch_limits::kPauseAfterOwnWrite);
  }
}

void Watcher::dispatch(Polling polling, WatchSet* set) {
  const Lock lock(dispatch_mutex_);
  Batches batches;
  read_inotify(batches);
  if (polling == Polling::kOneSet) poll(set->shared_from_this(), batches);
  if (polling == Polling::kAll) {
    for (const auto& each : all_sets()) poll(each, batches);
  }
  for (collect_renewals(batches); !batches.empty(); collect_renewals(batches)) {
    for (const auto& [receiver, events] : batches) deliver(*receiver, events);
    batches.clear();
  }
}

void Watcher::read_inotify(Batches& batches) {
  if (!inotify_) return;
  const bool complete = inotify_->read([&](const Inotify::Event& event) {
    if (is_temporary_name(event.name)) saw_own_write_ = true;
    const Lock lock(registry_mutex_);
    for (auto [at, end] = by_descriptor_.equal_range(event.watch); at != end; ++at) {
      if (auto set = at->second.first->weak_from_this().lock()) {
        batches[std::move(set)].push_back(
            {event.kind, at->second.second, std::string(event.name), event.is_directory});
      }
    }
  });
  if (complete) return;
  ++overflows_;
  log_.info("inotify dropped events; rescanning");
  renew_all();
}

void Watcher::poll(const std::shared_ptr<WatchSet>& set, Batches& batches) {
  if (!set->polls()) return;
  std::vector<std::string> paths;
  {
    const Lock lock(registry_mutex_);
    for (const auto& [path, watched] : paths_of(*set)) {
      if (watched.poll) paths.push_back(path);
    }
  }
  for (const std::string& path : paths) {
    const auto stat = stat_if_possible(set->base_, path);
    const Lock lock(registry_mutex_);
    Paths& current = paths_of(*set);
    const auto found = current.find(path);
    if (found == current.end()) continue;
    if (auto& state = found->second.poll; state && state->update(stat, os_)) {
      batches[set].push_back({WatchEvent::Kind::kUnknown, path, {}});
    }
  }
}

void Watcher::collect_renewals(Batches& batches) {
  const Lock lock(registry_mutex_);
  for (const auto& weak : std::exchange(renewals_, {})) {
    auto set = weak.lock();
    if (!set) continue;
    const WatchSet& renewed = *set;
    auto& events = batches[std::move(set)];
    for (const auto& [path, watched] : paths_of(renewed))
      events.push_back({WatchEvent::Kind::kUnknown, path, {}});
  }
}

void Watcher::deliver(WatchSet& set, std::span<const WatchEvent> events) {
  for (const WatchEvent& event : events) {
    if (event.kind == WatchEvent::Kind::kUnknown) arm(set, event.path, std::nullopt);
  }
  try {
    set.handler_(events);
  } catch (const std::exception& error) {
    log_.once(LogLevel::kWarning, error.what(), std::string(error.what()) + "; rescanning until it works");
    // Polling brings the set back here, and arm() then returns it to inotify.
    const Lock lock(registry_mutex_);
    for (auto& [path, watched] : paths_of(set)) {
      disarm(set, path, watched);
      watched.poll.emplace(FileStat(), os_);
      ++set.polled_;
      if (polled_++ == 0) wake();
    }
  }
}

}  // namespace storhfs
