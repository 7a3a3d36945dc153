#include "engine/history/recording.h"

#include "engine/history/limits.h"
#include "engine/util/path.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

void writing_history(FunctionRef<void()> work) {
  try {
    work();
  } catch (const Error& error) {
    throw HistoryUnwritable(error);
  }
}

}  // namespace

Recording::~Recording() {
  for (auto& [owner, writer] : writers_) {
    try {
      if (stage_ == Stage::kAdding) writer.cancel();
      if (stage_ == Stage::kChanging) writer.judge();
      if (stage_ == Stage::kConfirmed) writer.confirm();
    } catch (const std::exception&) {
      continue;  // As after a crash, the next writer or reader judges by the store.
    }
  }
}

const std::vector<Ownership>& Recording::directories_down_to(std::string_view path) {
  if (const auto known = directories_.find(path); known != directories_.end()) return known->second;
  std::vector<Ownership> owners =
      path.empty() ? std::vector<Ownership>() : directories_down_to(parent_path(path));
  if (const auto directory = history_.root().find_directory(std::string(path)))
    owners.push_back(Ownership::of(*directory));
  return directories_.emplace(path, std::move(owners)).first->second;
}

/// Root gives an entry to the collection's owner if it tells only of their own files. So a daemon that runs
/// as the application's user knows of root's commands.
uid_t Recording::chapter_owner(const HistoryEntry& entry) const {
  const std::size_t depth = split(collection_, '/').size();
  if (const uid_t self = ::geteuid(); self != 0 || depth >= entry.directories.size()) return self;
  const Ownership& owner = entry.directories[depth];
  const auto is_theirs = [&](const std::optional<RecordImage>& image) {
    return !image || (image->owner.uid == owner.uid && image->owner.gid == owner.gid);
  };
  const bool may_have = is_theirs(entry.before) && is_theirs(entry.after) &&
                        entry.was_readable_by(Caller(owner.uid, owner.gid, 0, std::nullopt));
  return may_have ? owner.uid : 0;
}

void Recording::require_room() {
  if (unchecked_bytes_ > 0) history_.room().require(std::exchange(unchecked_bytes_, 0), need_);
}

WallTime Recording::add(HistoryEntry entry) {
  const Provenance& from = entry.provenance;
  if (!from.room && !from.acknowledged) {
    unchecked_bytes_ += HistoryRoom::kEntryBytes + (entry.before ? entry.before->bytes.size() : 0) +
                        (entry.after ? entry.after->bytes.size() : 0);
  }
  if (!from.undoes.empty() || (from.counterpart && !entry.after)) need_ = HistoryRoom::Need::kUrgent;
  if (unchecked_bytes_ >= history_limits::kWorthWriting) require_room();
  writing_history([&] {
    if (!entry.provenance.operation) entry.provenance.operation = history_.own_operation();
    if (entry.directories.empty()) entry.directories = directories_down_to(parent_path(entry.backing_path));
    // The clock may have been set back since the operation started.
    if (const WallTime started = entry.provenance.operation->started;
        writers_.empty() && started > history_.root().os().wall_time())
      history_.stay_after(started);
    const uid_t owner = chapter_owner(entry);
    ChapterWriter& writer = writers_.try_emplace(owner, history_, collection_, owner).first->second;
    entry.time = entry.provenance.acknowledged.value_or(writer.time());
    const WallTime now = history_.root().os().wall_time();
    entry.clock_reading = now < entry.time ? std::optional(now) : std::nullopt;
    writer.add(entry);
  });
  return entry.time;
}

void Recording::make_durable() {
  require_room();
  writing_history([&] {
    for (auto& [owner, writer] : writers_) writer.sync();
  });
}

}  // namespace storhfs
