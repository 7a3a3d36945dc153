#include "engine/format/id_index.h"

#include <gmock/gmock.h>

#include <set>

#include "engine/collection/live_ids.h"
#include "tests/support/dice.h"
#include "tests/support/outside_writer.h"

namespace storhfs::test {
namespace {

std::vector<RecordId> scanned(const IdIndex& index, const std::optional<RecordId>& after) {
  std::vector<RecordId> ids;
  index.scan(after, [&](const RecordId& id) {
    ids.push_back(id);
    return true;
  });
  return ids;
}

TEST(IdIndex, AgreesWithASetWhileItGrowsAndShrinks) {
  Dice dice(2);
  IdIndex index;
  std::set<RecordId> model;
  for (int step = 0; step < 40000; ++step) {
    const RecordId id = nth_id(dice.below(4000));
    if (dice.one_in(10) == (step < 15000)) {
      ASSERT_EQ(index.erase(id), model.erase(id) == 1);
    } else {
      ASSERT_EQ(index.insert(id), model.insert(id).second);
    }
    if (step % 1000 == 0) {
      ASSERT_EQ(scanned(index, id), std::vector(model.upper_bound(id), model.end()));
    }
  }
  EXPECT_EQ(scanned(index, std::nullopt), std::vector(model.begin(), model.end()));
  EXPECT_EQ(index.size(), model.size());
}

TEST(IdIndex, MergesPartsOfAnySizeInOrder) {
  std::vector<std::vector<RecordId>> lists(5);
  std::vector<RecordId> all;
  for (std::uint64_t number = 0; number < 5000; ++number) {
    all.push_back(nth_id(number));
    lists[number < 700 ? 3 : number % 3].push_back(all.back());
  }
  lists[3].push_back(all.back());
  const IdIndex merged = IdIndex::merging(std::vector<IdIndex>(lists.begin(), lists.end()));
  std::vector<RecordId> found;
  merged.scan(std::nullopt, [&](const RecordId& id) {
    found.push_back(id);
    return true;
  });
  EXPECT_EQ(found, all);
  EXPECT_EQ(merged.size(), all.size());
}

TEST(IdIndex, StaysWithin24BytesARecord) {
  Dice dice(3);
  IdIndex index;
  for (int step = 0; step < 30000; ++step) index.insert(nth_id(dice.below(1U << 30U)));
  EXPECT_LE(index.bytes(), 24 * index.size());
  for (const RecordId& id : scanned(index, std::nullopt)) {
    if (!dice.one_in(8)) index.erase(id);
  }
  EXPECT_LE(index.bytes(), 24 * index.size());
}

TEST(LiveIds, FindsARemovedIdOnlyWhileABookmarkIsHeld) {
  LiveIds ids;
  ids.assign(IdIndex({nth_id(2), nth_id(1), nth_id(2)}));
  EXPECT_EQ(ids.size(), 2);
  auto bookmark = ids.bookmark();
  ids.set(nth_id(1), false);
  EXPECT_EQ(ids.find_by_fingerprint(nth_id(1).fingerprint()), nth_id(1));
  bookmark.reset();
  EXPECT_FALSE(ids.find_by_fingerprint(nth_id(1).fingerprint()));
  EXPECT_EQ(ids.find_by_fingerprint(nth_id(2).fingerprint()), nth_id(2));
}

}  // namespace
}  // namespace storhfs::test
