#include "engine/documents/document_upkeep.h"

#include <fmt/format.h>

#include "engine/documents/index/index_check.h"
#include "engine/documents/index/index_image.h"
#include "engine/documents/index/index_install.h"
#include "engine/documents/index/index_manifest.h"
#include "engine/durable/storh_leftovers.h"
#include "engine/util/random.h"

namespace storhfs {
namespace {

std::string quarantine(const LockedDocuments& documents, const std::string& path) {
  const Directory target =
      documents.tree.directory(join_path(documents.paths.collection(), layout::kQuarantine), documents.owner);
  const Directory source = documents.root().open_directory(std::string(parent_path(path)), O_RDONLY);
  const std::string name(base_name(path));
  std::string free_name = name;
  while (target.stat_of(free_name)) {
    free_name = fmt::format(
        "{}-{:08x}{}", name.substr(0, std::min<std::size_t>(name.size() - RecordId::kSuffix.size(), 200)),
        static_cast<std::uint32_t>(random_bits()), RecordId::kSuffix);
  }
  source.rename(name, target, free_name);
  target.sync();
  source.sync();
  return join_path(target.path(), free_name);
}

}  // namespace

CheckReport verify_documents(const Caller& caller, const Directory& root, const Site& site) {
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
  CheckReport report{image.records, {}};
  for (const auto& [path, reason] : image.corrupt) report.problems.push_back(reason);
  for (const auto& [path, error] : image.unreadable) report.problems.emplace_back(error.what());
  report.problems.insert(report.problems.end(), problems.begin(), problems.end());
  return report;
}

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

Repairs repair_documents(const LockedDocuments& documents) {
  const Directory& root = documents.root();
  Repairs done;
  for (const std::string& directory : {documents.paths.data(), documents.paths.indexes()}) {
    done.swept += sweep_storhs_leftovers(root, directory, Depth::kAll);
    sweep_temporary_files(root, directory);
  }
  const IndexDefinitions definitions = read_index_manifest(root, documents.paths);
  IndexImage image = IndexImage::of(documents.caller, root, documents.paths, definitions);
  image.require_readable();
  const Caller self;
  while (!image.corrupt.empty()) {
    documents.journal.begin(IndexIntent{.rebuild = true}.text());
    for (const auto& [path, reason] : image.corrupt) done.quarantined.push_back(quarantine(documents, path));
    image = IndexImage::of(self, root, documents.paths,
                           definitions);  // Each may have hidden another of its name.
  }
  done.restart = install_indexes(done.quarantined.empty() ? documents : documents.for_caller(self),
                                 std::move(image), IndexManifest::kKept);
  return done;
}

}  // namespace storhfs
