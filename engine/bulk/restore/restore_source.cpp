#include "engine/bulk/restore/restore_source.h"

#include <algorithm>

#include "engine/bulk/limits.h"
#include "engine/bulk/restore/restored_rights.h"
#include "engine/collection/discreet_reason.h"
#include "engine/durable/kept_rights.h"
#include "engine/format/description.h"
#include "engine/history/entry_codec.h"
#include "engine/os/own_rights.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

// The file is a row of frames, each its size in four bytes and then its kind in one. A record belongs to the
// last directory before it.
enum class FrameKind : std::uint8_t { kDirectory, kRecord, kProblem, kEnd };

constexpr std::size_t kSizeBytes = 4;
/// The kind and the id.
constexpr std::size_t kRecordHeadBytes = 1 + kSizeBytes + RecordId::kTextSize;

[[noreturn]] void reject_source() { throw Error(EINVAL, "the source has not arrived whole"); }

RecordImage required_image(Unpacker& frame) {
  auto image = unpack_image(frame, Engine::kDocuments);
  if (!image) reject_source();
  return std::move(*image);
}

class SourcePacker : Pinned {
 public:
  SourcePacker(const BackupTree& tree, const Manifest* manifest, FunctionRef<void(std::string_view)> send)
      : tree_(tree), manifest_(manifest), send_(send) {}

  void run(const Caller& caller) {
    const std::size_t total = tree_.count_records();
    std::size_t done = 0;
    for (const auto& [path, reason] : tree_.problems()) add_problem(path, reason);
    for (const auto& [path, listed] : tree_.directories()) {
      const auto description = listed.has_description ? read(path, std::nullopt) : std::nullopt;
      std::string frame = start(FrameKind::kDirectory, path);
      pack_directory(frame, path, listed.owner, description);
      add(frame);
      for (const RecordId& id : listed.ids) {
        caller.stop_if_interrupted();
        caller.progress("reading", ++done, total);
        const auto record = read(path, id);
        if (!record) continue;
        frame = start(FrameKind::kRecord, id.text());
        pack_image(frame, record);
        add(frame);
      }
    }
    add(start(FrameKind::kEnd, ""));
    send_(unsent_);
  }

 private:
  static std::string start(FrameKind kind, std::string_view name) {
    std::string frame(1, static_cast<char>(kind));
    pack_text(frame, name);
    return frame;
  }

  /// restic makes the top directory itself, for its user alone.
  [[nodiscard]] Ownership rights_of_top(std::optional<Ownership> backed_up, const Ownership& found) const {
    if (!backed_up) return found;
    // The top's owner says whether a copy has kept the owners of its files.
    const auto has_kept_owner = [&](const auto& directory) {
      return !directory.first.empty() && directory.second.owner.uid == backed_up->uid;
    };
    if (std::ranges::none_of(tree_.directories(), has_kept_owner)) backed_up->uid = found.uid;
    return *backed_up;
  }

  void pack_directory(std::string& frame, const std::string& path, const Ownership& owner,
                      const std::optional<RecordImage>& description) const {
    const bool is_known = manifest_ != nullptr && manifest_->directories.contains(path);
    Manifest::Listed known = is_known ? manifest_->directories.at(path) : Manifest::Listed();
    // The copy's directory has been narrowed, in the place of those that it lacks.
    const auto own = known.rights.extract("");
    if (own) known.access = own.mapped();
    const Ownership inner_rights = own ? own.mapped() : owner;
    pack_image(frame, RecordImage{.owner = path.empty() ? rights_of_top(known.access, owner) : inner_rights});
    pack_image(frame, description);
    pack(frame, is_known ? 1 : 0, 1);
    if (is_known) known.order.pack_into(frame);
    for (const auto& [inner, rights] : known.rights) {
      pack_text(frame, inner);
      pack_text(frame, numbers_of(rights));
    }
  }

  void add(std::string_view frame) {
    pack_text(unsent_, frame);
    if (unsent_.size() >= bulk_limits::kWorthSending) send_(std::exchange(unsent_, {}));
  }

  void add_problem(const std::string& path, std::string_view reason) {
    std::string frame = start(FrameKind::kProblem, path);
    pack_text(frame, reason);
    add(frame);
  }

  std::optional<RecordImage> read(const std::string& directory, const std::optional<RecordId>& id) {
    try {
      if (auto image = tree_.read(directory, id)) return image;
      throw Error(ENOENT, "it was removed while the source was being read");
    } catch (const Error& error) {
      add_problem(join_path(directory, file_name_of(id)), error.what());
      return std::nullopt;
    }
  }

