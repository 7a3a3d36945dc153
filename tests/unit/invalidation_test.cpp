#include <gmock/gmock.h>

#include <future>

#include "fusefs/vfs/invalidation_queue.h"
#include "fusefs/vfs/listing_cache_gate.h"
#include "tests/support/process.h"

namespace storhfs::test {
namespace {

/// Blocks on the root directory, as the kernel does while a request holds its lock.
class BusyKernel final : public KernelCache {
 public:
  void drop_attributes(NodeId /*node*/) override {}
  void drop_pages(NodeId /*node*/) override {}
  void drop_entry(NodeId directory, std::string_view /*name*/) override {
    if (directory == NodeId::kRoot) unlocked.wait(false);
    ++dropped;
  }

  std::atomic<bool> unlocked = false;
  std::atomic<int> dropped = 0;
};

TEST(InvalidationQueue, ALockedDirectoryHoldsUpNoOther) {
  BusyKernel kernel;
  InvalidationQueue queue(kernel);
  queue.drop_entry(NodeId::kRoot, "a");
  queue.drop_entry(NodeId{2}, "b");
  EXPECT_TRUE(eventually([&] { return kernel.dropped == 1; }));
  kernel.unlocked = true;
  kernel.unlocked.notify_all();
  queue.wait_until_sent();
  EXPECT_EQ(kernel.dropped, 2);
}

TEST(ListingCacheGate, KeepsNewReadersFromAnOutdatedUnfinishedCache) {
  using Pass = ListingCacheGate::Pass;
  ListingCacheGate gate;
  {
    Pass filler(gate, Instant::min());
    EXPECT_FALSE(filler.start({}));
    EXPECT_TRUE(Pass(gate, Instant::min()).granted());
    gate.listing_changed();
    EXPECT_FALSE(Pass(gate, Instant::min()).granted());
    filler.finish();
  }
  const Pass first(gate, Instant::min());
  EXPECT_TRUE(first.granted());
  EXPECT_TRUE(Pass(gate, Instant::min()).granted());
  EXPECT_FALSE(Pass(gate, Instant(Duration(1))).granted());
}

}  // namespace
}  // namespace storhfs::test
