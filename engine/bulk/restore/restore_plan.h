#pragma once

#include "engine/bulk/restore/restore_choices.h"
#include "engine/bulk/restore/restore_source.h"
#include "engine/collection/mutation.h"
#include "engine/collection/presentation.h"
#include "engine/store/store.h"

namespace storhfs {

/// What a restore is asked to do, and by which rules.
struct RestoreRequest : RestoreChoices {
  /// The directory, as the mount shows it, that is to be like the source's top.
  std::string path;
  /// Of the source's records.
  Presentation presentation;
  std::uint64_t max_record_size = 0;
};

/// What is to be done in one directory.
struct DirectoryPlan {
  struct Write {
    const RestoreSource::Record* record;
    bool is_new;
    /// Whether it swaps a unique value with the next one, which must be in the same commit.
    bool needs_next = false;
    /// Whether the store has it already, and it is written only to put it in its place.
    bool only_moves = false;
  };

  std::string path;
  /// Null if the directory is to go.
  const RestoreSource::Packed* source = nullptr;
  /// What it is to be; empty for a plain directory.
  std::optional<Site> site;
  /// Whether it is not that yet.
  bool is_new = false;
  /// Whether it has no records yet, and the source tells whom its `data/` and buckets kept out.
  bool needs_hidden_directories = false;
  /// For one that exists and has no records, so that it keeps out whom its copy does,
  AttributeChange closing;
  /// and for the files of such a log or queue.
  AttributeChange closing_of_files;
  /// For before the records: of a new collection, or without the unique indexes that are to go.
  std::optional<Description> first_description;
  std::optional<Description> last_description;
  std::vector<RecordId> removals;
  std::vector<Write> writes;
  /// Whether each write goes to the end of the log or the line, even an edit.
  bool restores_order = false;

  /// A state goes with its queue.
  [[nodiscard]] bool is_to_go() const { return source == nullptr && (!site || site->state.empty()); }
};

struct RestorePlan {
  /// Parents first.
  std::vector<DirectoryPlan> directories;
  /// With any, nothing may be written.
  std::vector<RestoreProblem> problems;
  std::vector<RestoreProblem> warnings;
  /// The corrupt records that are skipped.
  std::vector<RestoreProblem> left_out;
  std::vector<std::string> queues_left_alone;
  std::uint64_t unchanged = 0;
  /// Of the fields that were asked for, those that a record has on either side.
  std::set<std::string> fields_met;
  /// Whether the store will then be the one that the source is a backup of.
  bool adopts_store_id = false;

  /// Checks all that can be foreseen, and changes nothing. Throws if the source cannot be the one that is
  /// meant.
  static RestorePlan of(const Caller& caller, Store& store, const RestoreSource& source,
                        const RestoreRequest& request);
};

/// For a copy's bytes, however they were saved. Throws ContentError, and EFBIG.
Put put_of_copy(std::string_view bytes, const RestoreRequest& request);

/// `stored`, with those fields as `copy` has them. Throws ContentError, and EBADMSG if a value is in the way.
std::string with_fields_of(std::string_view copy, std::string stored, const std::vector<std::string>& fields);

}  // namespace storhfs
