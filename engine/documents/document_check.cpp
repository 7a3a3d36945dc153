#include "engine/documents/document_check.h"

#include "engine/documents/index/index_check.h"
#include "engine/documents/index/index_manifest.h"

namespace storhfs {

Verdict verify_documents(const Caller& caller, const Directory& root, const Site& site) {
  const DocumentPaths paths(site.collection);
  const IndexImage image = IndexImage::of(caller, root, paths, read_index_manifest(root, paths));
  Verdict verdict{image.records, {}};
  for (const auto& [path, reason] : image.corrupt) verdict.problems.push_back(reason);
  if (!verdict.problems.empty()) return verdict;  // What the indexes should say of those is not known.
  check_lists(caller, root, paths, image, verdict.problems);
  for (const IndexDefinition& index : image.definitions) {
    if (index.range) check_range(root, paths, image, index.field, verdict.problems);
  }
  return verdict;
}

}  // namespace storhfs
