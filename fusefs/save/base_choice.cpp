#include "fusefs/save/base_choice.h"

#include <algorithm>

#include "engine/format/record_diff.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

/// How soon a filter writes what it has read, and a tool puts its backup back.
constexpr Duration kAtOnce = std::chrono::seconds(2);

// An editor's requests do not show whether it has loaded a version, or has only compared or copied it. Nor do
// they tell its save of an untouched buffer from a program's restoring of old bytes. So editors are known by
// name, as /proc has it up to any dot or dash.
constexpr std::string_view kEditors =
    "vi vim view ex vimdiff vimx rvim gvim gvimdiff nvim nano rnano pico editor emacs micro hx helix kak joe "
    "jed ne ed "
    "mcedit code codium gedit gnome kwrite kate zed xed pluma geany mousepad sublime_text";
/// What these write is a backup, and no filter's output.
constexpr std::string_view kCopiers = "cp dd install rsync tar";

bool is_among(std::string_view names, std::string_view command) {
  return std::ranges::count(split(names, ' '), command.substr(0, command.find_first_of(".-"))) > 0;
}

/// vim reads the record again to make its backup, and emacs to see whether it has really changed. So a later
/// version counts only if the buffer shows that it was loaded.
BaseChoice loaded_version(const Sightings& seen, std::string_view bytes, Instant offered) {
  BaseChoice choice{BaseChoice::Kind::kHeld, seen.versions.front().content(), seen.removed};
  const bool backs_up_by_rename = seen.removed && seen.removal == Sightings::Removal::kBackedUp;
  for (const Sightings::Seen& later : std::span(seen.versions).subspan(1)) {
    const std::string old_bytes = choice.content->read_all();
    const std::string new_bytes = later.content()->read_all();
    const bool is_part_of_the_save = offered - later.at < kAtOnce;
    const bool may_be_for_the_backup = is_part_of_the_save && !backs_up_by_rename;
    const bool has_only_old_values = same_record(old_bytes, bytes);
    const bool has_old_value = keeps_part_of_change(new_bytes, old_bytes, bytes);
    // Without an old value, the user has changed the same fields. After a refusal they know of that. With
    // only old values, the save makes sense only as a correction of what they have loaded.
    const bool was_loaded = keeps_part_of_change(old_bytes, new_bytes, bytes) ||
                            same_record(old_bytes, new_bytes) || (!has_old_value && seen.refused_at) ||
                            (has_only_old_values && !may_be_for_the_backup);
    if (was_loaded) {
      choice.content = later.content();
      choice.doubtful.clear();
    } else if (has_old_value && (has_only_old_values || !is_part_of_the_save)) {
      choice.doubtful = paths_of(diff_records(old_bytes, new_bytes).value_or(std::vector<FieldChange>()));
    }
  }
  return choice;
}

/// Whether bytes that equal the base are meant to take the record back there.
bool restores_on_purpose(const Sightings& seen, std::string_view command, Route route, Instant offered) {
  const bool is_unmerged = seen.origin != Sightings::Origin::kSavedAndMerged || seen.versions.size() > 1;
  if (!is_unmerged || (route == Route::kRenamedByWriter && seen.last_read)) return false;
  return !seen.last_read || offered - *seen.last_read >= kAtOnce || seen.changed_by_kin ||
         is_among(kCopiers, command);
}

}  // namespace

BaseChoice choose_base(const Sightings& seen, std::string_view command, std::string_view bytes, Route route,
                       Instant offered) {
  using Kind = BaseChoice::Kind;
  const bool is_editor = is_among(kEditors, command);
  if (seen.refused_at && seen.last_read <= seen.refused_at &&
      (is_editor || offered - *seen.refused_at < kAtOnce) &&
      (has_bytes(seen.removed, bytes) || std::ranges::any_of(seen.versions, [&](const auto& version) {
         return has_bytes(version.content(), bytes);
       })))
    return {Kind::kPutBack};
  if (seen.versions.empty() ||
      (seen.versions.size() == 1 && !seen.saved_by.empty() && seen.saved_by != command))
    return {};
  if (is_editor) return loaded_version(seen, bytes, offered);
  const ContentPtr last = seen.versions.back().content();
  if (has_bytes(last, bytes) && restores_on_purpose(seen, command, route, offered))
    return seen.last_read ? BaseChoice{.kind = Kind::kRestore, .stamp = stamp_of(last->stat())}
                          : BaseChoice();
  return {Kind::kHeld, last, seen.removed};
}

}  // namespace storhfs
