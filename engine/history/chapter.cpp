#include "engine/history/chapter.h"

#include <algorithm>

#include "engine/history/limits.h"
#include "engine/util/hash.h"
#include "engine/util/random.h"

namespace storhfs {
namespace {

// No valid UTF-8 has the first byte, so a search for the next frame passes quickly over records.
constexpr std::string_view kFrameMagic = "\xffSH";
constexpr std::size_t kCheckedHeaderSize = 8;
constexpr std::size_t kNumberSize = 8;

/// Reads a file in large pieces, for a reader that moves forward.
class ReadWindow {
 public:
  explicit ReadWindow(const File& file) : file_(&file), file_size_(file.stat().size) {}

  /// Fewer bytes if the file ends first. They are valid until the next call.
  std::string_view at(std::uint64_t offset, std::uint64_t size) {
    const std::uint64_t left = file_size_ - std::min(offset, file_size_);
    size = std::min(size, left);
    if (offset < start_ || offset + size > start_ + bytes_.size()) {
      bytes_.resize(std::min(std::max(size, history_limits::kReadPiece), left));
      bytes_.resize(file_->read_at(start_ = offset, bytes_));
    }
    return std::string_view(bytes_).substr(offset - start_, size);
  }

 private:
  const File* file_;
  std::uint64_t file_size_;
  std::uint64_t start_ = 0;
  std::string bytes_;
};

void take_commit_record(ChapterContents& contents, std::string_view payload) {
  for (Unpacker in(payload); in.left() >= kNumberSize;) {
    const std::uint64_t offset = in.number(kNumberSize);
    const auto found = std::ranges::lower_bound(contents.doubtful, offset, {}, &EntryPlace::offset);
    const bool is_new = contents.confirmed.empty() || contents.confirmed.back().offset < offset;
    if (found != contents.doubtful.end() && found->offset == offset && is_new) {
      contents.confirmed.push_back(*found);
    } else {
      contents.is_damaged = true;
    }
  }
  contents.doubtful.clear();
}

}  // namespace

Chapter::Chapter(File file) : file_(std::move(file)), keeper_(file_.stat().uid) {
  const std::string start = file_.read_start(kHistoryTag.size() + kNumberSize);
  const std::size_t version = kHistoryTag.find(' ') + 1;
  if (start.size() > version && start.starts_with(kHistoryTag.substr(0, version)) &&
      !start.starts_with(kHistoryTag) && start[version] >= '1' && start[version] <= '9')
    throw Error(EROFS, file_.path() + " is from a later release of storhfs");
  std::optional<std::string> collection;
  if (start.starts_with(kHistoryTag) && start.size() == kHistoryTag.size() + kNumberSize) {
    salt_ = Unpacker(std::string_view(start).substr(kHistoryTag.size())).number(kNumberSize);
    collection = payload_at(start.size(), FrameType::kCollection);
  }
  if (!collection) throw Error(EIO, file_.path() + " is damaged");
  collection_ = std::move(*collection);
  header_size_ = start.size() + kFrameHeaderSize + collection_.size();
}

Chapter Chapter::start(File file, const std::string& collection) {
  Chapter chapter(std::move(file), collection, random_bits());
  std::string header(kHistoryTag);
  pack(header, chapter.salt_, kNumberSize);
  chapter.add_frame(header, FrameType::kCollection, collection);
  chapter.file_.write_at(0, header);
  chapter.header_size_ = header.size();
  return chapter;
}

void Chapter::add_frame(std::string& out, FrameType type, std::string_view payload) const {
  if (payload.size() > UINT32_MAX)
    throw Error(EFBIG, "a change of 4 GiB or more does not fit in the history");
  const std::size_t start = out.size();
  (out += kFrameMagic) += static_cast<char>(type);
  pack(out, payload.size(), 4);
  pack(out, strong_hash(std::string_view(out).substr(start), salt_), 4);
  pack(out, strong_hash(payload, salt_), kNumberSize);
  out += payload;
}

void Chapter::add_commit_record(std::string& out, std::span<const EntryPlace> happened) const {
  std::string payload;
  for (const EntryPlace& place : happened) pack(payload, place.offset, kNumberSize);
  add_frame(out, FrameType::kCommit, payload);
}

void Chapter::add_index(std::string& out, std::span<const EntryPlace> confirmed) const {
  std::string payload;
  for (const EntryPlace& place : confirmed) {
    place.head.pack_into(payload);
    pack(payload, place.offset, kNumberSize);
  }
  // The file's last bytes thus say where the index starts.
  pack(payload, kFrameHeaderSize + payload.size() + kNumberSize, kNumberSize);
  add_frame(out, FrameType::kIndex, payload);
}

std::optional<Chapter::FrameHeader> Chapter::parse_header(std::string_view bytes) const {
  if (bytes.size() < kFrameHeaderSize || !bytes.starts_with(kFrameMagic)) return std::nullopt;
  Unpacker in(bytes.substr(kFrameMagic.size() + 1));
  const std::uint32_t size = in.small_number();
  if (in.small_number() !=
      static_cast<std::uint32_t>(strong_hash(bytes.substr(0, kCheckedHeaderSize), salt_)))
    return std::nullopt;
  return FrameHeader{static_cast<FrameType>(bytes[kFrameMagic.size()]), size, in.number(kNumberSize)};
}

std::optional<std::string> Chapter::payload_at(std::uint64_t offset, FrameType type) const {
  const auto header = parse_header(file_.read_part(offset, kFrameHeaderSize));
  if (!header || header->type != type ||
      (header->size > history_limits::kHarmlessFrameSize && header->size > file_.stat().size))
    return std::nullopt;
  std::string bytes = file_.read_part(offset + kFrameHeaderSize, header->size);
  if (bytes.size() != header->size || strong_hash(bytes, salt_) != header->checksum) return std::nullopt;
  return bytes;
}

std::optional<std::vector<EntryPlace>> Chapter::index() const {
  const std::uint64_t size = file_.stat().size;
  std::string last(kNumberSize, '\0');
  if (size < kNumberSize || file_.read_at(size - kNumberSize, last) != kNumberSize) return std::nullopt;
  const std::uint64_t index_size = Unpacker(last).number(kNumberSize);
  const auto payload = index_size <= size ? payload_at(size - index_size, FrameType::kIndex) : std::nullopt;
  if (!payload) return std::nullopt;
  std::vector<EntryPlace> places;
  places.reserve(payload->size() / (EntryHead::kSize + kNumberSize));
  for (Unpacker in(*payload); in.left() > kNumberSize;)
    places.push_back({EntryHead::unpack(in), in.number(kNumberSize) & INT64_MAX});
  return places;
}

void Chapter::for_each_frame(std::uint64_t offset,
                             FunctionRef<void(FrameType, std::uint64_t, std::string_view)> visit) const {
  constexpr std::uint64_t kSearched = 4096;
  ReadWindow window(file_);
  while (window.at(offset, kFrameHeaderSize).size() == kFrameHeaderSize) {
    const auto header = parse_header(window.at(offset, kFrameHeaderSize));
    if (!header) {
      const std::string_view next = window.at(++offset, kSearched);
      offset += std::min(next.find(kFrameMagic.front()), next.size());
      continue;
    }
    const std::string_view payload = window.at(offset + kFrameHeaderSize, header->size);
    if (payload.size() == header->size && strong_hash(payload, salt_) == header->checksum)
      visit(header->type, offset, payload);
    offset += kFrameHeaderSize + header->size;
  }
}

void Chapter::read_on(ChapterContents& contents) const {
  contents.end = contents.commit_records_end = std::max(contents.commit_records_end, header_size_);
  contents.doubtful.clear();
  contents.is_closed = false;
  bool has_gap = false;
  for_each_frame(contents.end, [&](FrameType type, std::uint64_t offset, std::string_view payload) {
    has_gap = has_gap || offset != contents.end;
    contents.end = offset + kFrameHeaderSize + payload.size();
    if (type == FrameType::kEntry) {
      Unpacker in(payload);
      contents.doubtful.push_back({EntryHead::unpack(in), offset});
      contents.newest = std::max(contents.newest, contents.doubtful.back().head.time);
    } else if (type == FrameType::kCommit) {
      take_commit_record(contents, payload);
      contents.commit_records_end = contents.end;
      contents.is_damaged = contents.is_damaged || has_gap;
    } else if (type == FrameType::kIndex) {
      contents.is_closed = true;
    }
  });
}

HistoryEntry Chapter::entry_at(const EntryPlace& place) const {
  const auto payload = payload_at(place.offset, FrameType::kEntry);
  if (!payload) throw Error(EIO, file_.path() + " has a damaged entry");
  HistoryEntry entry = decode_entry(*payload, collection_);
  entry.keeper = keeper_;
  if (EntryHead::of(entry) != place.head) throw Error(EIO, file_.path() + " has changed while it was read");
  return entry;
}

}  // namespace storhfs
