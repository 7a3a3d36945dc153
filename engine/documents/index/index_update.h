#pragma once

#include "engine/documents/index/index_reader.h"
#include "engine/documents/index/range_lines.h"
#include "engine/durable/staging.h"

namespace storhfs {

/// What a crash may have left undone. It says which records and files to look at, not what to write, since
/// by the time of recovery the application may have changed them again.
struct IndexIntent {
  bool rebuild = false;
  std::set<RecordId> records;
  std::map<std::string, std::vector<RecordId>> lists;  ///< By path under entries/.

  [[nodiscard]] std::string text() const;
  /// Throws EIO.
  static IndexIntent parse(std::string_view text);
};

/// Changes to the indexes, gathered so that each file is written once.
class IndexUpdate {
 public:
  IndexUpdate(DurableTree& tree, const DocumentPaths& paths, Ownership owner)
      : tree_(&tree), entries_(paths.entries()), owner_(std::move(owner)) {}

  /// Touches only what differs.
  void move(const RecordId& id, const IndexEntries& from, const IndexEntries& to);
  void add(const RecordId& id, const IdListFile& list);
  void remove(const RecordId& id, const std::string& list_path);
  void append(const std::string& field, const RangeLine& line);

  [[nodiscard]] bool empty() const { return records_.empty(); }
  [[nodiscard]] IndexIntent intent() const;

  void stage_lists(Staging& staging);
  /// Whether someone has replaced a list, since it was staged, that takes long to write.
  [[nodiscard]] bool has_lost_large_list() const;
  /// Durable when it returns.
  void append_range_lines();
  /// Undoes that, if it can.
  void take_back_range_lines() const;

 private:
  struct ListChange {
    std::optional<IdListFile> list;  ///< Set if an id is added.
    std::map<RecordId, bool> present;
    std::optional<FileStat> source;  ///< The file that it was staged from.
  };
  struct RangeChange {
    // A removal takes the id out of a query's result whatever its value, so all of them go first.
    std::string removals;
    std::string additions;
  };

  void stage_list(Staging& staging, const std::string& path, ListChange& change) const;

  DurableTree* tree_;
  std::string entries_;
  Ownership owner_;
  std::set<RecordId> records_;
  std::map<std::string, ListChange> lists_;
  std::map<std::string, RangeChange> ranges_;
  std::vector<std::pair<File, std::uint64_t>> appended_to_;
};

}  // namespace storhfs
