#include "engine/query/selection.h"
#include <gmock/gmock.h>
#include "engine/query/export.h"
#include "engine/store/store.h"
#include "tests/support/indexed_store.h"
#include "tests/support/memory_log.h"
#include "tests/support/outside_writer.h"
#include "tests/support/process.h"
#include "tests/support/test_os.h"

namespace storhfs::test {
namespace {

class Selecting : public testing::Test {
 protected:
  static constexpr std::uint64_t kRecords = 200;

  void SetUp() override {
    make_indexed_pages(root.path(), kRecords);
    collection = store.open({Engine::kDocuments, "pages"}, store.watcher().make_set(store.root(), {}));
    os.before_call = [this](OsCall what, int fd) {
      if (what == OsCall::kRead &&
          fs::read_symlink("/proc/self/fd/" + std::to_string(fd)).string().find("/data/") !=
              std::string::npos)
        ++reads;
      return 0;
    };
  }

  static Query where(const std::string& field, Operator op, Scalar value) {
    Query query;
    query.filter().conditions.push_back({field, op, {Datum::of(std::move(value))}});
    return query;
  }

  [[nodiscard]] RecordSource source() const {
    return {collection, &os,
            [](const RecordId& /*id*/, const Error& error) { ADD_FAILURE() << error.what(); }};
  }

  /// How many records it selects, and how many it reads.
  std::pair<std::size_t, std::size_t> cost(const Query& query, FieldCache& cache,
                                           const Caller& caller = Caller()) {
    const std::size_t selected = Selection(source(), cache, caller, [] {}).select(query).size();
    return {selected, std::exchange(reads, 0)};
  }

  std::pair<std::size_t, std::size_t> first_cost(const Query& query) {
    return cost(query, *std::make_shared<FieldCache>(budget));
  }

  TempDir root;
  TestOs os;
  MemoryLog log;
  Store store{os, log.log(), root.path(), {WatchMode::kNone}};
  std::shared_ptr<Collection> collection;
  FieldBudget budget{1U << 20U};
  std::size_t reads = 0;
};

TEST_F(Selecting, WithAnIndexReadsNoRecordButThoseItReturns) {
  using testing::Pair;
  EXPECT_THAT(first_cost(where("slug", Operator::kEq, "page-7")), Pair(1, 1));
  EXPECT_THAT(first_cost(where("slug", Operator::kPrefix, "page-7")), Pair(11, 11));
  EXPECT_THAT(first_cost(where("rank", Operator::kGte, 195)), Pair(5, 5));
  Query newest = where("kind", Operator::kEq, "k0");
  newest.add_limit(10, true);
  EXPECT_THAT(first_cost(newest), Pair(10, 10));
  Query highest;
  highest.order = "rank";
  highest.add_limit(10, true);
  EXPECT_THAT(first_cost(highest), Pair(10, 10));
  Query last;
  last.add_limit(10, true);
  EXPECT_THAT(first_cost(last), Pair(10, 0));
}

TEST_F(Selecting, AfterAScanReadsOnlyWhatHasChanged) {
  const auto cache = std::make_shared<FieldCache>(budget);
  EXPECT_THAT(cost(where("other", Operator::kEq, 1), *cache), testing::Pair(0, kRecords));
  OutsideWriter(root / "pages").put(nth_id(3), record_text(nth_id(3), R"({"other":2})"));
  cache->forget(nth_id(3));
  EXPECT_THAT(cost(where("other", Operator::kGt, 1), *cache), testing::Pair(1, 1));
}

TEST_F(Selecting, KeepsNothingThatChangedWhileItWasRead) {
  const auto cache = std::make_shared<FieldCache>(budget);
  const FieldCache::Generation before = cache->generation();
  cache->forget(nth_id(3));
  cache->add("other", before, {{nth_id(3), Datum::of(1)}, {nth_id(4), Datum()}});
  EXPECT_THAT(cost(where("other", Operator::kEq, 1), *cache), testing::Pair(0, kRecords - 1));
}

TEST_F(Selecting, StaysWithinItsBudgetAndGivesItBack) {
  FieldBudget small(30'000);
  {
    const auto first = std::make_shared<FieldCache>(small);
    const auto second = std::make_shared<FieldCache>(small);
    for (const char* field : {"a", "b", "c"}) {
      for (FieldCache* cache : {first.get(), second.get()}) {
        EXPECT_EQ(cost(where(field, Operator::kNeq, 1), *cache).first, kRecords);
        EXPECT_LE(small.used(), small.limit());
      }
    }
    EXPECT_EQ(cost(where("c", Operator::kNeq, 1), *second).second, 0);
  }
  EXPECT_EQ(small.used(), 0);
}

TEST_F(Selecting, StopsWhenTheCallerGivesUp) {
  struct InterruptedCaller final : Caller {
    [[nodiscard]] bool interrupted() const override { return true; }
  };
  EXPECT_EQ(errno_of([&] {
              cost(where("other", Operator::kEq, 1), *std::make_shared<FieldCache>(budget),
                   InterruptedCaller());
            }),
            EINTR);
  EXPECT_EQ(reads, 0);
}

TEST_F(Selecting, AnExportHoldsLittleMoreThanAMegabyte) {
  for (std::uint64_t number = 0; number < 8; ++number)
    OutsideWriter(root / "pages")
        .put(nth_id(number), record_text(nth_id(number), "[\"" + std::string(200'000, 'x') + "\"]"));
  Export records(source(), source().ids(), {});
  EXPECT_EQ(split_lines(records.next()).size(), 6);
  EXPECT_EQ(reads, 6 * 2) << "a large record takes a second read";
  EXPECT_EQ(split_lines(records.next()).size(), kRecords - 6);
  EXPECT_EQ(records.next(), "");
}

}  // namespace

}  // namespace storhfs::test
