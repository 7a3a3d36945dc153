#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/bulk/bulk_writer.h"
#include "engine/bulk/writing_order.h"
#include "engine/query/query.h"

namespace storhfs {

/// What --set and --unset ask for.
class FieldChanges {
 public:
  /// Throws EINVAL for a flag that makes no sense.
  static FieldChanges of(const std::vector<std::string>& set, std::vector<std::string> unset);

  /// The record with these fields changed, and no other byte. Throws EBADMSG if a value is in the way, or if
  /// a guess would make a string of another value, or the reverse.
  [[nodiscard]] std::string applied_to(std::string record) const;
  [[nodiscard]] bool sets(std::string_view field) const;

 private:
  struct Change {
    std::string field;
    /// Empty to unset the field.
    std::optional<std::string> json;
    /// What was typed, if its type had to be guessed from that.
    std::optional<std::string> guessed_from;

    static Change setting(const std::string& word);
    void require_type_of(JsonValue old) const;
  };

  void add(Change change);

  std::vector<Change> changes_;
};

/// Changes some fields of many records. It goes over them twice: to check them all, and then to write.
class Update : Pinned {
 public:
  /// Records of one directory. One that no longer passes `query` is left alone.
  struct Records {
    std::string path;
    Query query;
    std::vector<RecordId> ids;
  };
  enum class Result : std::uint8_t { kChanged, kNeedless, kLeftTheView, kRefused };
  /// Told what has become of a record, or in the first pass would. `remark` is why it is refused, or a
  /// warning.
  using Observer = std::function<void(const std::string& path, const RecordId& id, Result result,
                                      const std::string& remark)>;

  Update(BulkTarget& target, std::vector<Records> records, FieldChanges changes, OperationPtr operation,
         Observer observer);

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] bool is_pass_over() const { return directory_ == records_.size(); }
  [[nodiscard]] bool is_writing() const { return is_writing_; }
  [[nodiscard]] std::size_t batch_bytes() const { return batch_ ? batch_->bytes() : 0; }
  void begin_writing();
  /// After LockBusy or EINTR it can be called again.
  void step(const Caller& caller);

 private:
  [[nodiscard]] const Records& current() const { return records_[directory_]; }
  /// Empty, once the observer is told, if there is nothing to write.
  std::optional<Mutation> plan(const Caller& caller, CollectionWriter& engine, const RecordId& id);
  void check(const Caller& caller, CollectionWriter& engine, const Mutation& mutation);
  void commit(const Caller& caller, BulkWriter& batch);
  void refuse(const Caller& caller, const RecordId& id, const Error& error) const;

  BulkTarget& target_;
  std::vector<Records> records_;
  FieldChanges changes_;
  OperationPtr operation_;
  Observer observer_;

  bool is_writing_ = false;
  std::size_t directory_ = 0;
  std::size_t next_ = 0;
  std::optional<BulkWriter> batch_;
  ClaimedValues claimed_;
};

}  // namespace storhfs
