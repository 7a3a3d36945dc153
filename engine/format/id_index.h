#pragma once

#include <algorithm>
#include <functional>
#include <optional>

#include <queue>
#include <vector>
#include "engine/format/record_id.h"
#include "engine/util/function_ref.h"

namespace storhfs {

/// Items sorted by id, in short arrays: little more than the items' own bytes, and a change moves only one
/// array. Not thread-safe.
template <typename Item, auto kIdOf = std::identity{}>
class SortedById {
 public:
  SortedById() = default;
  /// `items` may be in any order, with repeats.
  explicit SortedById(std::vector<Item> items) {
    if (!std::ranges::is_sorted(items, {}, kIdOf)) std::ranges::sort(items, {}, kIdOf);
    for (const Item& item : items) insert(item);
  }

  /// It reuses the memory of the parts as it goes, and so needs little more than they have.
  static SortedById merging(std::vector<SortedById> parts) {
    struct Rest {
      Item* item;
      Chunk* chunk;
      const Chunk* last_chunk;
    };
    const auto comes_later = [](const Rest& left, const Rest& right) {
      return id_of(*left.item) > id_of(*right.item);
    };
    std::priority_queue<Rest, std::vector<Rest>, decltype(comes_later)> rests(comes_later);
    for (SortedById& part : parts) {
      if (part.size_ > 0)
        rests.push({part.chunks_.front().data(), &part.chunks_.front(), &part.chunks_.back()});
    }
    SortedById merged;
    std::vector<Chunk> spent;
    while (!rests.empty()) {
      Rest least = rests.top();
      rests.pop();
      if (merged.is_past_the_end(id_of(*least.item))) merged.append(std::move(*least.item), &spent);
      if (least.item++ == &least.chunk->back()) {
        spent.push_back(std::move(*least.chunk));
        if (least.chunk++ == least.last_chunk) continue;
        least.item = least.chunk->data();
      }
      rests.push(least);
    }
    return merged;
  }

  /// Null if there is none. Good until the next change.
  [[nodiscard]] const Item* find(const RecordId& id) const {
    if (is_past_the_end(id)) return nullptr;
    const auto found = std::ranges::lower_bound(chunks_[chunk_for(id)], id, {}, kIdOf);
    return id_of(*found) == id ? &*found : nullptr;
  }
  [[nodiscard]] Item* find(const RecordId& id) { return const_cast<Item*>(std::as_const(*this).find(id)); }
  [[nodiscard]] bool contains(const RecordId& id) const { return find(id) != nullptr; }

  /// False, with nothing changed, if the id is there already.
  bool insert(Item item) {
    const RecordId id = id_of(item);
    if (is_past_the_end(id)) {
      append(std::move(item));
      return true;
    }
    if (contains(id)) return false;
    ++size_;
    const auto chunk = chunks_.begin() + static_cast<std::ptrdiff_t>(chunk_for(id));
    if (chunk->size() == chunk->capacity()) chunk->reserve(chunk->size() + kSpareItems);
    chunk->insert(std::ranges::lower_bound(*chunk, id, {}, kIdOf), std::move(item));
    if (chunk->size() > kChunkItems) {
      Chunk upper(chunk->begin() + (kChunkItems / 2), chunk->end());
      chunk->resize(kChunkItems / 2);
      chunk->shrink_to_fit();
      chunks_.insert(chunk + 1, std::move(upper));
    }
    return true;
  }

  /// Returns whether it was there.
  bool erase(const RecordId& id) {
    if (!contains(id)) return false;
    --size_;
    auto chunk = chunks_.begin() + static_cast<std::ptrdiff_t>(chunk_for(id));
    chunk->erase(std::ranges::lower_bound(*chunk, id, {}, kIdOf));
    if (chunk->empty()) {
      chunks_.erase(chunk);
      return true;
    }
    if (chunk != chunks_.begin() && (chunk - 1)->size() + chunk->size() <= kChunkItems / 2) --chunk;
    if (const auto next = chunk + 1;
        next != chunks_.end() && chunk->size() + next->size() <= kChunkItems / 2) {
      chunk->insert(chunk->end(), next->begin(), next->end());
      chunks_.erase(next);
    }
    if (chunk->capacity() - chunk->size() > kSpareItems) chunk->shrink_to_fit();
    return true;
  }

  /// Visits the items whose ids are greater than `after`, in order, while `visit` returns true.
  void scan(const std::optional<RecordId>& after, FunctionRef<bool(const Item&)> visit) const {
    if (chunks_.empty()) return;
    const std::size_t first = after ? chunk_for(*after) : 0;
    for (std::size_t number = first; number < chunks_.size(); ++number) {
      const Chunk& chunk = chunks_[number];
      auto at = after && number == first ? std::ranges::upper_bound(chunk, *after, {}, kIdOf) : chunk.begin();
      for (; at != chunk.end(); ++at) {
        if (!visit(*at)) return;
      }
    }
  }

  /// In order. `visit` must leave the id alone.
  void update_each(FunctionRef<void(Item&)> visit) {
    for (Chunk& chunk : chunks_) std::ranges::for_each(chunk, visit);
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const {
    constexpr std::size_t kAllocatorHeader = 16;
    std::size_t total = chunks_.capacity() * sizeof(Chunk);
    for (const Chunk& chunk : chunks_) total += (chunk.capacity() * sizeof(Item)) + kAllocatorHeader;
    return total;
  }

 private:
  using Chunk = std::vector<Item>;
  static constexpr std::size_t kChunkItems = 512;
  static constexpr std::size_t kSpareItems = 16;  // A vector's own doubling would waste up to half.

  static const RecordId& id_of(const Item& item) { return std::invoke(kIdOf, item); }
  [[nodiscard]] bool is_past_the_end(const RecordId& id) const {
    return chunks_.empty() || id_of(chunks_.back().back()) < id;
  }

  /// The chunk in which `id` is, or belongs. There is at least one.
  [[nodiscard]] std::size_t chunk_for(const RecordId& id) const {
    const auto found = std::partition_point(chunks_.begin(), chunks_.end() - 1,
                                            [&](const Chunk& chunk) { return id_of(chunk.back()) < id; });
    return static_cast<std::size_t>(found - chunks_.begin());
  }

  /// A new chunk takes the memory of one in `spent`, if there is any.
  void append(Item&& item, std::vector<Chunk>* spent = nullptr) {
    ++size_;
    if (chunks_.empty() || chunks_.back().size() >= kChunkItems) {
      chunks_.emplace_back();
      if (spent != nullptr && !spent->empty()) {
        chunks_.back().swap(spent->back());
        chunks_.back().clear();
        spent->pop_back();
      }
    }
    Chunk& last = chunks_.back();
    // Ids mostly come in order, so once there are many, the last chunk will fill.
    if (last.size() == last.capacity()) last.reserve(std::min(kChunkItems, size_ + kSpareItems));
    last.push_back(std::move(item));
  }

  std::vector<Chunk> chunks_;  // In order, and none empty.
  std::size_t size_ = 0;
};

using IdIndex = SortedById<RecordId>;

}  // namespace storhfs
