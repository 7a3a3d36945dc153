#pragma once

#include "engine/format/record_id.h"
#include "tests/support/files.h"

namespace storhfs::test {

/// Ids that rise with `number` and spread over the buckets.
RecordId nth_id(std::uint64_t number);
RecordId id_from(std::string_view text);
std::string record_text(const RecordId& id, std::string_view data = R"({"a":1})");
/// A record whose size and every byte depend on `version`, so that a mix or a cut shows.
std::string versioned_record(const RecordId& id, std::uint64_t version);
bool is_whole_version(const RecordId& id, std::string_view bytes);

/// Changes a document collection's files the way the application does, without indexes. What it makes belongs
/// to the owner of the directory above.
class OutsideWriter {
 public:
  /// Creates the collection.
  explicit OutsideWriter(fs::path collection);

  [[nodiscard]] const fs::path& path() const { return collection_; }
  [[nodiscard]] fs::path path_of(const RecordId& id) const;

  void put(const RecordId& id, std::string_view bytes) const;
  void put(const RecordId& id) const { put(id, record_text(id)); }
  /// Puts nth_id(0) to nth_id(count - 1).
  void fill(std::uint64_t count) const;
  void remove(const RecordId& id) const { fs::remove(path_of(id)); }
  /// What the mount should list: `.collection.json`, then the records on disk in id order.
  [[nodiscard]] Names expected_listing() const;

 private:
  fs::path collection_;
};

}  // namespace storhfs::test
