#pragma once

#include <unordered_map>
#include "engine/documents/index/index_entries.h"
#include "engine/durable/durable_tree.h"
#include "engine/format/stored_records.h"
#include "engine/os/caller.h"
#include "engine/util/error.h"

namespace storhfs {

/// A collection's indexes as they should be, worked out from its records.
struct IndexImage {
  struct List {
    IdListFile file;
    std::vector<RecordId> ids;  ///< Sorted.

    [[nodiscard]] std::string text() const;
  };
  struct RangeEntry {
    Scalar value;
    RecordId id;
  };

  IndexDefinitions definitions;
  std::unordered_map<std::string, List> lists;            ///< By path under entries/.
  std::map<std::string, std::vector<RangeEntry>> ranges;  ///< By field.
  std::uint64_t records = 0;
  std::uint64_t bytes = 0;
  std::map<std::string, std::string> corrupt;  ///< What storh would find wrong with each path.
  /// Records and directories that we could not read, and that may be sound.
  std::map<std::string, Error> unreadable;

  static IndexImage of(const Caller& caller, const Directory& root, const DocumentPaths& paths,
                       IndexDefinitions definitions);
  /// Records as they will be, with the fields that are indexed. Empty for one that will be gone.
  using Changes = std::map<RecordId, std::optional<Fields>>;
  /// For a collection that is to get the `wanted` indexes. Empty if it has them. Throws if the caller may not
  /// change them, or if the records do not allow them once they have `changes`.
  static std::optional<IndexImage> of_new_indexes(const Caller& caller, const Directory& root,
                                                  const DocumentPaths& paths, const IndexDefinitions& wanted,
                                                  const Changes& changes = {});

  /// Whether the image says nothing of this record, because it is corrupt or could not be read.
  [[nodiscard]] bool lacks(const DocumentPaths& paths, const RecordId& id) const;
  void require_readable() const;
  /// That, and throws EBADMSG if a record is corrupt.
  void require_complete() const;
  /// Throws EBADMSG if two records share a value of this field.
  void require_unique(const DocumentPaths& paths, const IndexDefinition& index) const;
  /// Writes the files, durably, into a new directory at `path`.
  void write_to(const Caller& caller, DurableTree& tree, const std::string& path,
                const Ownership& owner) const;
};

}  // namespace storhfs
