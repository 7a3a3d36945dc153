// The metadata cache and the id index, without a mount.
#include <benchmark/benchmark.h>
#include <malloc.h>
#include <iostream>
#include <random>
#include "engine/format/id_index.h"
#include "fusefs/tree/metadata_cache.h"

namespace storhfs::test {
namespace {

using Cache = MetadataCache::Cache;

RecordId bench_id(std::uint64_t number, bool one_bucket = false) {
  const std::uint64_t random = strong_hash("id", number);
  return RecordId::make(WallTime(std::chrono::milliseconds(number)), random >> 20U,
                        one_bucket ? random >> 24U : random);
}

std::vector<MetadataCache::Key> bench_keys(std::size_t count) {
  std::vector<MetadataCache::Key> keys;
  keys.reserve(count);
  for (std::uint64_t number = 0; number < count; ++number) keys.push_back({{}, bench_id(number)});
  return keys;
}

/// Returns whether it was a hit.
bool fetch(Cache& cache, const MetadataCache::Key& key) {
  bool hit = true;
  auto item = cache.get_or_fill(key, [&] {
    hit = false;
    return std::optional(Cache::Item{});
  });
  benchmark::DoNotOptimize(item);
  return hit;
}

/// Hits on random records of a collection of 100k.
struct Throughput {
  Throughput(std::size_t shards, CachePolicy policy) : cache({.shards = shards, .policy = policy}, os) {
    for (const auto& key : keys) fetch(cache, key);
  }

  void run(benchmark::State& state) {
    std::minstd_rand dice(static_cast<unsigned>(state.thread_index()) + 1);
    for ([[maybe_unused]] auto round : state) fetch(cache, keys[dice() % keys.size()]);
    state.SetItemsProcessed(state.iterations());
  }

  Os os;
  std::vector<MetadataCache::Key> keys = bench_keys(100'000);
  Cache cache;
};

/// A hot set of half the cache, used once for every four records of a scan of ten times the cache.
void hot_set_during_scan(benchmark::State& state, CachePolicy policy) {
  constexpr std::size_t kCapacity = 20'000;
  const auto keys = bench_keys(kCapacity * 21 / 2);
  const auto hot = std::span(keys).first(kCapacity / 2);
  const Os os;
  for ([[maybe_unused]] auto round : state) {
    Cache cache({.bytes = kCapacity * Cache::kEntryBytes, .policy = policy}, os);
    std::minstd_rand dice(static_cast<unsigned>(hot.size()));
    for (std::size_t use = 0; use < 4 * hot.size(); ++use) fetch(cache, hot[dice() % hot.size()]);
    double hits = 0;
    double uses = 0;
    for (std::size_t number = hot.size(); number < keys.size(); ++number) {
      fetch(cache, keys[number]);
      if (number % 4 != 0) continue;
      ++uses;
      hits += fetch(cache, hot[dice() % hot.size()]) ? 1 : 0;
    }
    state.counters["hit_rate"] = hits / uses;
  }
}

/// By the allocator's own count. Ids arrive in order, as from a listing, or at random, as from a restore.
void index_of_ten_million(benchmark::State& state, bool in_order, bool one_bucket) {
  constexpr std::uint64_t kIds = 10'000'000;
  const auto allocated = [] { return ::mallinfo2().uordblks + ::mallinfo2().hblkhd; };
  for ([[maybe_unused]] auto round : state) {
    const std::size_t before = allocated();
    IdIndex index;
    for (std::uint64_t number = 0; number < kIds; ++number)
      index.insert(bench_id(in_order ? number : number * 7'654'321 % kIds, one_bucket));
    state.counters["bytes_per_id"] =
        static_cast<double>(allocated() - before) / static_cast<double>(index.size());
  }
}

}  // namespace
}  // namespace storhfs::test

int main(int count, char** words) try {
  using storhfs::CachePolicy;
  namespace test = storhfs::test;
  benchmark::Initialize(&count, words);
  for (const CachePolicy policy : {CachePolicy::kLru, CachePolicy::kS3Fifo}) {
    const std::string name(name_of(policy));
    for (const std::size_t shards : {1U, 16U}) {
      const auto shared = std::make_shared<test::Throughput>(shards, policy);
      benchmark::RegisterBenchmark(("hits/" + name + "/shards:" + std::to_string(shards)).c_str(),
                                   [shared](benchmark::State& state) { shared->run(state); })
          ->ThreadRange(1, 8)
          ->UseRealTime();
    }
    benchmark::RegisterBenchmark(("hot_set/" + name).c_str(), test::hot_set_during_scan, policy)
        ->Iterations(1)
        ->Repetitions(1);
  }
  benchmark::RegisterBenchmark("index/in_order", test::index_of_ten_million, true, false)
      ->Iterations(1)
      ->Repetitions(1);
  benchmark::RegisterBenchmark("index/one_bucket", test::index_of_ten_million, true, true)
      ->Iterations(1)
      ->Repetitions(1);
  benchmark::RegisterBenchmark("index/at_random", test::index_of_ten_million, false, false)
      ->Iterations(1)
      ->Repetitions(1);
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
