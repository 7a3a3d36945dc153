// What storhfs cannot mend, and the manual says so. If one of these fails, storh has changed.

#include "tests/support/beside_application.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

using testing::IsEmpty;
using testing::Not;

class StorhsOwnLimits : public StorhTest {};

TEST_F(StorhsOwnLimits, ATrustingCacheMissesASaveAndTheNextPutLeavesAWrongIndex) {
  StorhSession application(root);
  const std::string kinds =
      "echo $trusting->get($id)->data()['kind'], ' ', $checking->get($id)->data()['kind'];";
  ASSERT_EQ(application.ask("$id = '" + nth_id(0).text() + R"(';
    $trusting = new DocPerFileStore($root, 'pages', cache: Cache::memory(),
                                    cache_validation: CacheValidation::TRUST);
    $checking = new DocPerFileStore($root, 'pages', cache: Cache::memory());)" +
                            kinds),
            "k0 k0");
  mount();
  ASSERT_EQ(save(shown(nth_id(0)), page_text(0, 10)), 0);
  EXPECT_EQ(application.ask(kinds), "k0 k10");
  EXPECT_EQ(application.ask("$trusting->put($trusting->get($id)->data(), $id);"), "");
  application.end();
  EXPECT_THAT(store_problems(root), Not(IsEmpty()));
  output_of(program() + " reindex root pages", work.path());
}

TEST_F(StorhsOwnLimits, CursorPagingSkipsALogRecordThatWasEdited) {
  const std::string open = "$log = new SegmentedLogStore($root, 'events');";
  const std::string page_through = open + R"(
    $query = $log->query();
    while ($page = $query->limit(2)->get()) {
      foreach ($page as $record) echo $record->data()['n'];
      $query = $log->query()->cursor($record->id());
    })";
  run_storh(root, open + "for ($n = 0; $n < 6; $n++) $log->put(['n' => $n]);");
  ASSERT_EQ(run_storh(root, page_through), "012345");
  mount();
  output_of(R"(sed -i 's/"n":1/&,"edited":true/' $(ls | sed -n 2p))", mnt / "events");
  EXPECT_EQ(run_storh(root, page_through), "02345");
  EXPECT_EQ(run_storh(root, open + "foreach ($log->stream() as $record) echo $record->data()['n'];"),
            "023451");
}

}  // namespace
}  // namespace storhfs::test
