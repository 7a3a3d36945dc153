#include "fusefs/views/view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/json/json_error.h"
#include "engine/os/access.h"
#include "engine/util/path.h"
#include "fusefs/tree/limits.h"

namespace storhfs {
namespace {

/// Callers who may read different records get different answers.
std::string question_of(const std::string& path, const Caller& caller) {
  if (needs_no_check(caller)) return path;
  return fmt::format("{}:{}:{}/{}", caller.uid(), caller.gid(),
                     fmt::join(caller.groups().value_or(std::vector<gid_t>()), ","), path);
}

}  // namespace

View View::below(std::string_view name) const {
  View inner = *this;
  inner.path_ = join_path(path_, name);
  inner.identity_ = identity_.child(name);
  inner.parent_identity_ = identity_;
  return inner;
}

std::size_t View::depth() const { return static_cast<std::size_t>(std::ranges::count(path_, '/')) + 1; }

RecordSource View::source(const Caller& caller) const {
  RecordSource records{directory_->collection_to_list(caller), &volume().store.os()};
  if (!records.collection) throw Error(ENOENT, directory_->watched().path() + " is no collection any more");
  records.skipped = [&findings = services_->findings, directory = directory_,
                     collection = records.collection](const RecordId& id, const Error& error) {
    const std::string shown = join_path(directory->path_in_mount(), id.file_name());
    findings.set(shown, directory->store().root(), collection->backing_path(id),
                 {reason_with_file(shown, error) + " (views skip it)"});
  };
  records.pending = directory_->overlaid(records.collection.get()).replacements();
  if (const auto ttl = directory_->ttl()) directory_->records().field_cache().expire(records.os->now(), *ttl);
  return records;
}

Selection View::selection(const Caller& caller) const {
  return {source(caller), directory_->records().field_cache(), caller,
          [directory = directory_] { directory->watched().catch_up(); }};
}

std::shared_ptr<const FieldCache::Answer> View::select(const Caller& caller) const {
  FieldCache& cache = directory_->records().field_cache();
  const FieldCache::Generation generation = cache.generation();
  std::vector<RecordId> ids = selection(caller).select(query_);
  directory_->store().require_present();
  auto answer = std::make_shared<const FieldCache::Answer>(question_of(path_, caller), generation,
                                                           volume().store.os().now(), std::move(ids));
  if (query_.has_limit()) cache.keep(answer);
  return answer;
}

Export View::start_export(const Caller& caller) const {
  std::vector<RecordId> ids = selection(caller).select(query_);
  RecordSource records = source(caller);
  std::erase_if(ids, [&](const RecordId& id) {
    caller.stop_if_interrupted();
    return !records.may_read(caller, id);
  });
  return {std::move(records), std::move(ids), query_};
}

bool View::passes_filters(const Caller& caller, const RecordId& id) const {
  const WallTime now = volume().store.os().wall_time();
  try {
    if (query_.needs_mtimes()) {
      const auto found = directory_->names().find(id);
      if (!found || !query_.admits_mtime(found->stat.mtime, now)) return false;
    }
    if (!query_.reads_records()) return query_.admits(id, {}, now);
    const ContentPtr content = directory_->names().read(caller, id);
    return (needs_no_check(caller) || !directory_->records().is_pending(id) ||
            has_access(caller, Ownership::of(content->stat()), R_OK)) &&
           query_.admits(id, content->read_all(), now);
  } catch (const Error& error) {
    if (error.code() != ENOENT && error.code() != EACCES && error.code() != EBADMSG) throw;
    return false;
  }
}

std::optional<Instant> View::last_selected(const Caller& caller, const RecordId& id) const {
  using namespace std::chrono_literals;
  if (!passes_filters(caller, id)) return std::nullopt;
  const Instant now = volume().store.os().now();
  if (!query_.has_limit()) return now;
  FieldCache& cache = directory_->records().field_cache();
  if (const auto last = cache.answer_to(question_of(path_, caller))) {
    const Duration age = now - last->time;
    const bool has_it = std::ranges::binary_search(last->ids, id);
    if (has_it && age < tree_limits::kJustListed) return last->time;
    if (!has_it && age < 1s && last->generation == cache.generation()) return std::nullopt;
  }
  const auto answer = select(caller);
  return std::ranges::binary_search(answer->ids, id) ? std::optional(answer->time) : std::nullopt;
}

bool View::lends_names() const {
  // A name would tell of the record to someone whom the store keeps out. Polling misses some changes.
  return !services_->has_other_users && !directory_->ttl();
}

Duration View::name_ttl(const RecordId& id, const FileStat& stat, Instant selected) const {
  const Os& os = volume().store.os();
  Duration ttl = kUntilInvalidated;
  if (query_.loses_records_with_time()) {
    const WallTime then = os.wall_time() + tree_limits::kTimedViewTtl;
    const bool stays = query_.admits_mtime(stat.mtime, then) &&
                       std::ranges::all_of(query_.stages, [&](const Query::Stage& stage) {
                         return std::ranges::all_of(stage.filter.since, [&](const Moment& moment) {
                           return moment.is_reached_by(id.created(), then);
                         });
                       });
    ttl = stays ? tree_limits::kTimedViewTtl : Duration::zero();
  }
  return query_.has_limit() ? std::clamp<Duration>(selected + tree_limits::kJustListed - os.now(), {}, ttl)
                            : ttl;
}

void View::report_mistake(const Caller& caller, const Error& mistake) const {
  const std::string shown = join_path(directory_->watched().path(), path_);
  services_->mistakes.set_for(caller, shown, reason_with_file(shown, mistake));
}

}  // namespace storhfs
