#pragma once

#include <unordered_set>

#include "engine/history/entry_codec.h"
#include "engine/os/directory.h"
#include "engine/util/path.h"

namespace storhfs {

/// The part of the history that a path in the mount stands for.
class HistoryScope {
 public:
  /// All at and below a directory of the mount, which need not exist any more.
  static HistoryScope of_directory(const Directory& root, const std::string& path);
  /// Some records of a directory. A job is found in whichever state it has been.
  static HistoryScope of_records(const Directory& root, const std::string& path, std::vector<RecordId> ids);
  static HistoryScope of_description(const std::string& collection);

  /// A collection, or a directory above collections.
  [[nodiscard]] const std::string& top() const { return top_; }
  /// In the mount.
  [[nodiscard]] std::string path() const { return join_path(top_, state_); }
  [[nodiscard]] bool is_one_state() const { return !state_.empty(); }
  /// Sorted. Not set for a directory.
  [[nodiscard]] const std::optional<std::vector<RecordId>>& ids() const { return ids_; }
  /// Whether it tells of records whose ids the caller has not named.
  [[nodiscard]] bool lists_records() const { return !ids_; }

  [[nodiscard]] bool may_contain(const EntryHead& head, const std::string& collection) const;
  [[nodiscard]] bool contains(const HistoryEntry& entry) const;
  /// For a record of the directory at `path` in the mount.
  [[nodiscard]] bool contains(const std::string& path, const RecordId& id) const;

 private:
  std::string top_;
  /// Set if it is one state of a queue.
  std::string state_;
  std::optional<std::vector<RecordId>> ids_;
  std::unordered_set<std::uint64_t> keys_;
};

}  // namespace storhfs
