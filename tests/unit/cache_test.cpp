#include <gmock/gmock.h>

#include <thread>

#include "engine/cache/sharded_cache.h"
#include "engine/util/hash.h"
#include "tests/support/dice.h"
#include "tests/support/test_os.h"

namespace storhfs::test {
namespace {

struct NumberKey {
  std::uint64_t number;

  friend bool operator==(const NumberKey&, const NumberKey&) = default;
  [[nodiscard]] std::uint64_t hash() const { return fnv1a(std::as_bytes(std::span(&number, 1))); }
};

using NumberCache = ShardedCache<NumberKey, std::uint64_t>;

CacheOptions room_for(std::size_t entries, CachePolicy policy, std::size_t shards = 1) {
  return {.shards = shards, .bytes = entries * NumberCache::kEntryBytes, .policy = policy};
}

/// Returns whether it was a hit.
bool use(NumberCache& cache, std::uint64_t number, Instant expires = kNever) {
  bool hit = true;
  const auto item = cache.get_or_fill({number}, [&] {
    hit = false;
    return std::optional(NumberCache::Item{number * 3, expires});
  });
  EXPECT_TRUE(item && item->value == number * 3);
  return hit;
}

class CacheTest : public testing::TestWithParam<CachePolicy> {
 protected:
  TestOs os;
};

INSTANTIATE_TEST_SUITE_P(Policies, CacheTest, testing::Values(CachePolicy::kLru, CachePolicy::kS3Fifo),
                         [](const auto& policy) { return std::string(name_of(policy.param)); });

TEST(Fnv1a, MatchesThePublishedValues) {
  EXPECT_EQ(fnv1a(std::as_bytes(std::span(std::string_view("a")))), 0xaf63dc4c8601ec8c);
  EXPECT_EQ(fnv1a(std::as_bytes(std::span(std::string_view("foobar")))), 0x85944171f73967e8);
}

TEST_P(CacheTest, ChoosesTheShardByMaskingTheHash) {
  NumberCache cache(room_for(100, GetParam(), 8), os);
  use(cache, 77);
  EXPECT_EQ(cache.counts_by_shard()[NumberKey{77}.hash() & 7U].entries, 1);
  EXPECT_THROW(NumberCache(room_for(100, GetParam(), 6), os), Error);
}

TEST_P(CacheTest, StaysWithinItsBudgetAndAddsUp) {
  const CacheOptions options = room_for(400, GetParam(), 4);
  NumberCache cache(options, os);
  for (std::uint64_t number = 0; number < 2000; ++number) {
    use(cache, number);
    ASSERT_LE(cache.totals().bytes, options.bytes);
  }
  const CacheCounts totals = cache.totals();
  EXPECT_GT(totals.entries, 350);
  EXPECT_EQ(totals.misses, 2000);
  EXPECT_EQ(totals.entries + totals.evictions, 2000);
}

TEST_P(CacheTest, KeepsNothingWithoutABudget) {
  NumberCache cache(room_for(0, GetParam()), os);
  use(cache, 1);
  EXPECT_FALSE(use(cache, 1));
}

TEST_P(CacheTest, ASlowFillDoesNotOverwriteAnInvalidation) {
  NumberCache cache(room_for(10, GetParam()), os);
  cache.get_or_fill({1}, [&] {
    cache.invalidate({1});
    return std::optional(NumberCache::Item{999});
  });
  EXPECT_FALSE(use(cache, 1));
  EXPECT_TRUE(use(cache, 1));
}

TEST_P(CacheTest, ExpiresOnAccessAndInTheSweep) {
  NumberCache cache(room_for(10, GetParam()), os);
  const Duration second = std::chrono::seconds(1);
  use(cache, 1, os.now() + second);
  use(cache, 2, os.now() + second);
  use(cache, 3, os.now() + 2 * second);
  EXPECT_TRUE(use(cache, 1));
  os.advance(second);
  EXPECT_FALSE(use(cache, 1));
  EXPECT_TRUE(cache.sweep());
  EXPECT_EQ(cache.totals().entries, 2);
  os.advance(second);
  EXPECT_FALSE(cache.sweep());
  EXPECT_EQ(cache.totals().expirations, 3);
}

TEST_P(CacheTest, IsSafeUnderManyThreads) {
  NumberCache cache(room_for(64, GetParam(), 2), os);
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    threads.emplace_back([&cache, seed] {
      Dice dice(seed);
      for (int step = 0; step < 5000; ++step) {
        use(cache, dice.below(100));
        if (dice.one_in(10)) cache.invalidate({dice.below(100)});
      }
    });
  }
  threads.clear();
  EXPECT_EQ(cache.totals().hits + cache.totals().misses, 20000);
}

TEST_P(CacheTest, OnlyS3FifoKeepsAHotSetThroughAScan) {
  NumberCache cache(room_for(200, GetParam()), os);
  for (std::uint64_t number = 0; number < 100; ++number) use(cache, number % 50);
  for (std::uint64_t number = 1000; number < 5000; ++number) use(cache, number);
  int hits = 0;
  for (std::uint64_t number = 0; number < 50; ++number) hits += use(cache, number) ? 1 : 0;
  EXPECT_EQ(hits, GetParam() == CachePolicy::kS3Fifo ? 50 : 0);
}

TEST(Lru, DropsTheLeastRecentlyUsed) {
  const TestOs os;
  NumberCache cache(room_for(2, CachePolicy::kLru), os);
  for (const std::uint64_t number : {1U, 2U, 1U, 3U}) use(cache, number);
  EXPECT_TRUE(use(cache, 1));
  EXPECT_FALSE(use(cache, 2));
}

}  // namespace
}  // namespace storhfs::test
