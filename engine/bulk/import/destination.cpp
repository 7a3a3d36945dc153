#include "engine/bulk/import/destination.h"

#include <fmt/format.h>
#include "engine/format/detection.h"
#include "engine/format/partitions.h"
#include "engine/format/usage.h"
#include "engine/store/directory_writer.h"
#include "engine/store/engines.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

void require_shown_name(const Directory& root, const std::string& path) {
  for (std::string_view inner = path; !inner.empty(); inner = parent_path(inner)) {
    const std::string outer(parent_path(inner));
    const Occupants occupants = Occupants::of(root, outer);
    std::string reason = why_name_is_hidden(occupants, base_name(inner));
    if (!reason.empty() && !occupants.engines.empty() && !base_name(inner).starts_with('.') &&
        !RecordId::from_file_name(base_name(inner)))
      reason = fmt::format("{} is part of the collection {}", inner, shown_path(outer));
    if (reason.empty() && inner != path) reason = why_hidden(root, occupants, std::string(inner));
    if (!reason.empty()) throw Error(EPERM, reason + "; choose another name");
  }
}

}  // namespace

Destination::Destination(Workspace& workspace, std::string path, std::optional<Engine> engine, OnMade on_made)
    : workspace_(workspace),
      site_{engine.value_or(Engine::kDocuments), std::move(path)},
      on_made_(std::move(on_made)) {
  const Directory& root = workspace.root();
  const auto own = find_site(root, site_.collection);
  // storh's command line leaves an empty collection under any name that it opens.
  const bool own_is_used = own && usage_of(root, *own) != Usage::kUntouched;
  if (engine.value_or(Engine::kLog) == Engine::kLog &&
      (!own_is_used || (engine && own && own->engine != engine))) {
    for (const Site& partition : partitions_of(root, site_.collection))
      partitions_.emplace_back(partition, workspace.ledgers().of(partition));
  }
  if (!partitions_.empty()) {
    site_.engine = Engine::kLog;
  } else if (!own) {
    require_shown_name(root, site_.collection);
  } else if (engine && engine != own->engine) {
    throw Error(EEXIST, fmt::format("{} is a {} collection already; --engine chooses the kind of a new one",
                                    shown_path(own->collection), layout_of(own->engine).name));
  } else {
    site_ = *own;
  }
  if (!site_.state_number()) site_.state = layout_of(site_.engine).states.front();
}

/// An application may have put a record into another partition than that of its time.
Site Destination::partition_of(const RecordId& id) const {
  for (const auto& [partition, ledger] : partitions_) {
    if (ledger->record_of(id)) return partition;
  }
  return partition_for(id, partitions_.back().first);
}

void Destination::make(const Caller& caller, const Site& site) {
  const Directory& root = workspace_.root();
  std::string above = site.collection;
  while (!root.stat_of(above)) above.resize(parent_path(above).size());
  workspace_.tree().directory(site.collection, Ownership::of(root.open_directory(above)));
  DirectoryWriter directory(workspace_, site.collection, {});
  if (site.engine == Engine::kDocuments) {
    std::ignore = directory.lock(caller);
  } else {
    directory.describe(caller, {site.engine, {}}, {});
  }
  on_made_(site);
}

CollectionWriter& Destination::writer_for(const Caller& caller, const RecordId& id, IdOrigin origin) {
  Site site = site_;
  if (!partitions_.empty())
    site = origin == IdOrigin::kGiven ? partition_of(id) : partition_for(id, partitions_.back().first);
  auto& writer = writers_[site.collection];
  if (writer) return *writer;
  if (!detect_engine(workspace_.root(), site.collection)) make(caller, site);
  writer = traits_of(site.engine).make_writer(workspace_, site, {});
  return *writer;
}

}  // namespace storhfs
