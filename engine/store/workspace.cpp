#include "engine/store/workspace.h"

#include "engine/documents/index/index_manifest.h"
#include "engine/format/detection.h"
#include "engine/format/schema/schema.h"
#include "engine/store/engines.h"
#include "engine/util/error.h"

namespace storhfs {
namespace {

RecordImage description_image(const Directory& root, const CollectionWriter& writer) {
  const Site& site = writer.site();
  const auto file = root.find_file(writer.backing_path(std::nullopt), O_PATH);
  RecordImage image{.owner = file ? Ownership::of(*file)
                                  : Ownership::of(root.open_directory(site.collection)).for_file()};
  // A damaged manifest has no description.
  unless_it_fails_with({EIO}, [&] {
    image.bytes =
        Description{site.engine,
                    site.layout().has_indexes ? read_index_manifest(root, DocumentPaths(site.collection))
                                              : IndexDefinitions(),
                    read_schema_text(root, site.collection)}
            .text();
  });
  return image;
}

}  // namespace

Workspace::Workspace(const Directory& root, Liveness liveness)
    : tree_(root),
      findings_(root),
      ledgers_(root, findings_, liveness,
               [](const Directory& under, const Site& site) {
                 return traits_of(site.engine).make_format(under, site.collection);
               }),
      history_(tree_, [this](const std::string& collection, const std::optional<RecordId>& id) {
        return stored_image(*this, collection, id);
      }) {}

Snapshots Workspace::snapshots() {
  return {tree_, [this](const Site& site, DirectoryMirror& top) {
            return traits_of(site.engine).make_freezer(*this, site, top);
          }};
}

std::optional<RecordImage> stored_image(Workspace& workspace, const std::string& collection,
                                        const std::optional<RecordId>& id) {
  const auto engine = detect_engine(workspace.root(), collection);
  if (!engine) return std::nullopt;
  const auto writer = traits_of(*engine).make_writer(workspace, {*engine, collection}, {});
  return id ? writer->image(*id) : description_image(workspace.root(), *writer);
}

}  // namespace storhfs
