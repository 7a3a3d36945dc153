#include "engine/documents/document_transaction.h"

#include <algorithm>

#include "engine/documents/index/index_manifest.h"
#include "engine/json/php_json.h"

namespace storhfs {
namespace {

std::optional<std::string> unique_key_in(const Fields& fields, const IndexDefinition& index) {
  const auto found = fields.find(index.field);
  if (!index.unique || found == fields.end()) return std::nullopt;
  return IndexReader::unique_key(index, found->second.value);
}

/// storh trusts its cache while a record's size and whole-second mtime stay the same.
std::optional<WallTime> mtime_after(WallTime earlier, WallTime written) {
  const auto second = std::chrono::floor<std::chrono::seconds>(earlier);
  const auto ahead = second - std::chrono::floor<std::chrono::seconds>(written);
  if (ahead < Duration::zero() || ahead > std::chrono::hours(24)) return std::nullopt;
  return second + std::chrono::seconds(1);
}

}  // namespace

std::vector<UniqueClaim> unique_claims(IndexReader& indexes, const IndexDefinitions& definitions,
                                       const RecordId& id, std::string_view text, const Fields& fields,
                                       const Fields& old_fields) {
  std::vector<UniqueClaim> claims;
  for (const IndexDefinition& index : definitions) {
    const auto key = unique_key_in(fields, index);
    if (!key || key == unique_key_in(old_fields, index)) continue;
    const FieldValue& field = fields.at(index.field);
    UniqueClaim& claim = claims.emplace_back(
        UniqueClaim{index.field, *key, encode_json(field.value), TextPosition::of(text, field.offset)});
    const auto holders = indexes.holders(index, field.value);
    // A record that has the value already breaks nothing by keeping it.
    if (!holders.empty() && std::ranges::count(holders, id) == 0) claim.holder = holders.front();
  }
  return claims;
}

DocumentTransaction::DocumentTransaction(const LockedDocuments& documents, IndexReader& indexes,
                                         DeletedTimes& deleted, std::size_t size)
    : documents_(documents),
      indexes_(indexes),
      deleted_(deleted),
      definitions_(read_index_manifest(documents.root(), documents.paths)),
      staging_(documents.tree, documents.owner, size),
      update_(documents.tree, documents.paths, documents.owner) {}

std::optional<DocumentTransaction::OldRecord> DocumentTransaction::read_old(const Mutation& mutation) const {
  auto file = documents_.root().find_file(documents_.paths.record(mutation.id));
  if (!file) return std::nullopt;
  const FileStat stat = file->stat();
  if (!stat.is_regular()) throw Error(EIO, file->path() + " is not a regular file");
  OldRecord old{std::move(*file), stat, {}, Fields()};
  if (!definitions_.empty() || (mutation.bytes && mutation.bytes->size() == stat.size))
    old.bytes = old.file.read_start(stat.size);
  try {
    if (!definitions_.empty())
      old.fields = parse_record(old.bytes, mutation.id, Dialect::kStored, definitions_);
  } catch (const ContentError&) {
    old.fields.reset();
  }
  return old;
}

void DocumentTransaction::check_unique(const Mutation& mutation, const Fields& fields,
                                       const Fields& old_fields) {
  if (!mutation.bytes) return;
  for (const UniqueClaim& claim :
       unique_claims(indexes_, definitions_, mutation.id, *mutation.bytes, fields, old_fields)) {
    const auto changed = new_holders_.find({claim.field, claim.key});
    if (const auto holder = changed != new_holders_.end() ? changed->second : claim.holder)
      throw claim.clash_with(*holder);
  }
}

void DocumentTransaction::track_unique(const RecordId& id, const Fields& fields, const Fields& old_fields) {
  for (const IndexDefinition& index : definitions_) {
    if (const auto key = unique_key_in(old_fields, index)) new_holders_[{index.field, *key}] = std::nullopt;
    if (const auto key = unique_key_in(fields, index)) new_holders_[{index.field, *key}] = id;
  }
}

void DocumentTransaction::dress(const File& file, const Mutation& mutation,
                                const std::optional<OldRecord>& old) const {
  const AttributeChange& chosen = mutation.attributes;
  const Ownership usual = old ? Ownership::of(old->stat) : documents_.owner.for_file();
  if (old) file.set_acl(old->file.acl());
  Ownership{chosen.uid.value_or(usual.uid), chosen.gid.value_or(usual.gid),
            chosen.mode.value_or(usual.mode) & ACCESSPERMS}
      .give_to(file, R_OK);

  AttributeChange times{.atime = chosen.atime, .mtime = chosen.mtime};
  const auto deleted = deleted_.find(mutation.id);
  if (!times.mtime && (old || deleted != deleted_.end())) {
    times.mtime = mtime_after(old ? old->stat.mtime : deleted->second, file.stat().mtime);
  }
  file.apply(times);
}

void DocumentTransaction::add(const Mutation& mutation) {
  const std::string path = documents_.paths.record(mutation.id);
  const Fields fields =
      mutation.bytes ? parse_record(*mutation.bytes, mutation.id, Dialect::kNew, definitions_) : Fields();
  const auto old = read_old(mutation);
  if (mutation.only_if && !(old && mutation.only_if(old->stat))) return;
  if (old ? mutation.bytes == old->bytes : !mutation.bytes) {
    if (!old) return;
    staging_.change_attributes(old->file, mutation.attributes);
    return;
  }

  const Fields old_fields = old && old->fields ? *old->fields : Fields();
  check_unique(mutation, fields, old_fields);
  const auto traces =
      old && !old->fields ? indexes_.traces_of(mutation.id, definitions_) : IndexReader::Traces();
  if (mutation.bytes) {
    staging_.write(path, *mutation.bytes, [&](const File& file) { dress(file, mutation, old); });
  } else if (old) {
    staging_.remove(path);
    deleted_[mutation.id] = old->stat.mtime;
  }

  for (const std::string& list : traces.lists) update_.remove(mutation.id, list);
  for (const auto& [field, value] : traces.ranges)
    update_.append(field, RangeLine::removing(value, mutation.id));
  update_.move(mutation.id, IndexEntries::of(old_fields, definitions_),
               IndexEntries::of(fields, definitions_));
  track_unique(mutation.id, fields, old_fields);
}

void DocumentTransaction::commit() {
  update_.stage_lists(staging_);
  staging_.prepare();
  if (update_.empty()) {
    staging_.install();
    return;
  }
  const IndexIntent intent = update_.intent();
  try {
    documents_.journal.begin(intent.text());
    update_.append_range_lines();
    staging_.install();
  } catch (const Error& failure) {
    try {
      if (!staging_.changed_anything()) update_.take_back_range_lines();
      heal_indexes(documents_, intent);
    } catch (const Error&) {
      // The journal still has the intent, for the next write or the next start.
      throw failure;
    }
    throw;
  }
  documents_.journal.finish();
}

}  // namespace storhfs
