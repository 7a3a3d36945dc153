#include "engine/history/history_entry.h"

#include <algorithm>

#include "engine/format/description.h"
#include "engine/format/record_diff.h"
#include "engine/os/access.h"
#include "engine/util/path.h"

namespace storhfs {

std::string HistoryEntry::shown_path() const {
  const std::optional<RecordImage>& image = before ? before : after;
  return join_path(join_path(collection, image ? image->state : ""), file_name_of(id));
}

ChangeKind HistoryEntry::implied_kind() const {
  if (!id) return ChangeKind::kDescribe;
  if (provenance.counterpart || (before && after && before->state != after->state)) return ChangeKind::kMove;
  if (!before) return ChangeKind::kCreate;
  return after ? ChangeKind::kUpdate : ChangeKind::kDelete;
}

bool HistoryEntry::changes_nothing() const {
  if (!before || !after) return !before && !after;
  return before->bytes == after->bytes && before->state == after->state;
}

bool HistoryEntry::was_readable_by(const Caller& caller) const {
  const auto may_pass = [&](const Ownership& directory) { return has_access(caller, directory, X_OK); };
  const auto may_read = [&](const std::optional<RecordImage>& image) {
    return !image || has_access(caller, image->owner, R_OK);
  };
  return std::ranges::all_of(directories, may_pass) && may_read(before) && may_read(after);
}

bool HistoryEntry::shows_in(const std::optional<RecordImage>& stored) const {
  if (is_undo_marker(kind)) return true;
  if (!after || !stored) return !after && !stored;
  if (before && before->state != after->state) return stored->state != before->state;
  if (stored->bytes == after->bytes) return true;
  if (!before) return id.has_value();
  return keeps_part_of_change(before->bytes, after->bytes, stored->bytes);
}

}  // namespace storhfs
