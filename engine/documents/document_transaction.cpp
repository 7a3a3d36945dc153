#include "engine/documents/document_transaction.h"

#include <algorithm>

#include "engine/documents/index/index_manifest.h"
#include "engine/documents/limits.h"
#include "engine/json/php_json.h"
#include "engine/os/thread.h"
#include "engine/util/hash.h"

namespace storhfs {
namespace {

std::optional<std::string> unique_key_in(const Fields& fields, const IndexDefinition& index) {
  const auto found = fields.find(index.field);
  if (!index.unique || found == fields.end()) return std::nullopt;
  return IndexReader::unique_key(index, found->second.value);
}

/// Of what the writer asks for besides the bytes.
std::uint64_t fingerprint_of(const Put& put) {
  const AttributeChange& chosen = put.attributes;
  const auto count = [](const std::optional<WallTime>& time) {
    return time.value_or(WallTime::min()).time_since_epoch().count();
  };
  std::vector<std::int64_t> parts = {
      chosen.mode.value_or(~0U), chosen.uid.value_or(~0U), chosen.gid.value_or(~0U), count(chosen.atime),
      count(chosen.mtime),       count(put.shown_mtime),   chosen.acl ? 1 : 0};
  const Acl acl = chosen.acl.value_or(Acl());
  for (const Acl::Entry& entry : acl.entries) parts.insert(parts.end(), {entry.tag, entry.rights, entry.id});
  return strong_hash(std::as_bytes(std::span(parts)));
}

}  // namespace

std::optional<UniqueClaim> unique_claim(const std::string& collection, const IndexDefinition& index,
                                        std::string_view text, const Fields& fields) {
  const auto key = unique_key_in(fields, index);
  if (!key) return std::nullopt;
  const FieldValue& field = fields.at(index.field);
  return UniqueClaim{index.field,  *key,      encode_json(field.value), TextPosition::of(text, field.offset),
                     std::nullopt, collection};
}

std::vector<UniqueClaim> unique_claims(IndexReader& indexes, const IndexDefinitions& definitions,
                                       const RecordId& id, std::string_view text, const Fields& fields,
                                       const Fields& old_fields) {
  std::vector<UniqueClaim> claims;
  for (const IndexDefinition& index : definitions) {
    if (unique_key_in(fields, index) == unique_key_in(old_fields, index)) continue;
    auto claim = unique_claim(indexes.paths().collection(), index, text, fields);
    if (!claim) continue;
    const auto holders = indexes.holders(index, fields.at(index.field).value);
    // A record that has the value already breaks nothing by keeping it.
    if (!holders.empty() && std::ranges::count(holders, id) == 0) claim->holder = holders.front();
    claims.push_back(std::move(*claim));
  }
  return claims;
}

std::optional<RecordImage> document_image(const ContentPtr& held) {
  if (!held) return std::nullopt;
  RecordImage image{
      .bytes = held->read_all(), .owner = Ownership::of(held->stat()), .mtime = held->stat().mtime};
  image.owner.acl = held->held_file().acl();
  return image;
}

DocumentTransaction::DocumentTransaction(DurableTree& tree, IndexReader& indexes, FormerVersions& former,
                                         Ownership owner, std::size_t size, const LockedDocuments* locked)
    : root_(tree.root()),
      paths_(indexes.paths()),
      owner_(std::move(owner)),
      locked_(locked),
      indexes_(indexes),
      former_(former),
      definitions_(read_index_manifest(root_, paths_)),
      staging_(tree, owner_, size, locked != nullptr ? Staging::Mode::kLocked : Staging::Mode::kAhead),
      update_(tree, paths_, owner_) {}

void DocumentTransaction::follow(DocumentTransaction& ahead) {
  if (ahead.owner_ != owner_ || ahead.definitions_ != definitions_) return;
  staging_.follow(ahead.staging_);
  ahead_ = &ahead;
}

bool DocumentTransaction::is_stale() const {
  // The new records have their mtimes already.
  return root_.os().now() - prepared_ > documents_limits::kOldestPrestaged || update_.has_lost_large_list();
}

ContentPtr DocumentTransaction::read(const RecordId& id) {
  const std::string path = paths_.record(id);
  auto file = root_.find_file(path);
  if (!file) return old_ = nullptr;
  old_ = Content::holding(std::move(*file));
  if (!old_) throw Error(EIO, path + " is not a regular file");
  return old_;
}

DocumentTransaction::OldEntries DocumentTransaction::old_entries(const RecordId& id) const {
  if (!old_ || definitions_.empty()) return {};
  try {
    return {parse_record(old_->read_all(), id, Dialect::kStored, definitions_), {}};
  } catch (const ContentError&) {
    return {{}, indexes_.traces_of(id, definitions_)};
  }
}

void DocumentTransaction::give_up_unique_values(const RecordId& id, std::string_view bytes) {
  if (definitions_.empty() || !read(id)) return;
  const Fields fields = bytes.empty() ? Fields() : parse_record(bytes, id, Dialect::kStored, definitions_);
  const OldEntries old = old_entries(id);
  for (const IndexDefinition& index : definitions_) {
    if (const auto key = unique_key_in(old.fields, index); key && key != unique_key_in(fields, index))
      new_holders_[{index.field, *key}] = std::nullopt;
  }
}

void DocumentTransaction::check_unique(const RecordId& id, std::string_view bytes, const Fields& fields,
                                       const Fields& old_fields) {
  for (const UniqueClaim& claim : unique_claims(indexes_, definitions_, id, bytes, fields, old_fields)) {
    const auto changed = new_holders_.find({claim.field, claim.key});
    if (const auto holder = changed != new_holders_.end() ? changed->second : claim.holder)
      throw claim.clash_with(*holder);
  }
}

void DocumentTransaction::update_indexes(const RecordId& id, const Fields& fields, const OldEntries& old) {
  for (const std::string& list : old.traces.lists) update_.remove(id, list);
  for (const auto& [field, value] : old.traces.ranges) update_.append(field, RangeLine::removing(value, id));
  update_.move(id, IndexEntries::of(old.fields, definitions_), IndexEntries::of(fields, definitions_));
  for (const IndexDefinition& index : definitions_) {
    // If the value was given up ahead, another record may have taken it since.
    if (const auto key = unique_key_in(old.fields, index); key && given_up_ == GivenUpValues::kAreFree)
      new_holders_.try_emplace({index.field, *key});
    if (const auto key = unique_key_in(fields, index)) new_holders_[{index.field, *key}] = id;
  }
}

void DocumentTransaction::dress(const File& file, const RecordId& id, const Put& change,
                                const std::optional<Ownership>& old) const {
  const AttributeChange& chosen = change.attributes;
  const Ownership usual = old ? Ownership{old->uid, old->gid, old->mode} : owner_.for_file();
  AttributeChange times{.atime = chosen.atime, .mtime = chosen.mtime ? chosen.mtime : change.shown_mtime};
  const WallTime mtime = times.mtime ? *times.mtime : file.stat().mtime;
  if (former_.must_backdate(id, mtime)) times = {.atime = chosen.atime, .mtime = mtime, .backdates = true};
  file.apply(times);  // First, since the record's mode may forbid an extended attribute.
  if (chosen.acl || old) file.set_acl(chosen.acl ? *chosen.acl : old->acl);
  Ownership{chosen.uid.value_or(usual.uid), chosen.gid.value_or(usual.gid),
            chosen.mode.value_or(usual.mode) & ACCESSPERMS, chosen.mode ? Acl() : usual.acl}
      .give_to(file, R_OK);
}

RecordImage DocumentTransaction::put(const RecordId& id, const Put& change, std::string_view bytes) {
  const std::string path = paths_.record(id);
  const std::uint64_t fingerprint =
      strong_hash(bytes, fingerprint_of(stat_if_any(old_)) + fingerprint_of(change));
  StagedPut& staged = (ahead_ != nullptr ? ahead_ : this)->puts_[id];
  if (staged.fingerprint != fingerprint) {
    staged = {fingerprint,
              definitions_.empty() ? Fields() : parse_record(bytes, id, Dialect::kStored, definitions_),
              old_entries(id)};
  }
  check_unique(id, bytes, staged.fields, staged.old.fields);
  if (old_) former_.add(id, old_->stat());
  if (!staging_.reuse(path, fingerprint)) {
    auto write = [this, &staged, id, change, bytes, path,
                  old = old_ ? std::optional(Ownership::of(old_->held_file())) : std::nullopt] {
      staging_.write(path, staged.fingerprint, [&](const File& file) {
        file.write_at(0, bytes);
        dress(file, id, change, old);
        staged.owner = Ownership::of(file);
      });
    };
    if (locked_ != nullptr) {
      write();
    } else {
      unwritten_.emplace_back(std::move(write));
    }
  }
  update_indexes(id, staged.fields, staged.old);
  if (old_) staging_.pin(old_->held_file());
  return {.bytes = std::string(bytes), .owner = staged.owner};
}

void DocumentTransaction::keep(const RecordId& id, const AttributeChange& attributes) {
  if (locked_ == nullptr) return;
  AttributeChange change = attributes;
  change.backdates = former_.must_backdate(id, change.mtime);
  staging_.change_attributes(old_->held_file(), change);
}

void DocumentTransaction::remove(const RecordId& id) {
  const OldEntries old = old_entries(id);
  staging_.remove(paths_.record(id));
  staging_.pin(old_->held_file());
  former_.add(id, old_->stat());
  update_indexes(id, {}, old);
}

std::optional<Version> DocumentTransaction::written(const RecordId& id, std::string_view bytes) {
  const auto stat = root_.stat_of_checked_path(paths_.record(id));
  return stat ? std::optional(Version::of(*stat, bytes)) : std::nullopt;
}

void DocumentTransaction::prepare() {
  old_ = nullptr;  // Or its last close, which is slow, would be ours and not the closer's.
  in_parallel(staging_.threads(), 2, [this](std::size_t half, std::size_t /*thread*/) {
    if (half == 0) {
      for (const auto& write : std::exchange(unwritten_, {})) write();
      staging_.start_syncing();
    } else {
      update_.stage_lists(staging_);
    }
  });
  staging_.prepare();
  prepared_ = root_.os().now();
}

void DocumentTransaction::finish() {
  if (update_.empty()) {
    staging_.install();
    return;
  }
  const IndexIntent intent = update_.intent();
  try {
    locked_->journal.begin(intent.text());
    update_.append_range_lines();
    staging_.install();
  } catch (const Error& failure) {
    try {
      if (!staging_.changed_anything()) update_.take_back_range_lines();
      heal_indexes(*locked_, intent);
    } catch (const Error&) {
      // The journal still has the intent, for the next write or the next start.
      throw failure;
    }
    throw;
  }
  locked_->journal.finish();
}

}  // namespace storhfs
