#include "fusefs/holds/save_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "engine/collection/presentation.h"
#include "engine/collection/version.h"
#include "engine/format/record_diff.h"
#include "engine/json/json_error.h"
#include "engine/json/json_merge.h"
#include "engine/json/json_tokens.h"
#include "engine/json/php_json.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

std::vector<std::string_view> comments_in(std::string_view text) {
  std::vector<std::string_view> comments;
  JsonTokens tokens(text);
  for (JsonToken token = tokens.next(); !token.text.empty(); token = tokens.next()) {
    if (token.is_comment()) comments.push_back(token.text);
  }
  return comments;
}

bool is_unchanged_copy(const SaveCase& save) {
  const auto& original = save.submission.authorship.copy_of;
  return original && original->key == save.keys.file &&
         has_bytes(original->version.content(), save.submission.bytes);
}

/// Null unless the writer is an editor that has said what it loaded. A text that is not what the file had, as
/// after a conversion from Latin-1, would be taken for someone else's change.
ContentPtr loaded_text(const SaveCase& save) {
  const ContentPtr& loaded = save.known.loaded;
  return loaded && save.submission.presentation.is_sound(loaded->read_all()) ? loaded : nullptr;
}

/// Set where it is certain which version the bytes were made from.
std::optional<HeldVersion> certain_base(const SaveCase& save) {
  if (const ContentPtr loaded = loaded_text(save)) return HeldVersion::of(loaded, save.state);
  if (const auto& original = save.submission.authorship.copy_of; original && is_unchanged_copy(save))
    return original->version;
  if (save.submission.read) return HeldVersion::of(save.submission.read, save.state);
  return std::nullopt;
}

/// Turns the texts of one save's file into documents. A field's text becomes a record with only that field.
class Documents : Pinned {
 public:
  Documents(Presentation presentation, const ContentPtr& stored) : presentation_(std::move(presentation)) {
    if (presentation_.is_field()) field_.emplace(record_ = stored->read_all(), presentation_.field());
  }

  /// How many keys lead to the file's own value.
  [[nodiscard]] std::size_t depth() const { return field_ ? field_->path().size() : 0; }

  const Document& add(std::optional<std::string> text) {
    return documents_.emplace_back(field_ ? with_only_field(*field_, text) : std::move(text));
  }
  const Document& add_content(const ContentPtr& text) {
    return add(text ? std::optional(text->read_all()) : std::nullopt);
  }

 private:
  [[nodiscard]] std::string with_only_field(const RecordField& field,
                                            const std::optional<std::string>& text) const {
    const auto keys = std::span(field.path()).first(depth() - (text ? 0 : 1));
    std::string record;
    for (const std::string& key : keys) record += '{' + quote_json(key) + ':';
    try {
      record += text ? json_of_field_text(*text, field, presentation_.field()) : "{}";
    } catch (const ContentError&) {
      record += quote_json(text.value_or(""));  // The field had another type then.
    }
    return record.append(keys.size(), '}');
  }

  Presentation presentation_;
  std::string record_;
  std::optional<RecordField> field_;
  std::deque<Document> documents_;
};

/// One use of the rule.
class Planner : Pinned {
 public:
  Planner(const SaveCase& save, const std::string& text, CurrentRecord stored, FormatCheck check_format)
      : save_(save),
        text_(text),
        check_format_(check_format),
        process_(save.known.process.value_or(ProcessHold())),
        session_(save.known.session.value_or(SessionHold())),
        stored_(!stored.content && session_.removed
                    ? CurrentRecord{session_.removed->version.content(), session_.removed->version.state}
                    : std::move(stored)),
        shown_(save.submission.presentation.content_of(stored_.content)),
        held_(save.held()) {}

