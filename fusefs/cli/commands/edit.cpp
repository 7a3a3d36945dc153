#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string>

#include "engine/collection/presentation.h"
#include "engine/format/description.h"
#include "engine/format/detection.h"
#include "engine/format/record_data.h"
#include "engine/format/record_diff.h"
#include "engine/format/schema/schema.h"
#include "engine/json/encoding.h"
#include "engine/json/json_error.h"
#include "engine/json/json_merge.h"
#include "engine/json/white_space.h"
#include "engine/util/path.h"
#include "engine/util/scope_exit.h"
#include "engine/util/text.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/refused_text.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/task_relay.h"
#include "fusefs/cli/text_editor.h"
#include "fusefs/holds/submission.h"

namespace storhfs {
namespace {

enum class EditResult : std::uint8_t {
  kDone,
  kGivenUp,
  kAborted,  ///< The user wants no more records either.
};

constexpr std::string_view kNoteMark = "// storhfs: ";
constexpr std::string_view kMayRunAgain =
    "If a worker has finished the job, saving this text makes it run again.";
constexpr std::string_view kHowToGiveUp = "Quit without a change to give up.";

std::string_view without_notes(std::string_view text) {
  while (text.starts_with(kNoteMark)) text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  return text;
}

std::string shown_text(std::string_view record) {
  return Presentation::pretty().text_of(record).value_or("");
}

std::string value_text(const std::optional<std::string>& json) {
  constexpr std::size_t kLongest = 1000;
  if (!json) return "none";
  return shortened(has_comments(*json) ? *json : without_white_space(*json), kLongest);
}

/// Has the user edit one record until it is saved, or they give up.
class RecordEdit {
 public:
  /// With `new_text` the record is a new one.
  RecordEdit(const PathInMount& record, const std::optional<std::string>& new_text)
      : record_(record),
        base_(new_text ? std::nullopt : read_in_mount(record)),
        file_(std::string(base_name(record.inside))) {
    if (!new_text && !base_) throw Error(ENOENT, record.inside + " is gone");
    text_ = shown_text(base_.value_or(new_text.value_or("")));
  }

  explicit RecordEdit(RefusedText refused)
      : record_(refused.record),
        file_(std::string(base_name(record_.inside))),
        text_(refused.text),
        refused_(std::move(refused)),
        may_run_again_(refused_->is_done_job) {
    merge_refused(*refused_, refused_->reason);
  }

  EditResult run() {
    // Before the next editor takes the terminal.
    const ScopeExit flush([] { std::ignore = std::fflush(stdout); });
    try {
      return edit_until_saved();
    } catch (const Error& error) {
      complain(error.what());
      return give_up(EditResult::kAborted);
    }
  }

 private:
  [[nodiscard]] bool is_job() const { return may_be_state(parent_path(record_.inside)); }

  EditResult edit_until_saved() {
    // An editor that is a script may change the text for ever.
    constexpr int kMostRounds = 20;
    for (int round = 0; round < kMostRounds; ++round) {
      std::string offered;
      for (const std::string& note : notes_) offered += fmt::format("{}{}\n", kNoteMark, printable(note));
      offered += text_;
      const EditedFile::Session session = file_.edit(offered);
      if (round == 0 && session.text == offered && !refused_) {
        if (session.was_aborted) complain("the editor ended with an error; $VISUAL or $EDITOR names it");
        fmt::print("{}: {}\n", printable(record_.inside), base_ ? "unchanged" : "not created");
        return session.was_aborted ? EditResult::kAborted : EditResult::kDone;
      }
      if (session.was_aborted) return give_up(EditResult::kAborted);
      if (session.text == offered) return give_up(EditResult::kGivenUp);
      const auto earlier = std::pair(text_, notes_);
      if (try_to_save(session.text)) return EditResult::kDone;
      if (earlier == std::pair(text_, notes_)) break;
    }
    return give_up(EditResult::kGivenUp);
  }

