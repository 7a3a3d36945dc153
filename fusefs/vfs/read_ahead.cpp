#include "fusefs/vfs/read_ahead.h"

#include <algorithm>

#include "engine/util/error.h"
#include "engine/util/scope_exit.h"
#include "fusefs/vfs/limits.h"

namespace storhfs {

void ReadAhead::start() {
  sender_.after({}, [this] { kernel_.prepare_thread(); });
  sender_.start();
  reader_.start();
}

void ReadAhead::stop() {
  reader_.stop();
  sender_.stop();
}

void ReadAhead::note_read(NodeId node, const RecordVersion& version, Identity directory,
                          const std::shared_ptr<Collection>& collection) {
  nodes_.note_open(node);
  const Position now{directory.child(version.id).inode(), version.id, node};
  const Lock lock(mutex_);
  if (scan_.directory != version.shown_in()) scan_ = {version.shown_in(), directory, collection};
  scan_.by_name = now.id > scan_.last.id ? scan_.by_name + 1 : 0;
  scan_.by_inode = now.inode > scan_.last.inode ? scan_.by_inode + 1 : 0;
  scan_.last = now;
  if (std::max(scan_.by_name, scan_.by_inode) >= vfs_limits::kReadsThatMakeAScan &&
      !std::exchange(running_, true))
    reader_.after({}, [this] { run(); });
}

ReadAhead::Scan ReadAhead::current_scan() {
  const Lock lock(mutex_);
  return scan_;
}

void ReadAhead::plan(const Scan& scan, bool by_inode) {
  // It takes a pass over all nodes, so the larger the last plan, the more reads it must have missed.
  if (misses_++ < plan_.size() / 1000) return;
  misses_ = 0;
  plan_ = {};
  planned_for_ = {scan.directory, by_inode};
  for (const auto& [node, id] : nodes_.unopened_records(scan.directory))
    plan_.push_back({by_inode ? scan.identity.child(id).inode() : 0, id, node});
  std::ranges::sort(plan_);
}

void ReadAhead::run() {
  const ScopeExit done([&] {
    const Lock lock(mutex_);
    running_ = false;
  });
  Scan scan = current_scan();
  const auto collection = scan.collection.lock();
  const bool by_inode = scan.by_inode > scan.by_name;
  const auto position = [&] {
    return Position{by_inode ? scan.last.inode : 0, scan.last.id, scan.last.node};
  };
  if (planned_for_ != std::pair(scan.directory, by_inode) || !std::ranges::binary_search(plan_, position()))
    plan(scan, by_inode);
  for (std::size_t next = 0; collection && planned_for_ == std::pair(scan.directory, by_inode);
       scan = current_scan()) {
    // What is right in front of the scan would not arrive in time.
    const auto reached =
        static_cast<std::size_t>(std::ranges::upper_bound(plan_, position()) - plan_.begin());
    next = std::max(next, reached + (2 * vfs_limits::kRecordsAtOnce));
    if (next >= std::min(plan_.size(), reached + vfs_limits::kRecordsAhead) ||
        unsent_ > vfs_limits::kRecordsAhead)
      return;
    const auto records =
        std::span(plan_).subspan(next, std::min(vfs_limits::kRecordsAtOnce, plan_.size() - next));
    send(*collection, records);
    next += records.size();
  }
}

void ReadAhead::send(Collection& collection, std::span<const Position> records) {
  std::vector<std::pair<NodeId, std::string>> pages;
  for (const Position& record : records) {
    try {
      if (!nodes_.note_open(record.node)) continue;
      const FileStat stat = std::get<RecordVersion>(nodes_.find(record.node)).stat;
      const ContentPtr content =
          stat.size <= vfs_limits::kLargestOffered ? collection.hold(record.id) : nullptr;
      if (content && content->stat().same_version(stat)) pages.emplace_back(record.node, content->read_all());
    } catch (const Error&) {
      continue;  // The scan meets it by itself.
    }
  }
  unsent_ += pages.size();
  sender_.after({}, [this, pages = std::move(pages)] {
    for (const auto& [node, bytes] : pages) kernel_.store_pages(node, bytes);
    unsent_ -= pages.size();
  });
}

}  // namespace storhfs
