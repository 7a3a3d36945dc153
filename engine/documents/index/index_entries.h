#pragma once

#include <set>

#include "engine/format/record_parser.h"
#include "engine/util/function_ref.h"

namespace storhfs {

// Paths here are relative to the directory entries/.

/// An equality or compound index file: the ids of all records with one value.
struct IdListFile {
  std::string path;
  std::string field;
  std::string key;
  std::string value;  ///< As JSON.

  static IdListFile for_value(const std::string& field, const Scalar& value);
  /// Whether these ids are sorted is up to the caller.
  [[nodiscard]] std::string text(const std::vector<std::string_view>& ids) const;
};

/// The places in the indexes where one record belongs.
struct IndexEntries {
  std::map<std::string, IdListFile> lists;  ///< By path.
  std::map<std::string, Scalar> ranges;     ///< By field.

  static IndexEntries of(const Fields& fields, const IndexDefinitions& definitions);
};

/// The directories of id lists that these definitions call for, each with the "field" of its files.
std::map<std::string, std::string> id_list_directories(const IndexDefinitions& definitions);

/// An id list's text in two parts.
struct IdListText {
  std::string_view field_and_key;  ///< All before the count.
  std::string_view value;
  std::string_view count;
  std::vector<std::string_view> ids;

  /// Empty unless it is in the compact form that storh searches.
  static std::optional<IdListText> parse(std::string_view text);
  [[nodiscard]] std::string text() const;
};

/// An id list with ids put in (true) or taken out (false). A list may have millions, so it is read in pieces.
struct EditedIdList {
  /// Gives the old list's bytes at an offset. They last until the next call.
  using Read = FunctionRef<std::string_view(std::uint64_t offset, std::size_t size)>;
  /// Entries of the old list, by their numbers, and then an id to add.
  struct Run {
    std::size_t begin;
    std::size_t end;
    std::optional<RecordId> added;
  };

  std::size_t count = 0;
  std::string head;
  std::uint64_t old_head_size = 0;
  std::vector<Run> runs;

  /// Empty unless the list is compact and sorted.
  static std::optional<EditedIdList> of(std::uint64_t size, Read read,
                                        const std::map<RecordId, bool>& present);
  /// The pieces make up its text.
  void for_each_piece(Read read, FunctionRef<void(std::string_view)> visit) const;
};

}  // namespace storhfs