  SavePlan plan(ConflictRule rule) {
    if (const auto kind = put_back()) return leave_alone(*kind);
    if (is_field()) check_format_();
    Documents documents(save_.submission.presentation, stored_.content);
    const Document& saved = documents.add(text_);
    if (!saved.is_sound()) check_format_();
    const Document& stored = documents.add_content(shown_);

    const bool is_lost = !recover_dropped();
    Evidence evidence{.fields = process_.fields,
                      .written_in_session = session_.written,
                      .written_since_open = session_.written_since_open};
    const Document* base = nullptr;
    for (const HeldVersion& version : held_)
      evidence.held.push_back((base = &documents.add_content(version.content()))->root());
    const std::vector<HeldVersion> opened =
        held_.empty() ? save_.opened_in_session() : std::vector<HeldVersion>();
    for (const HeldVersion& version : opened)
      evidence.opened_in_session.push_back(documents.add_content(version.content()).root());
    evidence.is_stored_by_writer =
        stored_.content && stamp_of(stored_.content->stat()) == process_.saved_stamp;
    evidence.is_edit_of_loaded = base != nullptr && loaded_text(save_) && base->text() != saved.text();
    evidence.is_no_rollback =
        base != nullptr && !same_state(base->root(), stored.root()) && is_no_rollback(*base, saved);
    const Judgement judgement = judge_save(evidence, stored.root(), saved.root());

    if (is_own_copy() && !takes_back_own_work(stored, saved)) return leave_alone(Acceptance::Kind::kNothing);
    const bool moves_job = stored_.state != save_.state;
    if (moves_job) require_state_unchanged(held_.empty() ? opened : held_);
    if (is_lost && (moves_job || !judgement.fields.empty())) refuse_lost(judgement);
    if (rule == ConflictRule::kRefuse && base != nullptr) require_unchanged(judgement, *base, stored);
    require_clear(judgement, stored, saved);

    SavePlan plan{.base = held_.empty() ? std::nullopt : std::optional(held_.back()),
                  .acceptance = acceptance_of(judgement, stored, saved)};
    if (base != nullptr && !judgement.is_rollback) merge(plan, judgement, documents.depth());
    return plan;
  }

 private:
  [[nodiscard]] bool is_field() const { return save_.submission.presentation.is_field(); }
  [[nodiscard]] bool is_there() const { return stored_.content && stored_.state == save_.state; }

  /// Whether the process renames its own unchanged copy back, as sed does without a match.
  [[nodiscard]] bool is_own_copy() const {
    return is_there() && save_.is_submitted_by_writer && !save_.known.is_anonymous &&
           is_unchanged_copy(save_);
  }

  /// Set if the bytes are a backup that comes back. They may be too corrupt to be saved.
  [[nodiscard]] std::optional<Acceptance::Kind> put_back() const {
    const std::string_view bytes = save_.submission.bytes;
    const auto is_in = [&](const std::optional<HeldVersion>& version) {
      return version && has_bytes(version->content(), bytes);
    };
    if (is_there() && process_.refused && process_.refused != strong_hash(bytes) && !save_.known.loaded &&
        process_.fields.by_descendants.digests.empty()) {
      if (is_in(process_.backup)) return Acceptance::Kind::kNothing;
      if (is_in(process_.just_opened))
        return process_.has_read_again ? Acceptance::Kind::kPutBack : Acceptance::Kind::kNothing;
    }
    if (is_own_copy() && has_bytes(shown_, bytes)) return Acceptance::Kind::kNothing;
    return std::nullopt;
  }

  [[nodiscard]] SavePlan leave_alone(Acceptance::Kind kind) const {
    SavePlan plan{.leaves_alone = true, .acceptance = {kind}};
    if (!has_bytes(shown_, text_)) {
      if (shown_) plan.text = shown_->read_all();
    } else if (!save_.submission.attributes.empty()) {
      plan.leaves_alone = !is_well_formed();  // rsync means the times and the mode.
    }
    return plan;
  }

