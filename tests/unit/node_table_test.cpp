#include "fusefs/vfs/node_table.h"

#include <gmock/gmock.h>

#include "tests/support/outside_writer.h"
#include "tests/support/process.h"

namespace storhfs::test {
namespace {

class PlainNode final : public Node {
 public:
  Attributes attributes() override { return {}; }
};

RecordVersion version_of(std::uint64_t number, std::uint64_t size = 1) {
  return {NodeId::kRoot, nth_id(number), {.size = size}};
}

TEST(NodeTable, KeepsANodeUntilEveryLookupIsForgotten) {
  NodeTable table;
  const NodeId node = table.remember(version_of(1));
  EXPECT_EQ(table.remember(version_of(1)), node);
  table.forget(node, 1);
  EXPECT_EQ(std::get<RecordVersion>(table.find(node)).id, nth_id(1));
  table.forget(node, 1);
  EXPECT_EQ(table.size(), 0);
  EXPECT_NE(table.remember(version_of(1)), node);
  EXPECT_EQ(errno_of([&] { std::ignore = table.find(node); }), ESTALE);
}

TEST(NodeTable, GivesEachVersionItsOwnNode) {
  NodeTable table;
  const NodeId first = table.remember(version_of(1, 10));
  const NodeId second = table.remember(version_of(1, 20));
  table.supersede(NodeId::kRoot, nth_id(1));
  const NodeId third = table.remember(version_of(1, 20));
  EXPECT_EQ(std::set({first, second, third}).size(), 3);
  EXPECT_EQ(std::get<RecordVersion>(table.find(first)).stat.size, 10);
  table.forget(second, 1);
  EXPECT_EQ(table.remember(version_of(1, 20)), third);
}

TEST(NodeTable, FindsEveryRecordAsItGrowsAndShrinks) {
  NodeTable table;
  std::vector<NodeId> nodes;
  nodes.reserve(5000);
  for (std::uint64_t number = 0; number < 5000; ++number) nodes.push_back(table.remember(version_of(number)));
  for (std::uint64_t number = 0; number < 5000; ++number) {
    ASSERT_EQ(table.remember(version_of(number)), nodes[number]);
    table.forget(nodes[number], 2);
  }
  EXPECT_EQ(table.size(), 0);
}

TEST(NodeTable, LetsGoOfAnObjectWhenItIsForgotten) {
  NodeTable table;
  const auto node = std::make_shared<PlainNode>();
  const NodeId id = table.remember(node);
  EXPECT_EQ(table.remember(node), id);
  table.forget(id, 2);
  EXPECT_EQ(node->id(), NodeId::kNone);
  EXPECT_EQ(node.use_count(), 1);
}

}  // namespace
}  // namespace storhfs::test
