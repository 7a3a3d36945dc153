#include "engine/store/visible_history.h"

#include <algorithm>

#include "engine/durable/last_rights.h"
#include "engine/os/access.h"
#include "engine/util/error.h"
#include "engine/util/path.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

/// As a listing of the collection would need: its directory, and those inside it.
bool may_list_record(const Caller& caller, const Directory& root, const HistoryEntry& entry) {
  const std::size_t depth = std::min(split(entry.collection, '/').size(), entry.directories.size());
  const bool has_buckets = !layout_of(entry.engine).is_ledger && entry.id;
  const auto then = std::span(entry.directories).subspan(depth);
  if (!std::ranges::all_of(has_buckets || then.empty() ? then : then.first(1),
                           [&](const Ownership& directory) { return has_access(caller, directory, R_OK); }))
    return false;
  for (std::string path(has_buckets ? parent_path(entry.backing_path) : entry.collection);;
       path.resize(parent_path(path).size())) {
    if (!has_last_access(caller, root, path, R_OK)) return false;
    if (path.size() <= entry.collection.size()) return true;
  }
}

}  // namespace

VisibleHistory::VisibleHistory(Workspace& workspace, HistoryScope scope, std::vector<HistoryEntry> pending)
    : workspace_(&workspace),
      scope_(std::move(scope)),
      reader_(std::make_unique<HistoryReader>(workspace.history())) {
  for (HistoryEntry& entry : pending) reader_->include_pending(std::move(entry));
  if (scope_.ids()) {
    reader_->include(scope_.top());
  } else {
    reader_->include_at_and_below(scope_.top());
  }
}

bool VisibleHistory::may_read(const Caller& caller, const HistoryEntry& entry) const {
  if (needs_no_check(caller)) return true;
  const Directory& root = workspace_->root();
  if (!entry.was_readable_by(caller) || !has_last_access(caller, root, entry.backing_path, R_OK) ||
      (scope_.lists_records() && !may_list_record(caller, root, entry)))
    return false;
  return unless_it_fails([&] {
    // A compaction gives a log's records other files.
    const auto engine =
        entry.id && layout_of(entry.engine).is_ledger
            ? ledgers_.try_emplace(entry.collection, *workspace_, entry.collection, WriterOptions())
                  .first->second.find_current()
            : nullptr;
    if (engine) engine->require_read(caller, entry.id);
    return true;
  });
}

std::optional<HistoryEntry> VisibleHistory::load(const Caller& caller, const Found& found) {
  auto entry = reader_->load(found);
  return entry && scope_.contains(*entry) && may_read(caller, *entry) ? std::move(entry) : std::nullopt;
}

std::vector<VisibleHistory::Found> VisibleHistory::changes() {
  return reader_->newest([&](const EntryHead& head, const std::string& collection) {
    return !is_undo_marker(head.kind) && scope_.may_contain(head, collection);
  });
}

}  // namespace storhfs
