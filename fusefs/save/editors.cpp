#include "fusefs/save/editors.h"

#include <fmt/core.h>

#include <thread>
#include "engine/durable/journal.h"
#include "engine/format/detection.h"
#include "engine/os/file_lock.h"
#include "engine/snapshot/snapshots.h"
#include "engine/util/path.h"

namespace storhfs {

Editor& Editors::of(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  return editors_.try_emplace(path, services_, path).first->second;
}

Editor* Editors::find(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  const auto found = editors_.find(path);
  return found == editors_.end() ? nullptr : &found->second;
}

std::vector<Editor*> Editors::at_and_below(const std::string& path) {
  std::vector<Editor*> below;
  const std::scoped_lock lock(mutex_);
  for (auto& [other, editor] : editors_) {
    if (path.empty() || other == path || other.starts_with(path + '/')) below.push_back(&editor);
  }
  return below;
}

void Editors::sync(const Caller& caller, const std::string& path) {
  const auto below = at_and_below(path);
  for (Editor* editor : below) editor->flush(caller, true);
  for (Editor* editor : below) editor->report_late_failure();
}

void Editors::settle(const Caller& caller) {
  // A removal must wait out its delay, since it may be the first half of a save.
  const Instant now = services_.store.os().now();
  Instant last = now;
  for (Editor* editor : at_and_below("")) {
    for (const auto& removal : editor->pending().select([](const auto& change) { return !change.content; })) {
      if (removal.due < now + std::chrono::seconds(2)) last = std::max(last, removal.due);
    }
  }
  std::this_thread::sleep_for(last - now);
  for (Editor* editor : at_and_below("")) editor->flush_until(caller, last);
}

void Editors::recover(const std::string& path, Duration patience) {
  const Store& store = services_.store;
  try {
    if (!find_site(store.root(), path)) {
      Journal::discard(store.root(), path);
      return;
    }
    const Caller self;
    of(path).writer()->recover(CallerWithPatience(self, patience));
    store.log().info(fmt::format("checked {} for what an earlier storhfs left unfinished", shown_path(path)));
  } catch (const LockBusy&) {
    constexpr Duration kPause = std::chrono::milliseconds(100);
    services_.scheduler.after(kPause, [this, path, kPause] { recover(path, kPause); });
  } catch (const Error& error) {
    store.log().warn(fmt::format("cannot recover {}: {}", shown_path(path), error.what()));
  }
}

void Editors::recover() {
  Store& store = services_.store;
  try {
    StateDirectory(store.tree()).require_known_format();
    services_.scheduler.after({}, [&store] { store.workspace().snapshots().sweep(); });
    const auto damaged = [&](const Error& error) { store.log().warn(error.what()); };
    for (const std::string& path : Journal::collections(store.root(), damaged))
      recover(path, std::chrono::milliseconds(500));
  } catch (const Error& error) {
    if (error.code() != EACCES) throw;
    store.log().info(fmt::format("{}; saves will be refused", error.what()));
  }
}

}  // namespace storhfs
