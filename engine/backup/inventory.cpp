#include "engine/backup/inventory.h"

#include "engine/format/description.h"
#include "engine/util/hash.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

constexpr const char* kInventoryFile = ".storhfs-inventory";
/// The hash at the start of the file has it as its seed, so a file of another version counts as damaged.
constexpr std::uint64_t kInventoryVersion = 1;
constexpr std::size_t kHashBytes = 8;

void pack_listed(std::string& out, const Inventory::Listed& listed) {
  pack_text(out, listed.site ? listed.site->layout().name : "");
  pack_text(out, listed.site ? listed.site->state : "");
  pack(out, listed.stamp, 8);
  pack(out, listed.description, 8);
  listed.order.pack_into(out);
  pack(out, listed.records.size(), 4);
  out.reserve(out.size() + (listed.records.size() * sizeof(Inventory::Record)));
  for (const Inventory::Record& record : listed.records) {
    pack_id(out, record.id);
    pack(out, record.has_acl ? 1 : 0, 1);
    pack(out, record.is_corrupt ? 1 : 0, 1);
    pack(out, record.stamp, 8);
    pack(out, record.fingerprint, 8);
  }
}

Inventory::Listed unpack_listed(Unpacker& in, const std::string& path) {
  Inventory::Listed listed;
  const auto engine = engine_named(in.text());
  const std::string state(in.text());
  if (engine) listed.site = Site{*engine, state.empty() ? path : std::string(parent_path(path)), state};
  listed.stamp = in.number(8);
  listed.description = in.number(8);
  listed.order = RecordOrder::unpack(in);
  const std::size_t count = in.small_number();
  listed.records.reserve(std::min(count, in.left() / sizeof(RecordId)));
  while (listed.records.size() < count)
    listed.records.push_back(
        {unpack_id(in), in.number(1) != 0, in.number(1) != 0, in.number(8), in.number(8)});
  return listed;
}

void compare_records(const std::string& path, std::span<const Inventory::Record> before,
                     std::span<const Inventory::Record> after, Inventory::Changes& changes) {
  const auto note_removal = [&] {
    changes.removed.push_back(join_path(path, before.front().id.file_name()));
    before = before.subspan(1);
  };
  for (const Inventory::Record& record : after) {
    while (!before.empty() && before.front().id < record.id) note_removal();
    const bool was_there = !before.empty() && before.front().id == record.id;
    if (!was_there || before.front().fingerprint != record.fingerprint)
      changes.written.push_back(join_path(path, record.id.file_name()));
    if (was_there) before = before.subspan(1);
  }
  while (!before.empty()) note_removal();
}

}  // namespace

std::optional<Inventory> Inventory::kept_in(const Directory& snapshot) {
  return unless_it_fails([&]() -> std::optional<Inventory> {
    const File file = snapshot.open_file(kInventoryFile, O_RDONLY);
    const std::string bytes = file.read_start(file.stat().size);
    Unpacker in(bytes);
    const std::uint64_t hash = in.number(kHashBytes);
    if (hash != strong_hash(std::string_view(bytes).substr(kHashBytes), kInventoryVersion))
      return std::nullopt;
    Inventory inventory{std::string(in.text())};
    while (in.left() > 0) {
      const std::string path(in.text());
      inventory.directories.emplace(path, unpack_listed(in, path));
    }
    return inventory;
  });
}

void Inventory::keep_in(const Directory& snapshot) const {
  std::string bytes;
  pack_text(bytes, run);
  for (const auto& [path, listed] : directories) {
    pack_text(bytes, path);
    pack_listed(bytes, listed);
  }
  std::string hash;
  pack(hash, strong_hash(bytes, kInventoryVersion), kHashBytes);
  const WallTime mtime = snapshot.stat().mtime;
  const File file = snapshot.create_file(kInventoryFile);
  file.write_at(0, hash);
  file.write_at(kHashBytes, bytes);
  snapshot.apply({.mtime = mtime});
}

std::optional<Inventory::Changes> Inventory::changes_since(const Inventory& earlier) const {
  Changes changes;
  for (const auto& [path, before] : earlier.directories) {
    const auto after = directories.find(path);
    if (after != directories.end() && before.site && before.site != after->second.site) return std::nullopt;
    if (after == directories.end() && directories.contains(std::string(parent_path(path))))
      changes.removed.push_back(path);
  }
  for (const auto& [path, after] : directories) {
    const auto before = earlier.directories.find(path);
    if (after.has_description() &&
        (before == earlier.directories.end() || before->second.description != after.description))
      changes.written.push_back(join_path(path, kDescriptionName));
    compare_records(
        path,
        before != earlier.directories.end() ? std::span(before->second.records) : std::span<const Record>(),
        after.records, changes);
  }
  return changes;
}

}  // namespace storhfs
