#include "fusefs/drafts/draft_bytes.h"

#include <algorithm>

#include "engine/durable/state_directory.h"
#include "fusefs/drafts/limits.h"

namespace storhfs {

bool DraftBudget::take(std::uint64_t bytes) {
  if (used_.fetch_add(bytes) + bytes <= limit_) return true;
  used_ -= bytes;
  return false;
}

File DraftBudget::make_spill_file() {
  const Directory directory = StateDirectory(tree_).directory("drafts");
  const std::string name = temporary_name();
  File file = directory.open_file(name, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  directory.remove_file(name);
  return file;
}

void DraftBytes::release_memory() {
  memory_ = std::vector<char>();
  budget_.used_ -= std::exchange(reserved_, 0);
}

void DraftBytes::make_room(std::uint64_t size) {
  if (spilled_ || size <= reserved_) return;
  const std::uint64_t share = budget_.limit_ / draft_limits::kLargestShare;
  const std::uint64_t wanted = std::max(size, std::min(2 * reserved_, share));
  if (size <= share && budget_.take(wanted - reserved_)) {
    reserved_ = wanted;
    memory_.reserve(wanted);
    return;
  }
  File file = budget_.make_spill_file();
  file.write_at(0, {memory_.data(), memory_.size()});
  spilled_ = std::move(file);
  release_memory();
}

std::string DraftBytes::read(std::uint64_t offset, std::uint64_t size) const {
  if (offset >= size_) return {};
  size = std::min(size, size_ - offset);
  if (!spilled_) return {&memory_[offset], size};
  std::string bytes(size, '\0');
  bytes.resize(spilled_->read_at(offset, bytes));
  return bytes;
}

void DraftBytes::with_all(FunctionRef<void(std::string_view)> use) const {
  if (!spilled_) {
    use({memory_.data(), memory_.size()});
    return;
  }
  const Lock lock(budget_.loading_);
  use(read(0, size_));
}

void DraftBytes::write(std::uint64_t offset, std::string_view bytes) {
  const std::uint64_t size = std::max(size_, offset + bytes.size());
  make_room(size);
  if (spilled_) {
    spilled_->write_at(offset, bytes);
  } else {
    memory_.resize(size);
    std::ranges::copy(bytes, std::span(memory_).subspan(offset).begin());
  }
  size_ = size;
}

void DraftBytes::resize(std::uint64_t size) {
  if (size == 0) {
    spilled_.reset();
    release_memory();
  }
  make_room(size);
  if (spilled_) {
    spilled_->truncate(size);
  } else {
    memory_.resize(size);
  }
  size_ = size;
}

void DraftBytes::assign(const Content& content) {
  resize(0);
  make_room(content.stat().size);
  while (size_ < content.stat().size) write(size_, content.read(size_, draft_limits::kCopiedAtOnce));
}

}  // namespace storhfs
