#include "fusefs/vfs/content_cache.h"

#include "fusefs/vfs/limits.h"

namespace storhfs {
namespace {

std::size_t bytes_to_keep(const Content& content) {
  constexpr std::size_t kTableOverhead = 80;
  return sizeof content + kTableOverhead + content.stat().size;
}

}  // namespace

ContentPtr ContentCache::find(NodeId node) {
  const Lock lock(mutex_);
  const auto found = contents_.find(node);
  return found != contents_.end() ? found->second : nullptr;
}

ContentPtr ContentCache::offer(NodeId node, ContentPtr content) {
  const std::size_t bytes = bytes_to_keep(*content);
  if (content->stays_on_disk()) return content;
  // A large one is indented text, which `zero_open` would otherwise make anew for each piece that is read.
  if (const Lock lock(mutex_); bytes_ + bytes > budget_ && bytes <= vfs_limits::kLargestOffered &&
                               ++offers_when_full_ % vfs_limits::kOffersForOneKept != 0)
    return content;
  content = Content::settled(std::move(content));
  if (content->holds_descriptor()) return content;
  const Lock lock(mutex_);
  erase(node);
  while (bytes_ + bytes > budget_ && !contents_.empty()) {
    const std::size_t bucket = hand_++ % contents_.bucket_count();
    if (contents_.bucket_size(bucket) > 0) erase(contents_.begin(bucket)->first);
  }
  contents_.emplace(node, content);
  bytes_ += bytes;
  return content;
}

void ContentCache::erase(NodeId node) {
  if (const auto taken = contents_.extract(node)) bytes_ -= bytes_to_keep(*taken.mapped());
}

std::size_t ContentCache::bytes() {
  const Lock lock(mutex_);
  return bytes_;
}

void ContentCache::forget(NodeId node) {
  const Lock lock(mutex_);
  erase(node);
}

}  // namespace storhfs
