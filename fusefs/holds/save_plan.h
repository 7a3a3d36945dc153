#pragma once

#include "fusefs/holds/holdings.h"
#include "fusefs/holds/submission.h"
#include "fusefs/holds/write_options.h"

namespace storhfs {

/// The rule for saves has refused one.
class SaveRefused : public Error {
 public:
  struct Fields {
    /// Those that only the writer can decide.
    std::vector<FieldPath> open;
    /// The other writer's values, where saving again is to win.
    FieldValues conflicts;
    /// Whether it is for a job's state, which nothing that the session does next may win.
    bool is_for_state = false;
  };

  SaveRefused(const std::string& reason, Fields fields)
      : Error(EBADMSG, reason), fields_(std::make_shared<Fields>(std::move(fields))) {}

  [[nodiscard]] const Fields& fields() const { return *fields_; }

 private:
  std::shared_ptr<const Fields> fields_;
};

/// A record as the mount shows it. A job is found in any state.
struct CurrentRecord {
  ContentPtr content;
  std::string state;
};

/// A save, with all that is known of its writer.
struct SaveCase {
  const Submission& submission;
  HoldKeys keys;
  /// Of the directory that a job is saved in.
  std::string state;
  Recollection known;
  /// Whether the process that wrote the bytes is the one that hands them over.
  bool is_submitted_by_writer = true;

  /// Whether anything bears on the save. If not, its bytes replace the record, whatever that is.
  [[nodiscard]] bool has_history() const;
  /// The versions from which the bytes may have been made, oldest first.
  [[nodiscard]] std::vector<HeldVersion> held() const;
  /// The same for a writer that holds none: what its session has opened.
  [[nodiscard]] std::vector<HeldVersion> opened_in_session() const;
};

struct SavePlan {
  /// What to store, in the save's presentation, unless that is the writer's text.
  std::optional<std::string> text;
  /// Whether the record is to stay as it is.
  bool leaves_alone = false;
  /// The newest version that the writer held, if any.
  std::optional<HeldVersion> base;
  Acceptance acceptance;
};

/// Throws unless the save's text is a record, or the text of its field.
using FormatCheck = FunctionRef<void()>;

/// Applies the rule for saves, and changes nothing. `text` is the save's in UTF-8. Throws SaveRefused.
SavePlan plan_save(const SaveCase& save, const std::string& text, CurrentRecord stored, ConflictRule rule,
                   FormatCheck check_format);

/// For the creator of a record, who has set every field of it.
Acceptance acceptance_of_new_record(const std::string& text, const std::string& state);

}  // namespace storhfs
