#pragma once

#include <exception>
#include <variant>

#include "engine/collection/presentation.h"
#include "engine/collection/version.h"
#include "engine/format/record_id.h"
#include "engine/history/operation.h"
#include "engine/json/json_error.h"
#include "engine/json/jsonc.h"

namespace storhfs {

/// What a mutation must find in the store. Otherwise it is a Conflict, and changes nothing.
class Expected {
 public:
  static Expected anything() { return {Rule::kAnything, std::nullopt}; }
  static Expected any_version() { return {Rule::kAnyVersion, std::nullopt}; }
  /// An empty `version` means that there is no such record.
  static Expected exactly(const std::optional<Version>& version) { return {Rule::kExactly, version}; }

  [[nodiscard]] bool admits(const std::optional<Version>& stored) const {
    return rule_ == Rule::kExactly ? stored == version_ : rule_ == Rule::kAnything || stored.has_value();
  }

 private:
  enum class Rule : std::uint8_t { kAnything, kAnyVersion, kExactly };

  Expected(Rule rule, const std::optional<Version>& version) : rule_(rule), version_(version) {}

  Rule rule_;
  std::optional<Version> version_;
};

/// Where a job may be when it is put. Taking a job back from a worker could make it run twice.
enum class JobRule : std::uint8_t {
  kAnywhere,
  kNotElsewhere,  ///< It is new, or in this state already.
  kHere,          ///< The writer began from the job in this state.
};

/// The refusal under JobRule::kHere.
ContentError job_left_while_open(std::string_view state);
ContentError payload_of_done_job();

enum class SchemaRule : std::uint8_t {
  kNoNewViolation,
  kWaived,  ///< For a version that comes back, since the store has had it before.
};

struct Put {
  std::string bytes;
  /// What the writer set on purpose. The rest stays as it is, or comes from the collection.
  AttributeChange attributes;
  JobRule job_rule = JobRule::kAnywhere;
  /// The mtime that the mount has already shown for these bytes. It is kept where that is safe.
  std::optional<WallTime> shown_mtime;
  /// The version that the bytes were made from. What has changed since is merged in, and a field that both
  /// sides changed is a Conflict. Null to replace the record.
  ContentPtr base;
  /// What the bytes and the base are texts of.
  Presentation presentation;
  SchemaRule schema_rule = SchemaRule::kNoNewViolation;
  /// If the bytes are the result of a merge: the writer's own text, for the line and column of a mistake.
  std::optional<std::string> unmerged;
  /// Whether it goes to the end of its log, or the back of its line, even if the store has these bytes.
  bool goes_last = false;
  /// kStored for a document that a store is known to have had.
  Dialect dialect = Dialect::kNew;
};

struct Remove {};

/// Takes a job to another state of its queue.
struct MoveToState {
  std::string state;
};

/// One change to one record.
struct Mutation {
  RecordId id;
  std::variant<Remove, Put, MoveToState> action;
  Expected expected = Expected::anything();
  Provenance provenance;
};

// What became of a mutation. An empty version means that the record is not there.

struct Applied {
  std::optional<Version> before;
  std::optional<Version> after;
  bool was_merged = false;
  /// The time of its entry in the history, if it has one.
  std::optional<WallTime> recorded_at;
  /// Set for a removal that went through although the history could not be written.
  std::string unrecorded_because;
  /// What the application will not get of the saved bytes; mostly empty.
  std::string warning;

  /// Set for a put over a record.
  struct Rewrite {
    std::string before;
    std::string after;
  };
  std::shared_ptr<const Rewrite> rewrite;
};

/// The store had the mutation's bytes already, or lacked the record that was to be removed.
struct Unchanged {
  std::optional<Version> stored;
  bool was_merged = false;
};

/// The store did not have what the mutation expected.
struct Conflict {
  std::optional<Version> stored;
};

struct Refused {
  /// Always an Error.
  std::exception_ptr reason;
};

/// The commit failed in its last step. The record is whole, but may be old or new, and may not be durable. So
/// nobody may try again unasked: that could take an unsynced record for saved.
struct InDoubt {
  /// Always an Error.
  std::exception_ptr reason;
};
using Outcome = std::variant<Applied, Unchanged, Conflict, Refused, InDoubt>;

[[nodiscard]] inline bool has_succeeded(const Outcome& outcome) {
  return std::holds_alternative<Applied>(outcome) || std::holds_alternative<Unchanged>(outcome);
}

/// Whether a put met a record that had changed since its base, and took those changes in.
bool was_merged(const Outcome& outcome);
/// That of an applied put; otherwise empty.
std::string warning_of(const Outcome& outcome);
/// The version that a successful mutation left. Throws the reason of a failure, and EBUSY for a conflict.
std::optional<Version> require_success(const Outcome& outcome);

}  // namespace storhfs
