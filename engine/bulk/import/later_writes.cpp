#include "engine/bulk/import/later_writes.h"

#include <algorithm>

#include "engine/format/document_paths.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

/// A compaction may give a log's record another mtime. What stands for its inode is its version and checksum.
std::uint64_t version_stamp(const FileStat& stat, Engine engine) {
  return engine == Engine::kDocuments ? stamp_of(stat) : stat.inode;
}

}  // namespace

void LaterWrites::take_stock(const Site& site) {
  std::vector<Known> found;
  if (site.engine == Engine::kDocuments) {
    const std::string data = DocumentPaths(site.collection).data();
    for (const std::string& bucket : workspace_.root().names(data)) {
      workspace_.root().list(join_path(data, bucket), [&](std::string_view name, EntryType /*type*/) {
        if (const auto id = RecordId::from_file_name(name); id && id->bucket().name() == bucket)
          found.push_back({*id});
      });
    }
    std::ranges::sort(found, {}, &Known::id);
  } else if (const auto state = site.state_number()) {
    const auto ledger = workspace_.ledgers().of(site);
    ledger->require_sound(false);
    for (const RecordId& id : ledger->ids(*state).page(std::nullopt, SIZE_MAX)) {
      if (const auto record = ledger->find(id))
        found.push_back({id, version_stamp(record->stat, site.engine)});
    }
  }
  for (const Known& each : found) known_.insert(each);
}

bool LaterWrites::has_changed(const Site& site, const RecordId& id,
                              const std::optional<FileStat>& stored) const {
  const Known* known = known_.find(id);
  if (!stored) return known != nullptr;
  if (known != nullptr && known->stamp != 0) return known->stamp != version_stamp(*stored, site.engine);
  if (site.engine != Engine::kDocuments) return true;
  // A time that lies ahead is from before the clock was set back, unless another machine's clock gave it.
  const WallTime written = stored->steady_ctime();
  return written > since_ && (!workspace_.tree().is_local() || written <= workspace_.root().os().wall_time());
}

void LaterWrites::add_own_write(const Site& site, const RecordId& id, const FileStat& stat) {
  known_.erase(id);
  known_.insert({id, version_stamp(stat, site.engine)});
}

}  // namespace storhfs
