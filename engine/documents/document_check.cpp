#include "engine/documents/document_check.h"

#include "engine/documents/index/index_check.h"
#include "engine/documents/index/index_manifest.h"

namespace storhfs {

Verdict verify_documents(const Caller& caller, const Directory& root, const Site& site) {
  const DocumentPaths paths(site.collection);
  Problems problems;
  const auto attempt = [&](FunctionRef<void()> check) {
    try {
      check();
    } catch (const Error& error) {
      if (error.code() == EINTR) throw;
      problems.emplace_back(error.what());
    }
  };
  IndexDefinitions definitions;
  attempt([&] { definitions = read_index_manifest(root, paths); });
  const IndexImage image = IndexImage::of(caller, root, paths, definitions);
  attempt([&] { check_lists(caller, root, paths, image, problems); });
  for (const IndexDefinition& index : definitions) {
    if (index.range) attempt([&] { check_range(root, paths, image, index.field, problems); });
  }
  Verdict verdict{image.records, {}};
  for (const auto& [path, reason] : image.corrupt) verdict.problems.push_back(reason);
  for (const auto& [path, error] : image.unreadable) verdict.problems.emplace_back(error.what());
  verdict.problems.insert(verdict.problems.end(), problems.begin(), problems.end());
  return verdict;
}

}  // namespace storhfs
