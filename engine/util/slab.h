#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <set>
#include <utility>
#include <vector>

namespace storhfs {

/// Values at small stable numbers, in pages that are freed when they empty. Not thread-safe.
template <typename Value>
class Slab {
 public:
  std::uint32_t add(Value value) {
    if (with_room_.empty()) {
      with_room_.insert(pages_.size());
      pages_.emplace_back();
    }
    // The lowest page first, so that the higher ones can drain.
    const std::size_t number = *with_room_.begin();
    if (!pages_[number]) pages_[number] = std::make_unique<Page>();
    Page& page = *pages_[number];
    const auto place = static_cast<std::size_t>(std::countr_one(page.used));
    page.used |= std::uint64_t{1} << place;
    page.values[place] = std::move(value);
    if (~page.used == 0) with_room_.erase(number);
    ++size_;
    return static_cast<std::uint32_t>((number * kPageSize) + place);
  }

  Value take(std::uint32_t index) {
    auto& page = pages_[index / kPageSize];
    Value value = std::exchange(page->values[index % kPageSize], Value());
    page->used &= ~(std::uint64_t{1} << (index % kPageSize));
    if (page->used == 0) page.reset();
    with_room_.insert(index / kPageSize);
    --size_;
    return value;
  }

  /// Null if `index` is not in use.
  Value* find(std::uint32_t index) {
    Page* page = index / kPageSize < pages_.size() ? pages_[index / kPageSize].get() : nullptr;
    if (page == nullptr || (page->used >> (index % kPageSize) & 1U) == 0) return nullptr;
    return &page->values[index % kPageSize];
  }

  Value& operator[](std::uint32_t index) { return pages_[index / kPageSize]->values[index % kPageSize]; }

  [[nodiscard]] std::size_t size() const { return size_; }
  /// No index is this high.
  [[nodiscard]] std::uint32_t limit() const { return static_cast<std::uint32_t>(pages_.size() * kPageSize); }

 private:
  static constexpr std::size_t kPageSize = 64;
  struct Page {
    std::uint64_t used = 0;
    std::array<Value, kPageSize> values;
  };

  std::vector<std::unique_ptr<Page>> pages_;
  std::set<std::size_t> with_room_;
  std::size_t size_ = 0;
};

}  // namespace storhfs
