#include "engine/id_index.h"

#include <algorithm>

namespace storhfs {
namespace {

constexpr std::size_t kChunkIds = 512;
constexpr std::size_t kSpareIds = 16;  // A vector's own doubling would waste up to half.

}  // namespace

IdIndex::IdIndex(std::vector<RecordId> ids) {
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  size_ = ids.size();
  for (std::span<const RecordId> rest(ids); !rest.empty();) {
    const auto part = rest.first(std::min(kChunkIds, rest.size()));
    chunks_.emplace_back(part.begin(), part.end());
    rest = rest.subspan(part.size());
  }
}

std::size_t IdIndex::chunk_for(const RecordId& id) const {
  const auto found = std::partition_point(chunks_.begin(), chunks_.end() - 1,
                                          [&](const Chunk& chunk) { return chunk.back() < id; });
  return static_cast<std::size_t>(found - chunks_.begin());
}

bool IdIndex::contains(const RecordId& id) const {
  return !chunks_.empty() && std::ranges::binary_search(chunks_[chunk_for(id)], id);
}

bool IdIndex::insert(const RecordId& id) {
  if (contains(id)) return false;
  ++size_;
  if (chunks_.empty() || (chunks_.back().size() >= kChunkIds && chunks_.back().back() < id)) {
    chunks_.push_back({id});
    return true;
  }
  const auto chunk = chunks_.begin() + static_cast<std::ptrdiff_t>(chunk_for(id));
  if (chunk->size() == chunk->capacity()) chunk->reserve(chunk->size() + kSpareIds);
  chunk->insert(std::ranges::lower_bound(*chunk, id), id);
  if (chunk->size() > kChunkIds) {
    Chunk upper(chunk->begin() + (kChunkIds / 2), chunk->end());
    chunk->resize(kChunkIds / 2);
    chunk->shrink_to_fit();
    chunks_.insert(chunk + 1, std::move(upper));
  }
  return true;
}

bool IdIndex::erase(const RecordId& id) {
  if (!contains(id)) return false;
  --size_;
  auto chunk = chunks_.begin() + static_cast<std::ptrdiff_t>(chunk_for(id));
  chunk->erase(std::ranges::lower_bound(*chunk, id));
  if (chunk->empty()) {
    chunks_.erase(chunk);
    return true;
  }
  if (chunk != chunks_.begin() && (chunk - 1)->size() + chunk->size() <= kChunkIds / 2) --chunk;
  if (const auto next = chunk + 1; next != chunks_.end() && chunk->size() + next->size() <= kChunkIds / 2) {
    chunk->insert(chunk->end(), next->begin(), next->end());
    chunks_.erase(next);
  }
  if (chunk->capacity() - chunk->size() > kSpareIds) chunk->shrink_to_fit();
  return true;
}

void IdIndex::scan(const std::optional<RecordId>& after, FunctionRef<bool(const RecordId&)> visit) const {
  if (chunks_.empty()) return;
  const std::size_t first = after ? chunk_for(*after) : 0;
  for (std::size_t number = first; number < chunks_.size(); ++number) {
    const Chunk& chunk = chunks_[number];
    auto at = after && number == first ? std::ranges::upper_bound(chunk, *after) : chunk.begin();
    for (; at != chunk.end(); ++at) {
      if (!visit(*at)) return;
    }
  }
}

std::size_t IdIndex::bytes() const {
  constexpr std::size_t kAllocatorHeader = 16;
  std::size_t total = chunks_.capacity() * sizeof(Chunk);
  for (const Chunk& chunk : chunks_) total += (chunk.capacity() * sizeof(RecordId)) + kAllocatorHeader;
  return total;
}

}  // namespace storhfs
