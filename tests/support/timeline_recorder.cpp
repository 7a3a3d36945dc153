#include "tests/support/timeline_recorder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/file.h>

#include "engine/util/unique_fd.h"

namespace storhfs::test::concurrent {
namespace {

Act act_of(Style style) {
  if (style == Style::kSynced) return Act::kSyncedSave;
  if (style == Style::kAppended) return Act::kAppend;
  return style == Style::kBroken || style == Style::kCutShort ? Act::kBrokenSave : Act::kSave;
}

int open_flags(Style style) {
  if (style == Style::kAppended) return O_APPEND;
  return style == Style::kTruncateLast ? O_CREAT : O_CREAT | O_TRUNC;
}

int errno_if(bool failed) { return failed ? errno : 0; }

/// Returns the first errno, or 0.
int write_draft(int fd, std::string_view bytes, Style style) {
  // In two pieces, so that drafts which share a buffer would mix.
  const std::size_t first = style == Style::kTruncateFirst ? bytes.size() - 8 : 0;
  for (const std::string_view piece : {bytes.substr(0, first), bytes.substr(first)}) {
    if (!piece.empty() && ::write(fd, piece.data(), piece.size()) < 0) return errno;
  }
  return errno_if(style == Style::kTruncateLast && ::ftruncate(fd, static_cast<off_t>(bytes.size())) != 0);
}

UniqueFd take_storh_lock(const fs::path& collection) {
  UniqueFd lock(::open((collection / ".storh/write.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  EXPECT_EQ(::flock(lock.get(), LOCK_EX), 0);
  return lock;
}

std::optional<std::string> read_if_there(const fs::path& path) {
  return fs::exists(path) ? std::optional(read_file(path)) : std::nullopt;
}

std::vector<fs::path> files_named_after(const RecordId& id, const fs::path& directory) {
  std::vector<fs::path> paths;
  if (!fs::exists(directory)) return paths;
  for (const auto& entry : fs::recursive_directory_iterator(directory)) {
    if (entry.path().filename().string().find(id.text()) != std::string::npos) paths.push_back(entry.path());
  }
  return paths;
}

}  // namespace

fs::path Recorder::shown(Via via) const {
  return stage_.mounts.at(via.mount) / kCollections.at(via.collection) / id_.file_name();
}

fs::path Recorder::fresh_scratch_name(Via via) { return shown(via).concat(fmt::format(".{}~", serial_++)); }

std::string Recorder::fresh_bytes(Style style) {
  const std::uint64_t serial = serial_++;
  if (style == Style::kAppended) return fmt::format("// append {}\n", serial);
  if (style == Style::kBroken) return record_text(id_, fmt::format(R"({{"broken" {}}})", serial));
  if (style == Style::kCutShort)
    return fmt::format("{{\"id\":\"{}\",\"data\":{{\"cut\":{}\n", id_.text(), serial);
  // Some are of one size, and some are not. With one field, a merge too leaves one whole write.
  return record_text(id_, fmt::format(R"({{"w":"{}{}"}})", std::string(serial % 3 * 5, 'w'), serial));
}

void Recorder::note(Event event) {
  event.end = clock_++;
  if (event.opened == 0) event.opened = event.end;
  if (event.commit == 0) event.commit = event.start;
  const std::scoped_lock lock(mutex_);
  events_.push_back(std::move(event));
}

void Recorder::note_call(Act act, Via via, const std::function<int()>& call, std::string bytes) {
  Event event{.act = act, .actor = via.mount, .collection = via.collection, .bytes = std::move(bytes)};
  event.start = clock_++;
  event.error = errno_if(call() != 0);
  note(std::move(event));
}

void Recorder::save(Via via, Style style, const std::function<void()>& meanwhile) {
  Event event{
      .act = act_of(style), .actor = via.mount, .collection = via.collection, .bytes = fresh_bytes(style)};
  event.writes_over = style == Style::kTruncateLast;
  const fs::path path = shown(via);
  event.start = clock_++;
  const int fd = ::open(path.c_str(), O_WRONLY | O_CLOEXEC | open_flags(style), 0666);
  event.error = errno_if(fd < 0);
  if (fd >= 0) {
    event.opened = clock_++;
    event.error = write_draft(fd, event.bytes, style);
    event.handed_over = event.error == 0 || event.error == EBADMSG;
    if (meanwhile) meanwhile();
    event.commit = clock_++;
    if (event.error == 0 && style == Style::kSynced) event.error = errno_if(::fsync(fd) != 0);
    // What the fsync acknowledged, the close cannot take back.
    if (::close(fd) != 0 && event.error == 0 && style != Style::kSynced) event.error = errno;
  }
  note(std::move(event));
}

void Recorder::rename_onto(Via via, bool while_open) {
  const fs::path temporary = fresh_scratch_name(via);
  const fs::path path = shown(via);
  const std::string bytes = fresh_bytes();
  UniqueFd file(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  ASSERT_EQ(file ? write_draft(file.get(), bytes, Style::kTruncateFirst) : errno, 0) << temporary;
  if (!while_open) file.reset();
  note_call(Act::kRenameOnto, via, [&] { return ::rename(temporary.c_str(), path.c_str()); }, bytes);
}

void Recorder::unlink(Via via) {
  const fs::path path = shown(via);
  note_call(Act::kUnlink, via, [&] { return ::unlink(path.c_str()); });
}

void Recorder::move_across(Via via) {
  const fs::path from = shown(via);
  const fs::path to = shown({via.mount, 1 - via.collection});
  note_call(Act::kMoveAcross, via, [&] { return ::rename(from.c_str(), to.c_str()); });
}

void Recorder::move_aside(Via via) {
  const fs::path from = shown(via);
  const fs::path to = fresh_scratch_name(via);
  note_call(Act::kMoveAside, via, [&] { return ::rename(from.c_str(), to.c_str()); });
}

void Recorder::write_outside(Act act, std::size_t collection) {
  const OutsideWriter application(stage_.root / kCollections.at(collection));
  const UniqueFd lock = take_storh_lock(application.path());
  Event event{.act = act, .actor = kApplication, .collection = collection};
  event.start = clock_++;
  event.found = read_if_there(application.path_of(id_));
  if (act == Act::kPut) {
    event.bytes = fresh_bytes();
    application.put(id_, event.bytes);
  } else if (event.found) {
    application.remove(id_);
  } else {
    event.error = ENOENT;
  }
  note(std::move(event));
}

Timeline Recorder::finish() {
  Timeline timeline{.batches = stage_.batches, .events = std::move(events_)};
  for (std::size_t collection = 0; collection < kCollections.size(); ++collection) {
    const OutsideWriter application(stage_.root / kCollections.at(collection));
    const UniqueFd lock = take_storh_lock(application.path());
    timeline.stored.at(collection) = read_if_there(application.path_of(id_));
    application.remove(id_);
  }
  for (const fs::path& path : files_named_after(id_, stage_.root / ".storhfs/scratch")) {
    timeline.scratch.push_back(read_file(path));
    fs::remove(path);
  }
  for (const fs::path& path : files_named_after(id_, stage_.root / ".storhfs/rejected")) {
    timeline.rejected.push_back(read_file(path));
    // Through the mount that counts it among its last 500.
    for (const fs::path& mount : stage_.mounts)
      ::unlink((mount / ".storhfs/rejected" / path.filename()).c_str());
  }
  return timeline;
}

}  // namespace storhfs::test::concurrent