  bool try_to_save(const std::string& edited) {
    text_ = without_notes(to_plain_utf8(edited));
    if (refused_ && !is_merged_ && !merge_refused(*refused_, "the record has changed meanwhile"))
      return false;
    const SaveRequest request{{{{record_.inside, record_.inside}}, Effect::kChanges},
                              text_,
                              base_,
                              refused_ ? std::optional(refused_->name) : std::nullopt,
                              may_run_again_};
    const SaveRequest::Answer answer = ask_daemon(record_.mount_point, request);
    if (answer.refusal) {
      const auto position =
          answer.line > 0 ? std::optional(TextPosition{answer.line, answer.column}) : std::nullopt;
      if (position || !take_in_conflict()) note_mistake(position, *answer.refusal);
      return false;
    }

    if (!answer.warning.empty()) complain("warning: " + answer.warning);
    fmt::print("{}: saved\n", printable(record_.inside));
    return true;
  }

  void note_mistake(const std::optional<TextPosition>& position, const std::string& problem) {
    constexpr std::size_t kNoteLines = 2;
    const std::string place =
        position ? fmt::format("line {}, column {}: ", position->line + kNoteLines, position->column) : "";
    notes_ = {fmt::format("Not saved: {}{}", place, problem),
              fmt::format("Correct that and save. {}", kHowToGiveUp)};
  }

  /// Puts the refused text on top of the current record, once it is valid. Returns whether that leaves the
  /// user nothing to decide.
  bool merge_refused(const RefusedText& refused, const std::string& reason) {
    try {
      check_jsonc(text_, Dialect::kNew);
    } catch (const ContentError& error) {
      note_mistake(error.position(), error.problem());
      return false;
    }
    is_merged_ = true;
    base_ = read_in_mount(record_);
    text_ = shown_text(text_);
    notes_ = {"Not saved: " + reason};
    if (base_ && is_jsonc(*base_, Dialect::kNew)) {
      RefusedText::Merged merged = refused.merge(text_, shown_text(*base_));
      text_ = std::move(merged.text);
      for (const RefusedText::OpenField& field : merged.open)
        notes_.push_back(fmt::format("  {}: yours is {}, the record has {}",
                                     shortened(field_name(field.path)), value_text(field.yours),
                                     value_text(field.theirs)));
      if (!merged.open.empty())
        notes_.emplace_back("Below, these fields have your value. The others are merged.");
    } else if (refused.is_done_job) {
      notes_.emplace_back("The job is done. Saving this text makes it run again.");
    } else if (!base_ && is_job()) {
      notes_.emplace_back(kMayRunAgain);
      may_run_again_ = true;
    } else if (!refused.bases.empty()) {
      notes_.emplace_back(base_ ? "The record is corrupt, and this text replaces it."
                                : "The record is gone. Saving this text brings it back.");
    }
    const bool is_clear = notes_.size() == 1;
    notes_.push_back(fmt::format("To save this text, delete these lines. {}", kHowToGiveUp));
    return is_clear;
  }

  /// Puts the user's changes on top of the current version. Returns false if the record has not changed.
  bool take_in_conflict() {
    const auto current = read_in_mount(record_);
    if (current == base_) return false;
    const auto old = std::exchange(base_, current);
    notes_ = {current ? "Not saved: someone else has changed the record meanwhile."
                      : "Not saved: the record has been deleted, or moved, meanwhile."};
    if (!current && is_job()) {
      notes_.emplace_back(kMayRunAgain);
      may_run_again_ = true;
    }
    const auto changes = old && current ? diff_records(*old, *current) : std::nullopt;
    if (changes && old && current) {
      constexpr std::size_t kMostNamed = 20;
      text_ = merge_json(shown_text(*old), text_, shown_text(*current)).text;
      for (const FieldChange& change : std::span(*changes).first(std::min(changes->size(), kMostNamed)))
        notes_.push_back(
            fmt::format("  {} is now {}", shortened(field_name(change.path)),
                        change.after ? shortened(without_white_space(*change.after), 200) : "gone"));
      notes_.emplace_back(
          "Below are your changes on top of theirs. Where both changed a field, it has your value.");
    }
    notes_.push_back(fmt::format("To save this text, delete these lines. {}", kHowToGiveUp));
    return true;
  }

