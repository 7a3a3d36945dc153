#include "engine/documents/index/index_install.h"

#include <fcntl.h>
#include <algorithm>
#include <set>
#include "engine/documents/index/index_check.h"
#include "engine/documents/index/index_manifest.h"
#include "engine/documents/index/range_lines.h"
#include "engine/durable/collection_lock.h"
#include "engine/durable/staging.h"
#include "engine/format/temporary_name.h"

namespace storhfs {
namespace {

/// Whether `check` finds no problem. What cannot be read is one.
bool passes(FunctionRef<void(Problems&)> check) {
  Problems problems;
  try {
    check(problems);
  } catch (const Error& error) {
    if (error.code() != EACCES && error.code() != EISDIR) throw;
    return false;
  }
  return problems.empty();
}

/// What of the range indexes on disk can stay.
struct RangeSurvey {
  std::vector<std::string> sound_fields;
  std::vector<std::string> kept_files;  ///< Relative to entries/.
  Restart restart = Restart::kNeedless;

  RangeSurvey(const LockedDocuments& documents, const IndexImage& image) {
    std::set<std::string> sound_files;
    for (const IndexDefinition& index : image.definitions) {
      const auto check = [&](Problems& problems) {
        check_range(documents.root(), documents.paths, image, index.field, problems);
      };
      if (!index.range || !passes(check)) continue;
      sound_fields.push_back(index.field);
      const RangeFiles files(index.field);
      sound_files.insert({files.base, files.checkpoints, files.delta});
    }
    const std::string directory(parent_path(RangeFiles("").base));
    for (const std::string& name : documents.root().names(join_path(documents.paths.entries(), directory))) {
      if (std::string path = join_path(directory, name); sound_files.contains(path)) {
        kept_files.push_back(std::move(path));
      } else if (!name.starts_with('.')) {
        restart = Restart::kNeeded;
      }
    }
  }
};

bool are_all_right(const LockedDocuments& documents, const IndexImage& image, const RangeSurvey& ranges) {
  return ranges.restart == Restart::kNeedless &&
         std::ssize(ranges.sound_fields) ==
             std::ranges::count(image.definitions, true, &IndexDefinition::range) &&
         documents.root().find_directory(documents.paths.entries()) && passes([&](Problems& problems) {
           check_lists(documents.caller, documents.root(), documents.paths, image, problems);
         });
}

/// The indexes hold the records' values, so they are no more open than before, or at first than data/.
Ownership ownership_of_entries(const LockedDocuments& documents) {
  for (const std::string& model : {documents.paths.entries(), documents.paths.data()}) {
    if (documents.root().find_directory(model)) return collection_ownership(documents.root(), model);
  }
  return documents.owner;
}

void carry_over(const LockedDocuments& documents, const std::string& file, const std::string& fresh) {
  const std::string name(base_name(file));
  const Directory source =
      documents.root().open_directory(join_path(documents.paths.entries(), parent_path(file)));
  const Directory target = documents.tree.directory(join_path(fresh, parent_path(file)), documents.owner);
  if (!source.link_if_possible(name, target)) {
    const File copy = target.create_file(name);
    documents.owner.for_file().give_to(copy, R_OK | W_OK);
    copy.copy_from(source.open_file(name, O_RDONLY), 0);
    copy.sync();
  }
  target.sync();
}

}  // namespace

Restart install_indexes(const LockedDocuments& documents, IndexImage image, IndexManifest manifest) {
  image.require_readable();
  const Directory indexes = documents.tree.directory(documents.paths.indexes(), documents.owner);
  const RangeSurvey ranges(documents, image);
  if (manifest == IndexManifest::kKept && are_all_right(documents, image, ranges)) {
    indexes.sync_filesystem();  // Whoever wrote them may have died before that.
    documents.journal.finish();
    return Restart::kNeedless;
  }
  for (const std::string& field : ranges.sound_fields) image.ranges.erase(field);

  const std::string entries(base_name(documents.paths.entries()));
  const std::string fresh = temporary_name();
  const std::string retired = temporary_name();
  try {
    // Built aside and swapped in, so that the application's queries go on meanwhile.
    const std::string fresh_path = join_path(indexes.path(), fresh);
    documents.tree.directory(fresh_path, ownership_of_entries(documents));
    for (const std::string& file : ranges.kept_files) carry_over(documents, file, fresh_path);
    image.write_to(documents.caller, documents.tree, fresh_path, documents.owner);
    Staging staging(documents.tree, documents.owner, 1);
    staging.keep(documents.paths.manifest());
    if (manifest == IndexManifest::kReplaced) {
      const std::string text = index_manifest_text(image.definitions);
      if (const auto old = documents.root().find_file(documents.paths.manifest(), O_PATH);
          old && old->stat().is_regular()) {
        staging.write_like(old->path(), text, *old);
      } else {
        staging.write(documents.paths.manifest(), text);
      }
    }
    staging.prepare();
    documents.journal.begin(IndexIntent{.rebuild = true}.text());
    const bool has_entries = indexes.stat_of(entries).has_value();
    if (!has_entries || !indexes.exchange(fresh, entries)) {
      if (has_entries) indexes.rename(entries, indexes, retired);
      indexes.rename(fresh, indexes, entries);
    }
    staging.install();
  } catch (...) {
    indexes.try_remove_tree(fresh);
    indexes.try_remove_tree(retired);
    throw;
  }
  documents.journal.finish();
  indexes.remove_tree(fresh);
  indexes.remove_tree(retired);
  return ranges.restart;
}

}  // namespace storhfs
