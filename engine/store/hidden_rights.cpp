#include "engine/store/hidden_rights.h"

#include "engine/durable/kept_rights.h"
#include "engine/format/document_paths.h"
#include "engine/format/layout.h"
#include "engine/format/record_id.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

/// Records and descriptions show the rights of these files, and a copying tool sets those itself.
bool shows_its_rights(std::string_view name) {
  return RecordId::from_file_name(name) || name.ends_with(layout::kSegmentSuffix) ||
         name == layout::kManifest || name == layout::kQueueLog || name == base_name(layout::kSchema);
}

void give_tree_to(const Directory& root, const std::string& path, const Ownership& owner) {
  const auto file = root.find_file(path, O_PATH);
  if (!file) return;
  const FileStat stat = file->stat();
  if (stat.is_regular()) owner.for_file().give_to(*file, R_OK);
  if (!stat.is_directory()) return;
  owner.give_to(*file, R_OK | W_OK | X_OK);
  // An index file may be named like any other.
  const bool is_all_hidden = path.find(join_path(layout::kIndexes, "entries")) != std::string::npos;
  for (const std::string& name : root.names(path)) {
    if (is_all_hidden || !shows_its_rights(name)) give_tree_to(root, join_path(path, name), owner);
  }
}

bool is_on_the_way_to_records(Engine engine, std::string_view path) {
  if (engine != Engine::kDocuments) return engine == Engine::kLog && path == layout::kSegments;
  return path == layout::kData || (parent_path(path) == layout::kData && Bucket::parse(base_name(path)));
}

std::string entries_path() { return DocumentPaths("").entries(); }

}  // namespace

void give_hidden_files_to(const Directory& root, const Site& site, const Ownership& owner) {
  for (const std::string& name : root.names(site.collection)) {
    if ((name == layout::kPrivate || site.layout().owns(name)) && !shows_its_rights(name))
      give_tree_to(root, join_path(site.collection, name), owner);
  }
}

HiddenRights hidden_rights_of(const Directory& root, const Site& site) {
  const Directory collection = root.open_directory(site.collection);
  const Ownership own = Ownership::of(collection);
  HiddenRights rights;
  std::vector<std::string> paths = collection.names("");
  if (site.layout().owns(layout::kData)) {
    for (const std::string& name : collection.names(std::string(layout::kData)))
      paths.push_back(join_path(layout::kData, name));
  }
  for (const std::string& path : paths) {
    const auto inner =
        is_on_the_way_to_records(site.engine, path) ? collection.find_directory(path) : std::nullopt;
    if (!inner) continue;
    if (Ownership hidden = Ownership::of(*inner); narrowed(own, hidden) != own)
      rights.emplace(path, std::move(hidden));
  }
  if (!rights.empty()) rights.emplace("", own);
  return rights;
}

Ownership rights_for_copy(const HiddenRights& rights) {
  Ownership copy = rights.at("");
  for (const auto& [path, inner] : rights) copy = narrowed(copy, inner);
  return copy;
}

HiddenRights index_rights_of(const Directory& root, const Site& site) {
  const auto collection =
      site.engine == Engine::kDocuments ? root.find_directory(site.collection) : std::nullopt;
  const auto entries = collection ? collection->find_directory(entries_path()) : std::nullopt;
  if (!collection || !entries) return {};
  std::vector<std::string> paths = {std::string(layout::kPrivate), std::string(layout::kIndexes)};
  for (const std::string& kind : entries->names("")) {
    paths.push_back(join_path(entries_path(), kind));
    for (const std::string& field : entries->names(kind))
      paths.push_back(join_path(join_path(entries_path(), kind), field));
  }
  Ownership rights = Ownership::of(*entries);
  for (const std::string& path : paths) {
    if (const auto directory = collection->find_directory(path))
      rights = narrowed(rights, Ownership::of(*directory));
  }
  const Ownership own = Ownership::of(*collection);
  return narrowed(own, rights) != own ? HiddenRights{{entries_path(), rights}} : HiddenRights();
}

bool has_hidden_rights(Engine engine, std::string_view path) {
  return is_on_the_way_to_records(engine, path) || (engine == Engine::kDocuments && path == entries_path());
}

}  // namespace storhfs
