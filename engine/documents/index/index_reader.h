#pragma once

#include <unordered_map>

#include "engine/documents/index/index_entries.h"
#include "engine/format/document_paths.h"
#include "engine/os/directory.h"
#include "engine/util/mutex.h"

namespace storhfs {

/// Empty if there is no such file.
std::optional<std::string> read_whole_file(const Directory& root, const std::string& path);
/// Throws EIO, naming `path`, if `text` is no id list.
IdListText parse_id_list(std::string_view text, const std::string& path);

/// Appends the ids in the list at `path`, if there is one.
void add_listed_ids(const Directory& root, const std::string& path, std::vector<RecordId>& ids);

/// Answers questions from a collection's index files. Thread-safe.
class IndexReader : Pinned {
 public:
  IndexReader(const Directory& root, const DocumentPaths& paths) : root_(root), paths_(paths) {}

  [[nodiscard]] const DocumentPaths& paths() const { return paths_; }
  /// The records that have this value.
  std::vector<RecordId> holders(const IndexDefinition& index, const Scalar& value);
  /// Where a record is listed, found by reading every index file: for a record too corrupt to say.
  struct Traces {
    std::vector<std::string> lists;
    std::vector<std::pair<std::string, Scalar>> ranges;
  };
  [[nodiscard]] Traces traces_of(const RecordId& id, const IndexDefinitions& definitions) const;

  /// What makes two values the same for a unique index.
  static std::string unique_key(const IndexDefinition& index, const Scalar& value);

 private:
  /// A range index has no file for each value. So that a unique one is not read whole for each save, it is
  /// kept here, and only what was appended is read.
  struct RangeHolders {
    std::optional<File> base;  // Open, so that their inode numbers cannot be given to successors.
    std::optional<File> delta;
    std::uint64_t delta_read = 0;
    std::string last_line;
    std::unordered_map<std::string, std::vector<RecordId>> by_value;
  };

  void refresh(RangeHolders& holders, const IndexDefinition& index) const;

  const Directory& root_;
  const DocumentPaths& paths_;
  Mutex mutex_;
  std::map<std::string, RangeHolders> ranges_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