  [[nodiscard]] bool is_well_formed() const {
    try {
      check_format_();
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  /// Returns false if the writer may have seen a version of which nothing is known any more.
  bool recover_dropped() {
    if (certain_base(save_)) return true;
    if (!process_.dropped)
      return !held_.empty() || !session_.dropped || session_.dropped->is(stat_if_any(stored_.content));
    const DroppedVersion& dropped = *process_.dropped;
    if (std::ranges::any_of(held_,
                            [&](const HeldVersion& version) { return dropped.is(*version.content()); }))
      return true;
    if (!shown_) return dropped.is(std::nullopt);
    if (!dropped.is(*shown_)) return false;
    if (dropped.stamp != 0) held_.insert(held_.begin(), HeldVersion::of(shown_, stored_.state));
    return true;
  }

  [[nodiscard]] bool is_no_rollback(const Document& base, const Document& saved) const {
    if (loaded_text(save_)) return true;
    const bool repeats = process_.start == ProcessHold::Start::kOwnSave && !process_.versions.empty() &&
                         same_state(Document(process_.versions.front().content()->read_all()).root(),
                                    Document(text_).root(), Numbers::kByValue);
    return repeats || (base.is_sound() && base.text() != saved.text() &&
                       comments_in(base.text()) != comments_in(saved.text()));
  }

  [[nodiscard]] bool takes_back_own_work(const Document& stored, const Document& saved) const {
    bool found = false;
    for_each_difference(saved.root(), stored.root(), {}, [&](const Difference& field) {
      found = found || process_.fields.own.has_part(field.path, field.after) ||
              process_.fields.by_descendants.has(field.path, field.after);
    });
    return found;
  }

  /// A mistake in the text comes before a conflict.
  [[noreturn]] void refuse(const std::string& reason, SaveRefused::Fields fields) const {
    check_format_();
    throw SaveRefused(reason, std::move(fields));
  }

  /// Saving again does not win a job's state, since the job could run twice.
  void require_state_unchanged(const std::vector<HeldVersion>& seen) const {
    if (seen.empty() || (seen.back().state == stored_.state &&
                         std::ranges::count(seen, save_.state, &HeldVersion::state) == 0))
      return;
    const std::string left = seen.back().state == stored_.state ? save_.state : seen.back().state;
    refuse(fmt::format("the job left {}/ after it was read; saving it could make it run twice", left),
           {.is_for_state = true});
  }

  [[noreturn]] void refuse_lost(const Judgement& judgement) const {
    SaveRefused::Fields fields;
    for (const auto& [path, decision] : judgement.fields) fields.open.push_back(path);
    refuse("the record has changed since it was read, and the version that was read is no longer held",
           std::move(fields));
  }

  void require_unchanged(const Judgement& judgement, const Document& base, const Document& stored) const {
    if (judgement.is_rollback || judgement.fields.size() == judgement.fields_with(Decision::kKeep).size())
      return;
    std::vector<FieldPath> changed;
    for_each_difference(base.root(), stored.root(), {},
                        [&](const Difference& field) { changed.push_back(field.path); });
    if (changed.empty()) return;
    if (!shown_ && !is_field())
      refuse("deleted since it was read (conflict=refuse); copy the kept bytes onto it to bring it back", {});
    refuse(
        fmt::format("{} since the record was read (conflict=refuse); read it again, and redo the edit",
                    changed.front().empty() ? "the bytes have changed" : field_names(changed) + " changed"),
        {judgement.fields_with(Decision::kConflict)});
  }

  [[nodiscard]] std::string reason_of(const Judgement& judgement) const {
    const std::vector<FieldPath> doubts = judgement.fields_with(Decision::kDoubt);
    const std::vector<FieldPath> conflicts = judgement.fields_with(Decision::kConflict);
    if (judgement.is_rollback)
      return "this save changes nothing of its own, and would take back someone else's change of " +
             field_names(doubts);
    if (!doubts.empty())
      return fmt::format(
          "{} would go back to a value from before the writer's last read, which may or may not be meant",
          field_names(doubts));
    if (conflicts.front().empty())
      return shown_ ? "the record has changed since it was read, and one version is corrupt; saving again "
                      "replaces it"
                    : "the record was deleted after it was read; saving again brings it back";
    return held_.empty() ? fmt::format(
                               "{} changed after a command of this session read the record, and this save "
                               "would replace that; run the command again",
                               field_names(conflicts))
                         : fmt::format("someone else has changed {} too; saving again stores your value",
                                       field_names(conflicts));
  }

  void require_clear(const Judgement& judgement, const Document& stored, const Document& saved) const {
    const auto is_open = [](Decision decision) {
      return decision == Decision::kConflict || decision == Decision::kDoubt;
    };
    if (std::ranges::none_of(judgement.fields, [&](const auto& field) { return is_open(field.second); }))
      return;
    SaveRefused::Fields fields;
    for_each_difference(stored.root(), saved.root(), {}, [&](const Difference& field) {
      const Decision decision = judgement.fields.at(field.path);
      if (is_open(decision)) fields.open.push_back(field.path);
      if (decision == Decision::kConflict) fields.conflicts.set(field.path, field.before);
    });
    refuse(reason_of(judgement), std::move(fields));
  }

  [[nodiscard]] Acceptance acceptance_of(const Judgement& judgement, const Document& stored,
                                         const Document& saved) const {
    if (!stored_.content && held_.empty()) return acceptance_of_new_record(text_, save_.state);
    Acceptance acceptance;
    if (judgement.fields.empty() && stored_.state == save_.state) {
      // After a refusal the same bytes are a backup, and say nothing of the writer's buffer.
      const bool is_backup = process_.refused && !save_.known.loaded && has_bytes(shown_, text_);
      acceptance.kind = is_backup ? Acceptance::Kind::kNothing : Acceptance::Kind::kSameValues;
    }
    // Nor does a copy that someone else renames.
    if (!held_.empty() && (save_.is_submitted_by_writer || !is_unchanged_copy(save_)))
      acceptance.save = HeldVersion::of(std::make_shared<Content>(FileStat(), text_), save_.state);
    for_each_difference(stored.root(), saved.root(), {}, [&](const Difference& field) {
      if (judgement.fields.at(field.path) == Decision::kStore)
        acceptance.written.set(field.path, field.after);
    });
    return acceptance;
  }

  /// The values are decided. Comments and layout are merged with the newest version held.
  void merge(SavePlan& plan, const Judgement& judgement, std::size_t depth) const {
    const bool keeps = !judgement.fields_with(Decision::kKeep).empty();
    if (is_field() && keeps && judgement.fields_with(Decision::kStore).empty()) {
      plan.leaves_alone = true;
      if (shown_) plan.text = shown_->read_all();
      return;
    }
    if (!shown_ || (is_field() && !keeps)) return;
    const std::string current = shown_->read_all();
    const ContentPtr newest = held_.back().content();
    std::string base = (is_field() ? newest : save_.submission.presentation.content_of(newest))->read_all();
    if ((base == current && !keeps) || text_ == current || !is_jsonc(current, Dialect::kStored)) return;
    if (!is_jsonc(base, Dialect::kStored)) base = current;
    ChosenSides sides;
    for (const auto& [path, decision] : judgement.fields)
      sides[FieldPath(path.begin() + static_cast<std::ptrdiff_t>(depth), path.end())] =
          decision == Decision::kKeep ? MergeSide::kCurrent : MergeSide::kEdited;
    if (std::string merged = merge_json(base, text_, current, sides).text; merged != text_)
      plan.text = std::move(merged);
  }

  const SaveCase& save_;
  const std::string& text_;
  FormatCheck check_format_;
  ProcessHold process_;
  SessionHold session_;
  CurrentRecord stored_;
  ContentPtr shown_;
  std::vector<HeldVersion> held_;
};

}  // namespace

bool SaveCase::has_history() const {
  return known.process || known.session || known.loaded || submission.read || submission.opened ||
         submission.authorship.copy_of;
}

std::vector<HeldVersion> SaveCase::held() const {
  if (auto base = certain_base(*this)) return {std::move(*base)};
  ProcessHold hold = known.process.value_or(ProcessHold());
  if (const auto backup = hold.just_opened; backup && hold.backs_up) hold.set_aside(*backup);
  if (hold.versions.empty() && submission.opened) return {HeldVersion::of(submission.opened, state)};
  return std::move(hold.versions);
}

std::vector<HeldVersion> SaveCase::opened_in_session() const {
  if (!known.session || known.session->versions.empty()) return {};
  std::vector<HeldVersion> opened = known.session->versions;
  // A pipeline is made from the last open. A caller without a pid may be an editor that has read twice.
  if (!known.is_anonymous) opened.erase(opened.begin(), opened.end() - 1);
  if (submission.presentation.is_field() && !known.has_field_texts) {
    for (HeldVersion& version : opened)
      version = HeldVersion::of(submission.presentation.content_of(version.content()), version.state);
  }
  return opened;
}

SavePlan plan_save(const SaveCase& save, const std::string& text, CurrentRecord stored, ConflictRule rule,
                   FormatCheck check_format) {
  return Planner(save, text, std::move(stored), check_format).plan(rule);
}

Acceptance acceptance_of_new_record(const std::string& text, const std::string& state) {
  Acceptance acceptance{.save = HeldVersion::of(std::make_shared<Content>(FileStat(), text), state),
                        .creates = true};
  const Document record(text);
  acceptance.written.set({}, record.root());
  return acceptance;
}

}  // namespace storhfs
