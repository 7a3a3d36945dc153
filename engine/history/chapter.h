#pragma once

#include <span>

#include "engine/history/entry_codec.h"
#include "engine/os/file.h"

namespace storhfs {

/// The first line of every file of the history. It has the format's version.
inline constexpr std::string_view kHistoryTag = "storhfs-history 1\n";

/// The letters are stored.
enum class FrameType : char {
  kCollection = 'C',
  kEntry = 'E',
  /// Names those of the entries since the last commit record whose changes happened. The others never count.
  kCommit = 'V',
  /// Ends the chapter, and lists all its entries that count.
  kIndex = 'I',
};

struct EntryPlace {
  EntryHead head;
  std::uint64_t offset = 0;
};

/// What a chapter holds, as far as it has been read.
struct ChapterContents {
  std::vector<EntryPlace> confirmed;
  /// Those after the last commit record. Their writer is still at work, or has died.
  std::vector<EntryPlace> doubtful;
  /// Of all entries that were read.
  WallTime newest;
  /// Nothing before this offset changes any more.
  std::uint64_t commit_records_end = 0;
  /// Of the last whole frame.
  std::uint64_t end = 0;
  bool is_closed = false;
  /// Whether bytes before the last commit record had to be passed over.
  bool is_damaged = false;
};

/// One file of a collection's history: a header, and then checked frames. docs/formats.md has the
/// format.
class Chapter {
 public:
  /// Throws EIO if the header is damaged, and EROFS if a later release wrote it.
  explicit Chapter(File file);
  /// Writes the header into an empty file.
  static Chapter start(File file, const std::string& collection);

  [[nodiscard]] const File& file() const { return file_; }
  [[nodiscard]] const std::string& collection() const { return collection_; }
  /// Random, and part of each checksum. So a record that holds a copy of a frame is never taken for one.
  [[nodiscard]] std::uint64_t salt() const { return salt_; }
  [[nodiscard]] std::uint64_t header_size() const { return header_size_; }

  /// Empty unless the chapter is closed and its index is whole.
  [[nodiscard]] std::optional<std::vector<EntryPlace>> index() const;
  /// Goes on from the last commit record that `contents` knows of.
  void read_on(ChapterContents& contents) const;
  /// Visits each whole frame from `offset` on, and passes over what is not one.
  void for_each_frame(
      std::uint64_t offset,
      FunctionRef<void(FrameType, std::uint64_t offset, std::string_view payload)> visit) const;
  /// Throws EIO if it is not there any more.
  [[nodiscard]] HistoryEntry entry_at(const EntryPlace& place) const;

  static constexpr std::size_t kFrameHeaderSize = 20;
  // These add a frame to `out`.
  void add_frame(std::string& out, FrameType type, std::string_view payload) const;
  void add_commit_record(std::string& out, std::span<const EntryPlace> happened) const;
  void add_index(std::string& out, std::span<const EntryPlace> confirmed) const;

 private:
  struct FrameHeader {
    FrameType type;
    std::uint32_t size;
    std::uint64_t checksum;
  };

  Chapter(File file, std::string collection, std::uint64_t salt)
      : file_(std::move(file)), collection_(std::move(collection)), salt_(salt) {}

  [[nodiscard]] std::optional<FrameHeader> parse_header(std::string_view bytes) const;
  [[nodiscard]] std::optional<std::string> payload_at(std::uint64_t offset, FrameType type) const;

  File file_;
  std::string collection_;
  std::uint64_t salt_ = 0;
  std::uint64_t header_size_ = 0;
  uid_t keeper_ = 0;
};

}  // namespace storhfs
