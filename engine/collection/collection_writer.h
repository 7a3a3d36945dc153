#pragma once

#include <exception>
#include <functional>
#include <span>
#include <vector>

#include "engine/collection/reports.h"
#include "engine/format/description.h"
#include "engine/format/record_id.h"
#include "engine/json/json_error.h"
#include "engine/os/caller.h"
#include "engine/os/content.h"
#include "engine/os/file_stat.h"

namespace storhfs {

struct Mutation {
  RecordId id;
  /// Empty to delete the record.
  std::optional<std::string> bytes;
  /// What the writer set on purpose. The rest stays as it is, or comes from the collection.
  AttributeChange attributes;
  /// If set, it is asked under the lock about the stored record, and nothing is done unless it agrees.
  std::function<bool(const FileStat&)> only_if;
  /// The writer began from a stored version, and does not mean to bring back a job that has moved on.
  bool is_edit = false;
  /// It must not take a job out of another state, which could make it run twice.
  bool keeps_state = false;
  /// If it is refused, so are those after it.
  bool stops_the_rest = false;
};

struct WriterOptions {
  std::uint64_t max_segment_bytes = std::uint64_t{1} << 20U;
};

/// A value that a record wants for itself alone.
struct UniqueClaim {
  std::string field;
  std::string key;    ///< The same for all values that would clash.
  std::string value;  ///< As JSON.
  TextPosition position;
  std::optional<RecordId> holder;  ///< Another record that has it.

  [[nodiscard]] ContentError clash_with(const RecordId& other) const;
};

/// The half of a collection that changes it, by storh's rules. It needs no watcher, and no collection yet:
/// the first write makes one. Thread-safe. Whatever takes a caller may wait for storh's lock, until the
/// caller is interrupted.
class CollectionWriter : Pinned {
 public:
  explicit CollectionWriter(Site site) : site_(std::move(site)) {}
  virtual ~CollectionWriter() = default;

  [[nodiscard]] const Site& site() const { return site_; }
  /// The file whose permissions say who may read the record; without an id, the description.
  [[nodiscard]] virtual std::string backing_path(const std::optional<RecordId>& id) const = 0;
  [[nodiscard]] virtual std::optional<FileStat> stat(const std::optional<RecordId>& id) = 0;
  [[nodiscard]] virtual ContentPtr read(const RecordId& id) = 0;
  /// Throws EACCES if the backing files would not let the caller add, replace or remove it.
  virtual void require_write(const Caller& caller, const std::optional<RecordId>& id) = 0;

  /// Throws EIO if the collection is too damaged to take any change.
  virtual void require_sound() {}
  /// Checks a record without the lock. Throws ContentError.
  virtual std::vector<UniqueClaim> check(const RecordId& id, std::string_view bytes) = 0;
  /// Applies mutations of distinct records, in order, and durably. Returns for each what refused it, or
  /// null. Throws if all failed; records may then be old or new, but are whole.
  virtual std::vector<std::exception_ptr> commit(const Caller& caller,
                                                 std::span<const Mutation> mutations) = 0;
  virtual void set_attributes(const Caller& caller, const std::optional<RecordId>& id,
                              const AttributeChange& change) = 0;

  /// Moves a record to another state of the collection, if it is still in this one. Throws ENOENT if not.
  virtual void move_to_state(const Caller& caller, const RecordId& id, const std::string& state);
  /// Creates the collection or changes its indexes.
  virtual void describe(const Caller& caller, const Description& description) = 0;
  /// Removes the engine's files and leaves a plain directory. Throws ENOTEMPTY if they hold anything.
  virtual void dissolve(const Caller& caller) = 0;

  virtual void wait_for_lock(const Caller& caller) = 0;
  /// Puts right what a writer that died has left.
  virtual void recover(const Caller& caller) = 0;
  /// What storh's repair() does, but that nothing is lost.
  virtual Repairs repair(const Caller& caller) = 0;

 private:
  Site site_;
};

/// commit(), which throws the first refusal.
void commit_all(CollectionWriter& writer, const Caller& caller, std::span<const Mutation> mutations);
void commit_one(CollectionWriter& writer, const Caller& caller, const Mutation& mutation);

}  // namespace storhfs
