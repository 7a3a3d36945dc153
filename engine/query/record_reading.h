#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/format/record_scan.h"
#include "engine/query/datum.h"

namespace storhfs {

/// The name of a made-up field, which is true if a record has `text` in any string, in any letter case. So
/// searches are cached like any field. Throws EILSEQ unless `text` is UTF-8.
std::string search_field(std::string_view text);

/// Whether the name can mean nothing but a key of `data`. Only then does an index know all of its values.
bool is_top_level_key(std::string_view field);

/// Reads the same fields of many records. Not thread-safe.
class FieldReader : Pinned {
 public:
  /// It keeps a view of `fields`.
  explicit FieldReader(std::span<const std::string> fields);

  /// Sets one of `data` for each field. Throws ContentError if storh could not read the record; a search
  /// alone may not notice that.
  void read(std::string_view text, const RecordId& id, std::span<Datum> data);

 private:
  void read_keys(std::string_view text, const RecordId& id, std::span<const std::string> keys,
                 std::span<Datum> data);
  Datum nested_datum(std::string_view text, const RecordId& id, const std::string& field);
  Datum search_result(std::string_view text, const RecordId& id, std::string_view folded);

  std::span<const std::string> fields_;
  /// The numbers of the fields that are no top-level keys.
  std::vector<std::size_t> others_;
  RecordScanner scanner_;
};

/// The same for one record.
std::vector<Datum> read_data(std::string_view text, const RecordId& id, std::span<const std::string> fields);
/// The names of all its top-level fields. Throws in the same way.
std::vector<std::string> read_field_names(std::string_view text, const RecordId& id);

}  // namespace storhfs