  EditResult give_up(EditResult result) {
    file_.keep();
    if (!notes_.empty()) complain(fmt::format("{}: {}", record_.inside, notes_.front()));
    complain(fmt::format("gave up on {}; your text is kept in {}", record_.inside, file_.path()));
    return result;
  }

  PathInMount record_;
  /// The version that the text was made from; empty for a new record.
  std::optional<std::string> base_;
  EditedFile file_;
  std::string text_;
  /// What goes on top of the text.
  std::vector<std::string> notes_;
  std::optional<RefusedText> refused_;
  /// Whether the user has been told that the job may be done.
  bool may_run_again_ = false;
  /// Whether the refused text has been put on top of `base_`.
  bool is_merged_ = false;
};

EditResult edit_new_record(const Arguments& arguments) {
  if (arguments.operands().size() > 1) throw UsageError("--new takes one PATH: the collection");
  LocateRequest request{{.effect = Effect::kChanges}};
  const std::string mount_point = add_paths(request, arguments.operands());
  const LocateRequest::Answer place = ask_daemon(mount_point, request);
  std::string directory = place.directory;
  const auto description_in = [&](std::string_view path) {
    return read_in_mount({mount_point, join_path(path, kDescriptionName)});
  };
  const auto own = description_in(directory);
  const auto text = own || !may_be_state(directory) ? own : description_in(parent_path(directory));
  if (!text || place.ids || place.is_in_snapshot)
    throw Error(EINVAL, arguments.operands()[0] + " is no collection that can take a new record");
  const Description description = Description::parse(*text);
  if (const auto states = layout_of(description.engine).states; own && !states.empty())
    directory = join_path(directory, states.front());
  const RecordId id = RecordId::generate(Os().wall_time());
  return RecordEdit({mount_point, join_path(directory, id.file_name())},
                    record_line(id, description.schema ? Schema(*description.schema).blank_data() : "{}"))
      .run();
}

}  // namespace

int run_edit(const Arguments& arguments) {
  if (arguments.has("new")) return edit_new_record(arguments) == EditResult::kDone ? 0 : kExitFailure;
  std::vector<PathInMount> files;
  for (const std::string& operand : arguments.operands()) {
    const bool may_be_refused = !id_in_any_presentation(base_name(operand));
    if (const auto path = may_be_refused ? find_path_in_mount(operand) : std::nullopt;
        path && RefusedText::is_at(*path))
      files.push_back(*path);
  }
  if (!files.empty() && files.size() < arguments.operands().size())
    throw UsageError("give either refused saves or records");
  if (files.empty()) {
    ListRequest request{{.effect = Effect::kChanges}};
    const std::string mount_point = add_paths(request, arguments.operands());
    for (std::string& record : ask_daemon(mount_point, request))
      files.push_back({mount_point, std::move(record)});
  }
  if (files.empty()) throw Error(ENOENT, "there is no record to edit under " + arguments.operands()[0]);
  int status = 0;
  for (const PathInMount& file : files) {
    try {
      const EditResult result = RefusedText::is_at(file) ? RecordEdit(RefusedText::at(file)).run()
                                                         : RecordEdit(file, std::nullopt).run();
      if (result == EditResult::kAborted) return kExitFailure;
      if (result == EditResult::kGivenUp) status = kExitFailure;
    } catch (const Error& error) {
      complain(error.what());
      status = kExitFailure;
    }
  }
  return status;
}

}  // namespace storhfs
