#include "engine/documents/index/index_repair.h"

#include "engine/documents/index/index_install.h"
#include "engine/documents/index/index_keys.h"
#include "engine/documents/index/index_manifest.h"

namespace storhfs {
namespace {

using WantedEntries = std::map<RecordId, IndexEntries>;

IndexEntries entries_now(const LockedDocuments& documents, const RecordId& id,
                         const IndexDefinitions& definitions) {
  try {
    const auto record = read_stored_record(documents.root(), documents.paths.record(id), definitions);
    return record ? IndexEntries::of(record->fields, definitions) : IndexEntries();
  } catch (const ContentError&) {
    return {};
  }
}

/// Drops a line that a crash tore, and frees the line that the application then appended to it.
void mend_torn_delta(const LockedDocuments& documents, const std::string& field) {
  const std::string path = join_path(documents.paths.entries(), RangeFiles(field).delta);
  const auto delta = documents.root().find_file(path);
  if (!delta) return;
  std::string mended;
  for_each_line(*delta, 0, true, [&](std::string_view line) {
    line.remove_prefix(std::min(line.rfind(R"({"key":")"), line.size()));
    if (RangeLine::parse(line)) (mended += line) += '\n';
  });
  if (mended.size() == delta->stat().size && mended == delta->read_start(mended.size())) return;
  Staging staging(documents.tree, documents.owner, 1);
  staging.write(path, mended,
                [&](const File& file) { documents.owner.for_file().give_to(file, R_OK | W_OK); });
  staging.carry_out();
}

struct Tally {
  Scalar value;
  std::int64_t count = 0;
  bool listed = false;
};

/// For each wanted record, what the index says of each value that it ever had.
std::map<RecordId, std::map<std::string, Tally>> tally_range(const LockedDocuments& documents,
                                                             const std::string& field,
                                                             const WantedEntries& wanted) {
  std::map<RecordId, std::map<std::string, Tally>> tallies;
  for_each_range_line(documents.root(), documents.paths.entries(), field, [&](std::string_view text) {
    const auto line = RangeLine::parse(text);
    if (!line) return;
    const bool adds = !line->added.empty();
    const auto& ids = adds ? line->added : line->removed;
    for (const RecordId& id : ids) {
      if (!wanted.contains(id)) continue;
      auto& values = tallies[id];
      Tally& tally = values[value_key(line->value)];
      // A query for several values loses the id at a removal from any of them.
      for (auto& [key, other] : values) other.listed = other.listed && (adds || other.count == 0);
      tally = {line->value, tally.count + (line->count / std::ssize(ids)), adds};
    }
  });
  return tallies;
}

/// Each correction carries the count that brings the sum right, since storh's count() only adds them up.
void correct_range(const LockedDocuments& documents, const std::string& field, const WantedEntries& wanted,
                   IndexUpdate& update) {
  auto tallies = tally_range(documents, field, wanted);
  for (const auto& [id, entries] : wanted) {
    const auto value = entries.ranges.find(field);
    Tally right;
    if (value != entries.ranges.end()) {
      if (auto own = tallies[id].extract(value_key(value->second))) right = own.mapped();
    }
    for (const auto& [key, wrong] : tallies[id]) {
      if (!wrong.listed && wrong.count == 0) continue;
      update.append(field, RangeLine::removing(wrong.value, id, -wrong.count));
      right.listed = false;
    }
    if (value != entries.ranges.end() && (!right.listed || right.count != 1)) {
      update.append(field, RangeLine::adding(value->second, id, 1 - right.count));
    }
  }
}

}  // namespace

void heal_indexes(const LockedDocuments& documents, const IndexIntent& intent) {
  const IndexDefinitions definitions = read_index_manifest(documents.root(), documents.paths);
  if (intent.rebuild) {
    const Caller self;
    install_indexes(documents.for_caller(self),
                    IndexImage::of(self, documents.root(), documents.paths, definitions),
                    IndexManifest::kKept);
    return;
  }
  // The dead writer's renames must be durable before the indexes vouch for them.
  documents.tree.directory(documents.paths.collection(), documents.owner).sync_filesystem();

  WantedEntries wanted;
  for (const RecordId& id : intent.records) wanted.emplace(id, entries_now(documents, id, definitions));
  IndexUpdate update(documents.tree, documents.paths, documents.owner);
  for (const auto& [path, ids] : intent.lists) {
    for (const RecordId& id : ids) update.remove(id, path);
  }
  for (const auto& [id, entries] : wanted) {
    for (const auto& [path, list] : entries.lists) update.add(id, list);
  }
  for (const IndexDefinition& index : definitions) {
    if (!index.range) continue;
    mend_torn_delta(documents, index.field);
    correct_range(documents, index.field, wanted, update);
  }
  Staging staging(documents.tree, documents.owner, wanted.size());
  update.stage_lists(staging);
  staging.prepare();
  update.append_range_lines();
  staging.install();
  documents.journal.finish();
}

}  // namespace storhfs
