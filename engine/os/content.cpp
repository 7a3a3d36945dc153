#include "engine/os/content.h"

#include <cerrno>

#include "engine/os/limits.h"
#include "engine/util/error.h"

namespace storhfs {
namespace {

Error rewritten_in_place(const File& file) {
  return {EIO, file.path() + " is being rewritten in place, which storh never does"};
}

}  // namespace

Content::Content(const FileStat& stat, std::string bytes) : stat_(stat), bytes_(std::move(bytes)) {
  if (stat_.size != bytes_.size()) stat_.set_size(bytes_.size());
}

ContentPtr Content::of(File file) {
  FileStat before = file.stat();
  if (!before.is_regular()) return nullptr;
  for (int attempt = 0; attempt < os_limits::kCopyAttempts; ++attempt) {
    if (before.size > os_limits::kLargestCopied) return std::make_shared<Content>(before, std::move(file));
    std::string bytes = file.read_start(before.size);
    const FileStat after = file.stat();
    if (after.same_bytes(before) && bytes.size() == before.size) {
      return std::make_shared<Content>(before, std::move(bytes));
    }
    before = after;
  }
  throw rewritten_in_place(file);
}

ContentPtr Content::holding(File file) {
  const FileStat stat = file.stat();
  return stat.is_regular() ? std::make_shared<Content>(stat, std::move(file)) : nullptr;
}

ContentPtr Content::settled(ContentPtr content) {
  if (!content->file_ || content->stat_.size > os_limits::kLargestCopied) return content;
  try {
    return std::make_shared<Content>(content->stat_, content->read_all());
  } catch (const Error&) {
    return content;  // Whoever reads it is told.
  }
}

bool Content::stays_on_disk() const { return file_ && stat_.size > os_limits::kLargestCopied; }

const File& Content::held_file() const {
  if (!file_) throw std::logic_error("this content holds no file");
  return *file_;
}

std::string Content::read(std::uint64_t offset, std::uint64_t size) const {
  if (offset >= stat_.size) return {};
  size = std::min(size, stat_.size - offset);
  if (!file_) return bytes_.substr(offset, size);
  std::string bytes(size, '\0');
  if (file_->read_at(offset, bytes) != size || !file_->stat().same_bytes(stat_))
    throw rewritten_in_place(*file_);
  return bytes;
}

ContentPtr Content::at(const Directory& root, const std::string& path) {
  for (int attempt = 1;; ++attempt) {
    try {
      auto file = root.find_file(path);
      return file ? of(std::move(*file)) : nullptr;
    } catch (const Error& error) {
      if (error.code() == ENXIO) return nullptr;  // A socket.
      // On shared storage even an open file can be gone, once another machine has replaced it.
      if ((error.code() != ESTALE && error.code() != ENOENT) || attempt == os_limits::kCopyAttempts) throw;
    }
  }
}

std::optional<FileStat> stat_if_any(const ContentPtr& content) {
  return content ? std::optional(content->stat()) : std::nullopt;
}

bool has_bytes(const ContentPtr& content, std::string_view bytes) {
  return content && content->stat().size == bytes.size() && content->read_all() == bytes;
}

}  // namespace storhfs
