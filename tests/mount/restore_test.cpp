#include <fcntl.h>

#include "tests/support/editing.h"

namespace storhfs::test {
namespace {

class Restore : public EditingTest, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(Promise, Restore, testing::Values("strict", "batch"),
                         [](const auto& mode) { return mode.param; });

TEST_P(Restore, PlainRsyncIsAFullBackup) {
  const OutsideWriter people(root / "crm/people");
  people.fill(40);
  people.put(id_from("019B76DA-A800-7ABC-8DEF-AB12CD34EF56"));
  const OutsideWriter empty(root / "empty");
  mount();
  for (std::uint64_t number = 3; number < 120; ++number)
    ASSERT_EQ(save(shown(nth_id(number)), page_text(number, number % 4)), 0);
  do_in_pages("chmod 640 $R; touch -d @1000 $OTHER");

  fs::create_directory(work / "restored");
  {
    const Mount target(work / "restored", work / "mnt2", "-o commit=" + GetParam());
    output_of("rsync -a mnt/ copy/; rsync -a copy/ mnt2/; diff -r mnt mnt2; sync mnt2", work.path());
    EXPECT_EQ(output_of("rsync -aiO --exclude=.collection.json mnt/ mnt2/", work.path()), "");
    output_of(prelude() + "rm copy/pages/$R; rsync -a --delete copy/ mnt2/; rsync -a mnt/ mnt2/",
              work.path());
  }
  for (const std::string collection : {"pages", "crm/people", "empty"}) {
    EXPECT_THAT(store_problems(work / "restored", collection), testing::IsEmpty());
  }
  for (const char* same : {"pages/data", "crm/people/data", "pages/.storh/indexes/entries/eq",
                           "pages/.storh/indexes/entries/compound"}) {
    EXPECT_EQ(file_tree(work / "restored" / same), file_tree(root / same)) << same;
  }
  output_of("cmp {root,restored}/pages/.storh/indexes/manifest.jsonc; test -d restored/empty/.storh",
            work.path());
}

class Batch : public EditingTest {};

TEST_F(Batch, ASaveIsCheckedAndShownAtOnceAndStoredSoon) {
  mount("-o commit=batch").expect_warning("refused");
  UniqueFd lock = hold_lock();
  ASSERT_EQ(save(shown(nth_id(9)), page_text(9)), 0);
  do_in_pages("cp $GOOD $R; chmod 600 $R; cmp $GOOD $R");
  EXPECT_EQ(list_names(mnt / "pages").back(), nth_id(9).file_name());
  EXPECT_EQ(save(shown(nth_id(1)), "nonsense"), EBADMSG);
  EXPECT_EQ(save(shown(nth_id(8)), record_text(nth_id(8), R"({"slug":"page-9"})")), EBADMSG);
  EXPECT_FALSE(is_stored(9));
  lock.reset();
  EXPECT_TRUE(eventually([&] {
    return is_stored(9) && stored(0) == good && stat_path(pages.path_of(nth_id(0))).permissions() == 0600;
  }));

  ASSERT_EQ(save(shown(nth_id(9)), record_text(nth_id(9))), 0);
  ASSERT_EQ(save(shown(nth_id(8)), record_text(nth_id(8), R"({"slug":"page-9"})")), 0)
      << "the value was given up";
  unmount();
  EXPECT_TRUE(is_stored(8));
}

TEST_F(Batch, ALateFailureIsKeptAndFailsTheNextFsync) {
  mount("-o commit=batch").expect_warning("must be unique");
  UniqueFd lock = hold_lock();
  ASSERT_EQ(save(shown(nth_id(9)), page_text(9)), 0);
  ASSERT_EQ(save(shown(nth_id(8)), page_text(8)), 0);
  // The application takes the slug first.
  pages.put(nth_id(7), record_text(nth_id(7), R"({"slug":"page-9"})"));
  write_file(root / "pages/.storh/indexes/entries/eq/736c7567/s-706167652d39.jsonc",
             R"({"field":"slug","key":"s-706167652d39","count":1,"value":"page-9","ids":[")" +
                 nth_id(7).text() + "\"]}\n");
  lock.reset();
  EXPECT_THAT(run("sync .", mnt).output, testing::HasSubstr("Bad message"));
  EXPECT_EQ(run("sync .", mnt).status, 0);
  EXPECT_EQ(rejected(), page_text(9));
  EXPECT_TRUE(is_stored(8));
  EXPECT_EQ(list_names(mnt / "pages"), pages.expected_listing());
}

}  // namespace
}  // namespace storhfs::test
