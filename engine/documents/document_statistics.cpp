#include "engine/documents/document_statistics.h"

#include "engine/documents/index/index_image.h"
#include "engine/documents/index/index_manifest.h"

namespace storhfs {

Statistics measure_documents(const Caller& caller, const Directory& root, const Site& site) {
  const DocumentPaths paths(site.collection);
  const IndexImage image = IndexImage::of(caller, root, paths, {});
  Statistics found{{{"records", image.records},
                    {"bytes", image.bytes},
                    {"corrupt", image.corrupt.size()},
                    {"indexes", read_index_manifest(root, paths).size()}}};
  for (const auto& [path, error] : image.unreadable) found.unread.emplace_back(error.what());
  if (image.unreadable.contains(paths.data())) return found;
  for (const std::string& name : root.names(paths.data())) {
    if (image.unreadable.contains(join_path(paths.data(), name))) continue;
    root.list(join_path(paths.data(), name), [&](std::string_view file, EntryType /*type*/) {
      if (file.ends_with(RecordId::kSuffix) && Bucket::parse(name)) ++found.buckets[name];
    });
  }
  return found;
}

}  // namespace storhfs
