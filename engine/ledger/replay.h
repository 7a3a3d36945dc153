#pragma once

#include <set>
#include "engine/ledger/ledger_records.h"
#include "engine/os/content.h"

namespace storhfs {

/// A ledger's files and what they say, kept in step. Not thread-safe.
class Replay {
 public:
  /// How hard to look for changes.
  struct Scrutiny {
    /// Whether to tell a rewrite in place from a touch, in the last file and in those below.
    bool thorough = false;
    bool all_files = false;
    std::set<std::string> paths;
  };

  Replay(const Directory& root, LedgerFormat& format) : root_(&root), format_(&format) {}

  /// Reads what is new; from the start if a file was changed in any other way than by appending. Returns
  /// whether records that the observer was not told of may have other attributes. Failures are not thrown.
  bool catch_up(const Scrutiny& scrutiny, LedgerRecords::Observer observer);
  /// Makes the next catch_up() read from the start.
  void distrust() { distrusted_ = true; }
  void set_mtime(const RecordId& id, WallTime mtime) { records_.set_mtime(id, mtime); }

  [[nodiscard]] const LedgerRecords& records() const { return records_; }
  [[nodiscard]] const std::vector<LedgerFileReader>& readers() const { return readers_; }
  [[nodiscard]] FileStat stat_of(const LedgerRecord& record) const;

  /// Whether the collection has been removed, which is no damage.
  [[nodiscard]] bool is_gone() const { return gone_; }
  /// Why it is not known what the files say; empty if it is.
  [[nodiscard]] std::string failure() const;
  [[nodiscard]] std::optional<std::string> missing_file() const;
  /// Those two, and all damage.
  [[nodiscard]] std::vector<std::string> problems() const;

 private:
  [[nodiscard]] bool is_last(std::size_t file) const { return file + 1 == files_->size(); }
  LedgerFiles current_files();
  bool follow(const LedgerFiles& files, const Scrutiny& scrutiny, LedgerRecords::Observer observer,
              bool& attributes);
  void read(std::size_t file, LedgerRecords::Observer observer);
  void start_over(LedgerFiles files, LedgerRecords::Observer observer);

  const Directory* root_;
  LedgerFormat* format_;
  LedgerFiles files_;
  bool distrusted_ = true;
  bool gone_ = false;
  std::string refusal_;
  std::vector<LedgerFileReader> readers_;
  std::set<std::size_t> troubled_;  // The readers that have problems.
  LedgerRecords records_;
};

}  // namespace storhfs
