#include "engine/store/workspace.h"

#include "engine/store/engines.h"
#include "engine/store/record_images.h"

namespace storhfs {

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

}  // namespace storhfs
