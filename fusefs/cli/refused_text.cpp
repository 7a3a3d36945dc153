#include "fusefs/cli/refused_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>

#include "engine/collection/presentation.h"
#include "engine/json/encoding.h"
#include "engine/json/json_error.h"
#include "engine/json/json_merge.h"
#include "engine/json/json_patch.h"
#include "engine/util/path.h"
#include "fusefs/cli/input.h"
#include "fusefs/cli/task_relay.h"
#include "fusefs/holds/field_values.h"
#include "fusefs/save/refused_edit.h"

namespace storhfs {
namespace {

/// Text that is no value of the field goes in as it is, for the user to mend.
std::string with_field_text(const std::string& record, const std::string& name, const std::string& text) {
  const RecordField field(record, name);
  if (text.empty()) return field.unset();
  try {
    return field.set(json_of_field_text(text, field, name));
  } catch (const ContentError&) {
    const auto value = field.value();
    return with_value(record, field.path(), value && !value->string() ? text : '"' + text + '"');
  }
}

bool overlaps(const FieldPath& left, const FieldPath& right) {
  const auto [in_left, in_right] = std::ranges::mismatch(left, right);
  return in_left == left.end() || in_right == right.end();
}

}  // namespace

std::optional<std::string> read_in_mount(const PathInMount& file) {
  try {
    return Input(join_path(file.mount_point, file.inside)).read_all(Caller(), std::uint64_t{1} << 30U);
  } catch (const Error& error) {
    if (error.code() != ENOENT) throw;
    return std::nullopt;
  }
}

bool RefusedText::is_at(const PathInMount& path) { return parent_path(path.inside) == ".storhfs/rejected"; }

RefusedText RefusedText::at(const PathInMount& path) {
  RefusedText refused{std::string(base_name(path.inside))};
  const RefusalRequest::Answer answer =
      ask_daemon(path.mount_point, RefusalRequest{{.effect = Effect::kChanges}, refused.name});
  RefusedEdit edit = RefusedEdit::parse(answer.edit);
  refused.record = {path.mount_point, edit.path};
  refused.reason = answer.reason;
  refused.is_done_job = answer.is_done_job;
  refused.text = to_plain_utf8(read_in_mount(path).value_or(""));
  refused.bases = std::move(edit.bases);
  refused.open = std::move(edit.open);
  if (!edit.field) return refused;

  const auto current = read_in_mount(refused.record);
  if (!current || !is_jsonc(*current, Dialect::kNew))
    throw Error(ENOENT,
                fmt::format("this is the text of one field, and {} is gone or corrupt; bring that back first",
                            edit.path));
  refused.text = with_field_text(*current, *edit.field, refused.text);
  for (std::string& base : refused.bases) base = with_field_text(*current, *edit.field, base);
  return refused;
}

RefusedText::Merged RefusedText::merge(const std::string& edited, const std::string& current) const {
  const Document ours(edited);
  const Document theirs(current);
  std::deque<Document> documents;
  std::vector<FieldState> earlier;
  earlier.reserve(bases.size());
  for (const std::string& base : bases) earlier.push_back(documents.emplace_back(base).root());
  const std::set<FieldPath> named(open.begin(), open.end());
  const auto is_named = [&](FieldPath path) {
    const auto below = named.lower_bound(path);
    if (below != named.end() && overlaps(*below, path)) return true;
    while (!path.empty() && !named.contains(path)) path.pop_back();
    return !path.empty();
  };

  Merged merged;
  ChosenSides sides;
  for_each_difference(theirs.root(), ours.root(), earlier, [&](const Difference& field) {
    const auto always_was = [&](FieldState value, Numbers numbers) {
      return !field.others.empty() && !is_named(field.path) &&
             std::ranges::all_of(field.others,
                                 [&](FieldState base) { return same_state(base, value, numbers); });
    };
    const auto json_of = [](FieldState value, const std::string& whole) {
      return value ? std::optional(std::string(value->span().in(whole))) : std::nullopt;
    };
    const bool is_only_ours = always_was(field.before, Numbers::kByType);
    const bool is_only_theirs = !is_only_ours && always_was(field.after, Numbers::kByValue);
    sides[field.path] = is_only_theirs ? MergeSide::kCurrent : MergeSide::kEdited;
    if (!is_only_ours && !is_only_theirs)
      merged.open.push_back({field.path, json_of(field.after, edited), json_of(field.before, current)});
  });
  const bool has_base = !documents.empty() && documents.back().is_sound();
  merged.text = merge_json(has_base ? Presentation::pretty().text_of(bases.back()).value_or("") : current,
                           edited, current, sides)
                    .text;
  return merged;
}

}  // namespace storhfs
