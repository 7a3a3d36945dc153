#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/os/directory.h"

namespace storhfs {

/// One version of a file's bytes, which stays readable whatever becomes of the file.
class Content {
 public:
  /// Sets the size in `stat` from `bytes`, if it differs.
  Content(const FileStat& stat, std::string bytes);
  Content(const FileStat& stat, File file) : stat_(stat), file_(std::move(file)) {}

  /// Null unless `file` is a regular file. A small one is copied, so that it holds no descriptor and is safe
  /// even from someone who rewrites it in place.
  static std::shared_ptr<const Content> of(File file);
  /// The same, but it holds the descriptor whatever the size. See settled().
  static std::shared_ptr<const Content> holding(File file);
  /// Null also if there is nothing at `path`.
  static std::shared_ptr<const Content> at(const Directory& root, const std::string& path);

  /// A copy of a small file that is still held and has not been rewritten in place; otherwise `content`.
  static std::shared_ptr<const Content> settled(std::shared_ptr<const Content> content);

  [[nodiscard]] const FileStat& stat() const { return stat_; }
  [[nodiscard]] bool holds_descriptor() const { return file_.has_value(); }
  /// Whether it keeps a descriptor in place of its bytes, also once it is settled.
  [[nodiscard]] bool stays_on_disk() const;
  /// Only for what holding() made.
  [[nodiscard]] const File& held_file() const;
  /// Throws EIO, rather than mix versions, if a large file was rewritten in place.
  [[nodiscard]] std::string read(std::uint64_t offset, std::uint64_t size) const;
  [[nodiscard]] std::string read_all() const { return read(0, stat_.size); }

 private:
  FileStat stat_;
  std::string bytes_;
  std::optional<File> file_;
};

using ContentPtr = std::shared_ptr<const Content>;

[[nodiscard]] std::optional<FileStat> stat_if_any(const ContentPtr& content);
/// False if `content` is null.
[[nodiscard]] bool has_bytes(const ContentPtr& content, std::string_view bytes);

}  // namespace storhfs
