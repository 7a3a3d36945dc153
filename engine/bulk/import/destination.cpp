#include "engine/bulk/import/destination.h"

#include <fmt/format.h>

#include "engine/format/detection.h"
#include "engine/format/partitions.h"
#include "engine/format/usage.h"
#include "engine/os/access.h"
#include "engine/util/path.h"
#include "engine/util/text.h"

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

Destination::Destination(BulkTarget& target, std::string path, std::optional<Engine> engine,
                         OperationPtr operation, OnMade on_made)
    : target_(target),
      operation_(std::move(operation)),
      site_{engine.value_or(Engine::kDocuments), std::move(path)},
      on_made_(std::move(on_made)) {
  const Directory& root = target.root();
  const auto own = find_site(root, site_.collection);
  // storh's command line leaves an empty collection under any name that it opens.
  const bool own_is_used = own && usage_of(root, *own) != Usage::kUntouched;
  if ((!engine || layout_of(*engine).has_partitions) &&
      (!own_is_used || (engine && own && own->engine != engine))) {
    for (const Site& partition : partitions_of(root, site_.collection))
      partitions_.emplace_back(partition, target.workspace().ledgers().of(partition));
  }
  if (!partitions_.empty()) {
    site_.engine = partitions_.front().first.engine;
  } else if (!own) {
    require_shown_name(root, site_.collection);
  } else if (engine && engine != own->engine) {
    throw Error(EEXIST, fmt::format("{} is a {} collection already; --engine chooses the kind of a new one",
                                    shown_path(own->collection), layout_of(own->engine).name));
  } else {
    site_ = *own;
  }
  if (!site_.state_number()) site_.state = site_.layout().states.front();
}

/// An application may have put a record into another partition than that of its time.
Site Destination::partition_of(const RecordId& id) const {
  for (const auto& [partition, ledger] : partitions_) {
    if (ledger->record_of(id)) return partition;
  }
  return partition_for(id, partitions_.back().first);
}

std::vector<Site> Destination::sites() const {
  std::vector<Site> all;
  all.reserve(partitions_.size());
  for (const auto& [partition, ledger] : partitions_) all.push_back(partition);
  if (all.empty() && detect_engine(target_.root(), site_.collection)) all.push_back(site_);
  return all;
}

void Destination::make(const Caller& caller, const Site& site) {
  std::string path;
  for (const std::string_view name : split(site.collection, '/')) {
    path = join_path(path, name);
    target_.make_directory(caller, path, [](const Directory& above) { return Ownership::of(above); });
  }
  require_write_in(caller, target_.root(), site.collection);
  DirectoryWriter& directory = target_.writer(site.collection);
  if (!site.layout().is_ledger) {
    std::ignore = directory.lock(caller);
  } else {
    directory.describe(caller, {site.engine, {}}, {}, {operation_});
  }
  target_.announce(site.collection, {});
  on_made_(site);
}

std::string Destination::directory_for(const Caller& caller, const RecordId& id, IdOrigin origin) {
  Site site = site_;
  if (!partitions_.empty())
    site = origin == IdOrigin::kGiven ? partition_of(id) : partition_for(id, partitions_.back().first);
  if (!known_.contains(site.collection) && !detect_engine(target_.root(), site.collection))
    make(caller, site);
  known_.insert(site.collection);
  return site.path();
}

}  // namespace storhfs
