#include "fusefs/save/saves.h"

#include <fmt/format.h>

#include <thread>

#include "engine/durable/journal.h"
#include "engine/durable/state_directory.h"
#include "engine/format/detection.h"
#include "engine/history/chapter_writer.h"
#include "engine/history/expiry.h"
#include "engine/store/late_description.h"
#include "engine/util/path.h"
#include "fusefs/pending/limits.h"
#include "fusefs/save/limits.h"

namespace storhfs {

Saves::Saves(Workspace& workspace, const WriteOptions& options, const BackgroundWork& background,
             LockRetries& lock_retries)
    : workspace_(workspace),
      options_(options),
      background_(background),
      lock_retries_(lock_retries),
      refusals_(workspace.tree(), background.log, options.mount_point),
      authors_(workspace.root(), options.conflict),
      scratch_(workspace.tree()),
      budget_(workspace.tree(), options.draft_memory) {
  workspace.history().follow(options.history.applied_to(HistorySettings::stored_in(workspace.root())));
}

std::shared_ptr<DirectorySaves> Saves::of(const std::string& path) {
  const DraftServices drafting{names_, budget_, workspace_.root().os(), background_.log,
                               options_.max_record_size};
  const Lock lock(mutex_);
  if (const auto found = directories_.find(path); found != directories_.end()) return found->second;
  sweeper_.sweep(directories_, [](const auto& each) { return each.use_count() == 1 && each->is_idle(); });
  auto made = std::make_shared<DirectorySaves>(workspace_, path, refusals_, authors_, options_, background_,
                                               drafting);
  made->on_becoming_state = [this](const std::string& state) { scratch_.outlast_directory(state); };
  return directories_[path] = std::move(made);
}

std::shared_ptr<DirectorySaves> Saves::find(const std::string& path) {
  const Lock lock(mutex_);
  const auto found = directories_.find(path);
  return found == directories_.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<DirectorySaves>> Saves::at_and_below(const std::string& path) {
  std::vector<std::shared_ptr<DirectorySaves>> below;
  const Lock lock(mutex_);
  for (const auto& [other, directory] : directories_) {
    if (is_at_or_below(other, path)) below.push_back(directory);
  }
  return below;
}

void Saves::sync(const Caller& caller, const std::string& path) {
  const auto below = at_and_below(path);
  for (const auto& directory : below) directory->flusher.flush_all(caller);
  for (const auto& directory : below) directory->flusher.report_late_failure();
}

void Saves::settle(const Caller& caller, const std::string& path) {
  // A removal must wait out its delay, since it may be the first half of a save.
  const Os& os = workspace_.root().os();
  const Instant began = os.now();
  for (const auto& directory : at_and_below(path)) {
    std::uint64_t newest = 0;
    for (const PendingChange& change : directory->overlay.select(
             [&](const PendingChange& each) { return each.due < began + save_limits::kLongestSettling; }))
      newest = std::max(newest, change.serial);
    const auto is_awaited = [&](const PendingChange& change) {
      return change.is_removal() && change.serial <= newest;
    };
    for (directory->flusher.flush_saves_and_due(caller);
         directory->overlay.has(is_awaited) && os.now() < began + 2 * save_limits::kLongestSettling;
         directory->flusher.flush_saves_and_due(caller)) {
      std::this_thread::sleep_for(pending_limits::kTick / 5);
    }
  }
}

void Saves::recover(const Caller& caller, const std::string& path) {
  try {
    ChapterWriter::recover(workspace_.history(), path);
    recover_take_over(caller, workspace_, path);
    if (!find_site(workspace_.root(), path)) {
      Journal::discard(workspace_.root(), path);
      return;
    }
    of(path)->writer.current()->recover(caller);
    background_.log.info(
        fmt::format("checked {} for what an earlier storhfs left unfinished", shown_path(path)));
  } catch (const Error& error) {
    background_.log.warn(fmt::format("cannot recover {}: {}", shown_path(path), error.what()));
  }
}

void Saves::expire_history() {
  using namespace std::chrono_literals;
  History& history = workspace_.history();
  try {
    trim_history(history);
  } catch (const Error& error) {
    background_.log.write(LogLevel::kDebug, fmt::format("cannot trim the history: {}", error.what()));
  }
  background_.scheduler.after(std::clamp<Duration>(history.settings().chapter_age(), 1s, 1h),
                              [this] { expire_history(); });
}

void Saves::keep_history() {
  const HistorySettings settings = workspace_.history().settings();
  try {
    settings.store_in(workspace_.tree());
  } catch (const Error& error) {
    background_.log.warn(
        fmt::format("commands will not follow this mount's history settings: {}", error.what()));
  }
  if (settings.is_on()) background_.scheduler.after({}, [this] { expire_history(); });
}

void Saves::recover() {
  try {
    StateDirectory(workspace_.tree()).require_known_format();
    background_.scheduler.after({}, [this] { workspace_.snapshots().sweep(); });
    background_.scheduler.after({}, [this] { scratch_.open_up_directories(); });
    const auto damaged = [&](const Error& error) { background_.log.warn(error.what()); };
    for (const std::string& path : Journal::collections(workspace_.root(), damaged)) {
      try {
        recover(CallerWithPatience(Caller(), save_limits::kRecoveryPatience), path);
      } catch (const LockBusy&) {
        background_.scheduler.after({}, [this, path] {
          background_.run([this, path](const Caller& caller) { recover(caller, path); });
        });
      }
    }
  } catch (const Error& error) {
    if (error.code() != EACCES) throw;
    background_.log.info(fmt::format("{}; saves will be refused", error.what()));
  }
}

}  // namespace storhfs
