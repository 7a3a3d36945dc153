#include "fusefs/holds/save_rule.h"

#include <algorithm>

namespace storhfs {
namespace {

/// The field is `before` in the store, `after` in the save, and `others` in the versions held.
Decision decide(const Difference& field, const Evidence& evidence) {
  const FieldRecord& record = evidence.fields;
  // A number that a tool has only spelt anew was left alone.
  const auto is_saved = [&](FieldState held) { return same_state(held, field.after, Numbers::kByValue); };
  const bool is_current = same_state(field.others.back(), field.before);
  const bool is_descendants = record.by_descendants.has(field.path, field.before);
  // A script may mean its earlier value again. An editor's buffer just has not seen the later write.
  const bool is_own =
      record.own.has_part(field.path, field.after) && !(is_descendants && evidence.is_edit_of_loaded);
  // A record that is gone cannot be kept as it is and be saved too.
  const bool is_left_alone = !field.path.empty() && std::ranges::any_of(field.others, is_saved) && !is_own;

  if (is_left_alone && !is_saved(field.others.back()) && !is_descendants) return Decision::kDoubt;
  if (is_current) return Decision::kStore;
  if (is_left_alone) return Decision::kKeep;
  // Another thread's open of the old version may be noted after the save that replaced it.
  const bool is_just_saved = evidence.is_stored_by_writer && record.own.has(field.path, field.before);
  const bool is_known = is_descendants || is_just_saved || record.warned.has(field.path, field.before);
  return is_known ? Decision::kStore : Decision::kConflict;
}

/// For a process that holds nothing. `others` are the versions that its session has opened.
Decision decide_blindly(const Difference& field, const Evidence& evidence) {
  if (evidence.written_since_open.has(field.path, field.before)) return Decision::kStore;
  const auto is_reverted_to = [&](FieldState opened) { return same_state(opened, field.after); };
  const bool is_safe = field.others.empty() || (same_state(field.others.back(), field.before) &&
                                                std::ranges::none_of(field.others, is_reverted_to));
  return is_safe ? Decision::kStore : Decision::kConflict;
}

}  // namespace

std::vector<FieldPath> Judgement::fields_with(Decision decision) const {
  std::vector<FieldPath> paths;
  for (const auto& [path, each] : fields) {
    if (each == decision) paths.push_back(path);
  }
  return paths;
}

Judgement judge_save(const Evidence& evidence, FieldState stored, FieldState save) {
  const bool is_blind = evidence.held.empty();
  Judgement judgement;
  bool keeps_all = true;
  bool session_wrote_all = true;
  for_each_difference(
      stored, save, is_blind ? evidence.opened_in_session : evidence.held, [&](const Difference& field) {
        const Decision decision = is_blind ? decide_blindly(field, evidence) : decide(field, evidence);
        judgement.fields.emplace(field.path, decision);
        keeps_all = keeps_all && decision == Decision::kKeep;
        session_wrote_all = session_wrote_all && evidence.written_in_session.has(field.path, field.before);
      });
  judgement.is_rollback = keeps_all && !judgement.fields.empty() && !evidence.is_no_rollback;
  if (judgement.is_rollback) {
    for (auto& [path, decision] : judgement.fields)
      decision = session_wrote_all ? Decision::kStore : Decision::kDoubt;
  }
  return judgement;
}

}  // namespace storhfs
