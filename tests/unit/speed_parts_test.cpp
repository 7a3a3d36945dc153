#include <gtest/gtest.h>

#include <algorithm>
#include <future>
#include <map>

#include "engine/os/thread.h"
#include "engine/util/error.h"
#include "engine/util/hash_index.h"
#include "fusefs/kernel/reading_turn.h"
#include "tests/support/dice.h"
#include "tests/support/process.h"

namespace storhfs::test {
namespace {

TEST(HashIndex, AgreesWithAMapWhileItGrowsAndShrinks) {
  Dice dice(5);
  HashIndex index;
  std::map<std::uint32_t, std::uint64_t> hashes;
  for (std::uint32_t step = 0; step < 6000; ++step) {
    if (hashes.empty() || dice.below(6000) > step) {
      index.insert(hashes[step] = dice.below(300) << 40U, step);  // Few hashes, so that they collide.
    } else {
      const auto [value, hash] = dice.pick(hashes);
      index.erase(hash, value);
      hashes.erase(value);
      ASSERT_FALSE(index.find(hash, [gone = value](std::uint32_t found) { return found == gone; }));
    }
    if (hashes.empty()) continue;
    const auto [value, hash] = dice.pick(hashes);
    ASSERT_EQ(index.find(hash, [kept = value](std::uint32_t found) { return found == kept; }), value);
  }
}

TEST(InParallel, DoesEachNumberOnceAndPassesAFailureOn) {
  std::vector<int> done(1000);
  in_parallel(3, done.size(), [&](std::size_t number, std::size_t /*thread*/) { ++done[number]; });
  EXPECT_EQ(done, std::vector<int>(1000, 1));
  const auto fail_once = [](std::size_t number, std::size_t /*thread*/) {
    if (number == 500) throw Error(ENOSPC, "full");
  };
  EXPECT_EQ(errno_of([&] { in_parallel(3, 1000, fail_once); }), ENOSPC);
}

TEST(ReadingTurn, PassesToAnotherThreadDuringASlowAnswer) {
  std::future<bool> other;
  ReadingTurn turn([&] { other = std::async(std::launch::async, [&] { return turn.take(); }); });
  ASSERT_TRUE(turn.take());
  const std::uint64_t ticket = turn.keep_while_answering();
  EXPECT_TRUE(other.get());
  EXPECT_FALSE(turn.still_held(ticket));
}

}  // namespace

}  // namespace storhfs::test