  const BackupTree& tree_;
  const Manifest* manifest_;
  FunctionRef<void(std::string_view)> send_;
  std::string unsent_;
};

}  // namespace

RestoreProblem RestoreProblem::of(const Caller& caller, const Directory& root, std::string path,
                                  const Error& error) {
  const auto* content = dynamic_cast<const ContentError*>(&error);
  return {std::move(path), reason_for(caller, root, error),
          content != nullptr ? std::optional(content->position()) : std::nullopt};
}

std::string RestoreProblem::text() const {
  return position ? reason_with_file(path, ContentError(*position, reason))
                  : reason_with_file(shown_path(path), Error(EINVAL, reason));
}

void pack_source(const Caller& caller, const BackupTree& tree, const Manifest* manifest,
                 FunctionRef<void(std::string_view)> send) {
  SourcePacker(tree, manifest, send).run(caller);
}

const RestoreSource::Record* RestoreSource::Packed::find(const RecordId& id) const {
  const auto found = std::ranges::lower_bound(records, id, {}, &Record::id);
  return found != records.end() && found->id == id ? &*found : nullptr;
}

RestoreSource::RestoreSource(std::shared_ptr<const File> file)
    : file_(std::move(file)), size_(file_->stat().size) {
  Packed* directory = nullptr;
  for (std::uint64_t offset = 0;;) {
    const std::string head =
        bytes_at(offset, std::min<std::uint64_t>(kSizeBytes + kRecordHeadBytes, size_ - offset));
    Unpacker start(head);
    const std::uint32_t size = start.small_number();
    const auto kind = static_cast<FrameKind>(start.number(1));
    offset += kSizeBytes;
    if (size == 0 || size > size_ - offset) reject_source();
    if (kind == FrameKind::kEnd) return;
    if (kind == FrameKind::kRecord) {
      const auto id = RecordId::parse(start.text());
      if (!id || directory == nullptr || size < kRecordHeadBytes ||
          (!directory->records.empty() && directory->records.back().id >= *id))
        reject_source();
      directory->records.push_back(
          {*id, static_cast<std::uint32_t>(size - kRecordHeadBytes), offset + kRecordHeadBytes});
    } else {
      const std::string bytes = bytes_at(offset + 1, size - 1);
      Unpacker frame(bytes);
      if (kind == FrameKind::kDirectory) directory = &add_directory(frame);
      if (kind == FrameKind::kProblem)
        problems_.push_back({std::string(frame.text()), std::string(frame.text())});
    }
    offset += size;
  }
}

RestoreSource::Packed& RestoreSource::add_directory(Unpacker& frame) {
  const std::string path(frame.text());
  const std::string parent(parent_path(path));
  const std::string_view name = base_name(path);
  const bool is_plain = !name.empty() && name != "." && name != ".." &&
                        name.find('\0') == std::string_view::npos && join_path(parent, name) == path;
  if (directories_.contains(path) || (!path.empty() && (!is_plain || !directories_.contains(parent))))
    reject_source();
  Packed& packed =
      directories_[path] = {required_image(frame).owner, unpack_image(frame, Engine::kDocuments)};
  if (frame.number(1) != 0) packed.order = RecordOrder::unpack(frame);
  while (frame.left() > 0) {
    Ownership& rights = packed.hidden[std::string(frame.text())];
    rights = ownership_from(frame.text());
  }
  return packed;
}

void RestoreSource::guard_top(const Caller& caller, std::span<const std::string> rights_above,
                              const Directory& root, const std::string& path) {
  if (directories_.empty()) return;
  Ownership& top = directories_.at("").owner;
  const std::vector<Ownership> guards = KeptRights::of(root, path).directories;
  for (const std::string& numbers : rights_above) {
    const Ownership former = as_directory(ownership_from(numbers), X_OK);
    const auto stands_in = [&](const Ownership& guard) {
      return closing_of_directory(caller, as_directory(guard, X_OK), former).empty();
    };
    const AttributeChange closing = closing_of_directory(caller, top, former);
    if (closing.empty() || std::ranges::any_of(guards, stands_in)) continue;
    // The owner of the directory above got in too, and root needs no right.
    if (top.uid == 0) top.uid = narrowed(former, top).uid;
    top = changed_by(top, closing);
  }
}

std::string RestoreSource::bytes_at(std::uint64_t offset, std::uint64_t size) const {
  std::string bytes = file_->read_part(offset, size);
  if (size == 0 || bytes.size() != size) reject_source();
  return bytes;
}

RecordImage RestoreSource::read(const Record& record) const {
  const std::string bytes = bytes_at(record.offset, record.size);
  Unpacker frame(bytes);
  return required_image(frame);
}

}  // namespace storhfs
