#include "engine/query/record_source.h"

#include <atomic>
#include "engine/os/access.h"
#include "engine/os/parallel.h"

namespace storhfs {

std::vector<RecordId> RecordSource::ids() const {
  std::vector<RecordId> all = collection->ids().page(std::nullopt, SIZE_MAX);
  collection->require_complete_listing();
  if (pending.empty()) return all;
  std::erase_if(all, [&](const RecordId& id) { return pending.contains(id); });
  std::vector<RecordId> saved;
  for (const auto& [id, content] : pending) {
    if (content) saved.push_back(id);
  }
  return merged_ids(all, saved);
}

bool RecordSource::may_read(const Caller& caller, const RecordId& id) const {
  try {
    collection->require_access(caller, id, R_OK);
  } catch (const Error& error) {
    if (error.code() != EACCES) throw;
    return false;
  }
  const auto change = pending.find(id);
  if (change == pending.end() || !change->second || needs_no_check(caller)) return true;
  return has_access(caller, Ownership::of(change->second->stat()), R_OK);
}

std::optional<FileStat> RecordSource::stat(const RecordId& id) const {
  const auto change = pending.find(id);
  if (change == pending.end()) return collection->stat(id);
  return change->second ? std::optional(change->second->stat()) : std::nullopt;
}

std::size_t RecordSource::read_each(std::span<const RecordId> ids,
                                    FunctionRef<void(std::size_t, std::string_view)> use,
                                    std::size_t most_bytes) const {
  const std::size_t threads = threads_for(ids.size(), os->threads());
  std::vector<BulkRead> readers(threads);
  std::vector<std::size_t> stopped_at(threads, ids.size());
  std::atomic<std::size_t> bytes = 0;
  in_parallel(threads, ids.size(), [&](std::size_t number, std::size_t thread) {
    if (number > 0 && bytes >= most_bytes) {
      stopped_at[thread] = std::min(stopped_at[thread], number);
      return;
    }
    if (!readers[thread]) readers[thread] = collection->bulk_read();
    const RecordId& id = ids[number];
    try {
      const auto change = pending.find(id);
      if (change != pending.end() && !change->second) return;
      const auto text = change != pending.end() ? change->second->read_all() : readers[thread](id);
      if (!text) return;
      if (most_bytes != SIZE_MAX) bytes += text->size();
      use(number, *text);
    } catch (const Error& error) {
      if (error.code() != EBADMSG && error.code() != EACCES) throw;
      skipped(id, error);
    }
  });
  return std::ranges::min(stopped_at);
}

}  // namespace storhfs
