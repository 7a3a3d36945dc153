#include "engine/query/record_source.h"

#include <atomic>

#include "engine/os/access.h"
#include "engine/os/thread.h"
#include "engine/query/limits.h"

namespace storhfs {

std::vector<RecordId> RecordSource::ids() const {
  std::vector<RecordId> all = collection->all_ids();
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
  return stat_if_any(change->second);
}

std::size_t RecordSource::read_each(std::span<const RecordId> ids,
                                    FunctionRef<void(std::size_t, std::string_view)> use,
                                    std::size_t most_bytes) const {
  return read_on_threads(
      ids, threads_for(ids.size(), os->threads()),
      [&](std::size_t number, std::string_view text, std::size_t /*thread*/) { use(number, text); },
      most_bytes);
}

std::size_t RecordSource::read_on_threads(std::span<const RecordId> ids, std::size_t threads,
                                          FunctionRef<void(std::size_t, std::string_view, std::size_t)> use,
                                          std::size_t most_bytes) const {
  std::vector<BulkRead> readers(threads);
  std::vector<std::size_t> stopped_at(threads, ids.size());
  std::atomic<std::size_t> bytes = 0;
  const auto read = [&](std::size_t number, std::size_t thread) -> std::size_t {
    const RecordId& id = ids[number];
    std::optional<std::string> text;
    try {
      const auto change = pending.find(id);
      if (change != pending.end() && !change->second) return 0;
      text = change != pending.end() ? change->second->read_all() : readers[thread](id);
      if (text) use(number, *text, thread);
    } catch (const Error& error) {
      if (error.code() != EBADMSG && error.code() != EACCES) throw;
      skipped(id, error);
    }
    return text ? text->size() : 0;
  };
  in_parallel(threads, (ids.size() + query_limits::kRecordsInRun - 1) / query_limits::kRecordsInRun,
              [&](std::size_t run, std::size_t thread) {
                if (!readers[thread]) readers[thread] = collection->bulk_read();
                const std::size_t before = run == 0 ? 0 : bytes.load();
                std::size_t own = 0;
                for (std::size_t number = run * query_limits::kRecordsInRun;
                     number < std::min(ids.size(), (run + 1) * query_limits::kRecordsInRun); ++number) {
                  if (number > 0 && before + own >= most_bytes) {
                    stopped_at[thread] = std::min(stopped_at[thread], number);
                    break;
                  }
                  own += read(number, thread);
                }
                bytes += own;
              });
  return std::ranges::min(stopped_at);
}

}  // namespace storhfs
