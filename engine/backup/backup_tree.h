#pragma once

#include <filesystem>
#include <map>

#include "engine/history/history_entry.h"
#include "engine/os/caller.h"
#include "engine/os/directory.h"

namespace storhfs {

/// Records as a mount shows them, and as any copy of a mount has them: a file for each, beside a description.
/// It is read with this process's own rights.
class BackupTree : Pinned {
 public:
  struct Listed {
    Ownership owner;
    bool has_description = false;
    /// Sorted.
    std::vector<RecordId> ids;
  };

  /// `path` is a directory, a record's file, or one of the files in `.versions/ID/`.
  BackupTree(const Caller& caller, Os& os, const std::string& path);

  /// By their paths from the top, which is "".
  [[nodiscard]] const std::map<std::string, Listed>& directories() const { return directories_; }
  [[nodiscard]] bool is_one_record() const { return !record_file_.empty(); }
  [[nodiscard]] std::size_t count_records() const;
  [[nodiscard]] bool has_record(std::string_view path) const;
  [[nodiscard]] Os& os() const { return top_.os(); }
  /// Records, descriptions, and directories with all that is in them. Returns how many records that were.
  std::size_t leave_out(const std::vector<std::string>& paths);
  /// Leaves only those records of the top directory. `ids` is sorted.
  void keep_only(const std::vector<RecordId>& ids);

  // Without an id, of the description.
  [[nodiscard]] std::optional<FileStat> stat(const std::string& directory,
                                             const std::optional<RecordId>& id) const;
  /// Empty if it is gone.
  [[nodiscard]] std::optional<RecordImage> read(const std::string& directory,
                                                const std::optional<RecordId>& id) const;

  /// Why records may be missing, with the path of each.
  [[nodiscard]] const std::vector<std::pair<std::string, std::string>>& problems() const { return problems_; }
  /// The paths of what is neither a record, a description nor a directory of the store.
  [[nodiscard]] const std::vector<std::string>& strays() const { return strays_; }

 private:
  BackupTree(const Caller& caller, Os& os, const std::filesystem::path& real);
  void list(const Caller& caller, const std::string& path);
  [[nodiscard]] std::string path_of(const std::string& directory, const std::optional<RecordId>& id) const;

  std::string record_file_;
  Directory top_;
  std::map<std::string, Listed> directories_;
  std::vector<std::pair<std::string, std::string>> problems_;
  std::vector<std::string> strays_;
};

}  // namespace storhfs
