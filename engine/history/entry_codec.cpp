#include "engine/history/entry_codec.h"

namespace storhfs {
namespace {

[[noreturn]] void reject_entry() { throw Error(EIO, "an entry of the history makes no sense"); }

void pack_ownership(std::string& out, const Ownership& owner) {
  pack(out, owner.uid, 4);
  pack(out, owner.gid, 4);
  pack(out, owner.mode, 2);
  pack(out, owner.acl.entries.size(), 2);
  for (const Acl::Entry& entry : owner.acl.entries) {
    pack(out, entry.tag, 2);
    pack(out, entry.rights, 2);
    pack(out, entry.id, 4);
  }
}

Ownership unpack_ownership(Unpacker& in) {
  Ownership owner{in.small_number(), in.small_number(), static_cast<mode_t>(in.number(2))};
  for (auto left = in.number(2); left > 0; --left) {
    owner.acl.entries.push_back(
        {static_cast<unsigned>(in.number(2)), static_cast<unsigned>(in.number(2)), in.small_number()});
  }
  return owner;
}

}  // namespace

void pack_image(std::string& out, const std::optional<RecordImage>& image) {
  pack(out, image ? 1 : 0, 1);
  if (!image) return;
  pack_text(out, image->bytes);
  pack_text(out, image->state);
  pack_ownership(out, image->owner);
  pack_time(out, image->mtime);
}

std::optional<RecordImage> unpack_image(Unpacker& in, Engine engine) {
  if (in.number(1) == 0) return std::nullopt;
  RecordImage image{std::string(in.text()), std::string(in.text()), unpack_ownership(in), in.time()};
  if (!image.state.empty() && !layout_of(engine).has_state(image.state)) reject_entry();
  return image;
}

EntryHead EntryHead::of(const HistoryEntry& entry) {
  const Operation& operation = *entry.provenance.operation;
  return {entry.time,     operation.id, record_key(entry.id),
          operation.user, entry.kind,   !entry.provenance.undoes.empty()};
}

EntryHead EntryHead::unpack(Unpacker& in) {
  EntryHead head{in.time(), OperationId{in.number(8)}, in.number(8), in.small_number()};
  const std::uint64_t kind = in.number(1);
  if (kind > static_cast<std::uint64_t>(ChangeKind::kUndoSkipped) || head.time < WallTime() ||
      head.time > kLatest)
    reject_entry();
  head.kind = static_cast<ChangeKind>(kind);
  head.is_undo = in.number(1) != 0;
  return head;
}

void EntryHead::pack_into(std::string& out) const {
  pack_time(out, time);
  pack(out, static_cast<std::uint64_t>(operation), 8);
  pack(out, record, 8);
  pack(out, user, 4);
  pack(out, static_cast<std::uint64_t>(kind), 1);
  pack(out, is_undo ? 1 : 0, 1);
}

std::string encode_entry(const HistoryEntry& entry) {
  constexpr std::size_t kUsualRest = 400;
  const Provenance& provenance = entry.provenance;
  std::string out;
  out.reserve(kUsualRest + (entry.before ? entry.before->bytes.size() : 0) +
              (entry.after ? entry.after->bytes.size() : 0));
  EntryHead::of(entry).pack_into(out);
  pack_time(out, provenance.operation->started);
  pack_text(out, provenance.operation->command);
  pack_text(out, layout_of(entry.engine).name);
  pack_text(out, entry.id ? entry.id->text() : "");
  pack_image(out, entry.before);
  pack_image(out, entry.after);
  pack_text(out, entry.backing_path);
  pack(out, entry.directories.size(), 2);
  for (const Ownership& directory : entry.directories) pack_ownership(out, directory);
  pack(out, provenance.counterpart ? 1 : 0, 1);
  if (provenance.counterpart) pack_text(out, *provenance.counterpart);
  pack(out, provenance.undoes.size(), 4);
  for (const WallTime time : provenance.undoes) pack_time(out, time);
  if (entry.clock_reading) pack_time(out, *entry.clock_reading);
  for (const auto* image : {&entry.before, &entry.after}) {
    if (const auto turns = *image ? (*image)->turns : std::nullopt) pack(out, *turns, 1);
  }
  return out;
}

HistoryEntry decode_entry(std::string_view bytes, std::string collection) {
  Unpacker in(bytes);
  const EntryHead head = EntryHead::unpack(in);
  HistoryEntry entry{.kind = head.kind, .collection = std::move(collection), .time = head.time};
  entry.provenance.operation =
      std::make_shared<Operation>(Operation{head.operation, in.time(), head.user, std::string(in.text())});
  const auto engine = engine_named(in.text());
  const std::string_view id = in.text();
  entry.id = RecordId::parse(id);
  if (!engine || (!entry.id && !id.empty())) reject_entry();
  entry.engine = *engine;
  entry.before = unpack_image(in, *engine);
  entry.after = unpack_image(in, *engine);
  entry.backing_path = in.text();
  for (auto left = in.number(2); left > 0; --left) entry.directories.push_back(unpack_ownership(in));
  if (in.number(1) != 0) entry.provenance.counterpart = in.text();
  for (auto left = in.number(4); left > 0; --left) entry.provenance.undoes.push_back(in.time());
  // The rest is optional. The turns alone are shorter than a time.
  if (in.left() >= sizeof(WallTime)) entry.clock_reading = in.time();
  for (auto* image : {&entry.before, &entry.after}) {
    if (*image && in.left() > 0) (*image)->turns = in.number(1);
  }
  if (EntryHead::of(entry) != head) reject_entry();
  return entry;
}

}  // namespace storhfs
