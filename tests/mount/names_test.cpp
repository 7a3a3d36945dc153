// Removing and renaming, scratch files, directories and descriptions.
#include <sys/file.h>

#include "tests/support/editing.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class Naming : public EditingTest {};

TEST_F(Naming, ARemovedRecordIsHiddenAtOnceAndDeletedAfterTheDelay) {
  mount("-o unlink_delay=0.05");
  const UniqueFd lock = hold_lock();
  do_in_pages("ls -l; rm $R; test ! -e $R");
  EXPECT_THAT(list_names(mnt / "pages"), testing::Not(testing::Contains(nth_id(0).file_name())));
  EXPECT_TRUE(is_stored(0));
  ::flock(lock.get(), LOCK_UN);
  EXPECT_TRUE(eventually([&] { return !is_stored(0); }));
  mount("-o unlink_delay=0");
  do_in_pages("rm $OTHER");
  EXPECT_FALSE(is_stored(1));
}

TEST_F(Naming, ARemovalIsCarriedOutByFsyncUnmountOrANeededUniqueValue) {
  mount("-o unlink_delay=600");
  do_in_pages("rm $R; sync .");
  EXPECT_FALSE(is_stored(0));
  fs::remove(shown(nth_id(1)));
  fs::remove(shown(nth_id(2)));
  EXPECT_EQ(save(shown(nth_id(9)), record_text(nth_id(9), R"({"slug":"page-1"})")), 0);
  EXPECT_FALSE(is_stored(1));
  EXPECT_TRUE(is_stored(2));
  unmount();
  EXPECT_FALSE(is_stored(2));
}

TEST_F(Naming, AWriteByTheApplicationCancelsARemoval) {
  mount("-o unlink_delay=600");
  fs::remove(shown(nth_id(0)));
  pages.put(nth_id(0), page_text(0) + "\n");
  EXPECT_EQ(list_names(mnt / "pages"), pages.expected_listing());
  do_in_pages("sync .");
  EXPECT_TRUE(is_stored(0));
  EXPECT_THAT(errors(), testing::HasSubstr(nth_id(0).file_name() + ": not removed"));
}

TEST_F(Naming, ARecordMovesToAnotherCollectionButNotToAnotherId) {
  mount("-o unlink_delay=600").expect_warning("refused");
  mounted().expect_warning("only a regular file");
  expect_refused("mv $R $NEW", EBADMSG, "cannot be given another name");
  expect_refused("mv $R $OTHER", EBADMSG, "cannot be given another name");
  expect_refused("ln -sf /etc/passwd $OTHER", EPERM, "only a regular file");
  do_in_pages("mkdir ../archive; mv $R ../archive/; test ! -e $R; sync .");
  EXPECT_EQ(read_file(mnt / "archive" / nth_id(0).file_name()), page_text(0));
  EXPECT_FALSE(is_stored(0));
  EXPECT_EQ(stored(1), page_text(1));
  EXPECT_THAT(store_problems(root, "archive"), testing::IsEmpty());
}

TEST_F(Naming, ScratchFilesAreOrdinaryUnseenByStorhAndLast) {
  const auto before = file_tree(root / "pages");
  const std::string script = R"(
    echo one > notes; echo two >> notes; chmod 600 notes; touch -d @5 notes; ln notes link; ln -s notes .#lock.jsonc
    mkdir -p .dir/sub; cp notes .dir/sub/$NEW; mv .dir .moved; exec 3<link; rm link; cat <&3; ! rmdir .moved 2>/dev/null
  )";
  const std::string look =
      "find . -mindepth 1 ! -path './0*' ! -name .collection.json ! -type d -printf '%p %y %m %s %l\\n' | "
      "sort; cat .#lock.jsonc";
  mount();
  fs::create_directory(work / "native");
  EXPECT_EQ(do_in_pages(script), output_of(prelude() + script, work / "native"));
  mount();
  EXPECT_EQ(do_in_pages(look), output_of(look, work / "native"));
  EXPECT_EQ(file_tree(root / "pages"), before);
  EXPECT_EQ(list_names(mnt / "pages").back(), "notes");
  EXPECT_EQ(do_in_pages("rm -r .moved .#lock.jsonc notes; ls -A | wc -l"), "4\n");
  mounted().expect_warning("cannot be named");
  expect_refused("mkdir data", EPERM, "a directory cannot be named data");
  expect_refused("touch .storh", EPERM, "a file cannot be named .storh");
  expect_refused("mkdir .by", EEXIST, "");
  mount().expect_warning("pages/home.json is a scratch file");
  do_in_pages("cp $GOOD home.json");
  EXPECT_TRUE(eventually([&] { return mounted().daemon().output().find("home.json") != std::string::npos; }));
}

TEST_F(Naming, ADirectoryBecomesACollectionAndCanBeRemovedWhenEmpty) {
  mount("-o unlink_delay=600").expect_warning("cannot be renamed");
  output_of("mkdir -p crm/people", mnt);
  EXPECT_EQ(list_names(root / "crm/people"), Names());
  ASSERT_EQ(save(mnt / "crm/people" / nth_id(9).file_name(), page_text(9)), 0);
  EXPECT_EQ(list_names(mnt / "crm/people"), Names({".collection.json", nth_id(9).file_name()}));
  EXPECT_THAT(run("rmdir crm/people", mnt).output, HasSubstr("not empty"));
  expect_refused("mv ../crm ../sales", EPERM, "crm cannot be renamed through the mount");
  write_file(root / "crm/unrelated", "");
  EXPECT_THAT(run("rm -r crm", mnt).output, HasSubstr("not empty"));
  EXPECT_EQ(list_names(root / "crm"), Names{"unrelated"});
  output_of("mkdir new; mv new newer; rmdir newer; mkdir newer", mnt);
  EXPECT_EQ(list_names(mnt), Names({"crm", "newer", "pages"}));
}

TEST_F(Naming, TheDescriptionChangesTheIndexes) {
  mount().expect_warning("refused pages/.collection.json");

  const fs::path description = mnt / "pages/.collection.json";
  const std::string before = read_file(description);
  EXPECT_EQ(save(description, R"({"engine":"doc","indexes":[{"field":"kind","unique":true}]})"), EBADMSG);
  EXPECT_THAT(errors(), HasSubstr("cannot be unique"));
  EXPECT_EQ(save(description, R"({"engine":"queue"})"), EBADMSG);
  EXPECT_THAT(errors(), HasSubstr("the engine cannot change from doc to queue"));
  do_in_pages("rm .collection.json");
  EXPECT_EQ(read_file(description), before);

  do_in_pages(
      R"(sed -i s/status/title/ .collection.json; tar c .collection.json >$WORK/tar; tar xf $WORK/tar)");
  EXPECT_THAT(read_file(description), HasSubstr("title"));
  EXPECT_FALSE(fs::exists(root / "pages/.storh/indexes/entries/compound"));
}

TEST_F(Naming, CommandsWorkWithoutAMount) {
  const std::string storhfs = program() + " ";
  EXPECT_EQ(id_from(output_of(storhfs + "id")).text().size(), 36);
  const RecordId id = id_from(output_of(
      R"(printf '\xef\xbb\xbf{"slug":"new"} // hi\n' | )" + storhfs + "put root pages", work.path()));
  EXPECT_EQ(read_file(pages.path_of(id)),
            "{\"id\":\"" + id.text() + R"(","data":{"slug":"new"}} // hi)" + "\n");
  write_file(work / "in", R"({"slug":"new"})");
  EXPECT_THAT(run(storhfs + "put root pages in", work.path()).output,
              HasSubstr("in:1:9: the field \"slug\" must be unique"));
  EXPECT_THAT(run("echo 7 | " + storhfs + "put root none", work.path()).output,
              HasSubstr("expected one JSON object or array"));
  for (const char* name : {"../out", "pages/data", ".storhfs"})
    EXPECT_THAT(run(storhfs + "put root " + name + " in", work.path()).output,
                HasSubstr(name == std::string("pages/data") ? "is part of the collection"
                                                            : "is no collection's name"));
  output_of(storhfs + "put root a/b in", work.path());
  EXPECT_EQ(output_of(storhfs + "verify root", work.path()), "a/b: ok, 1 record\npages: ok, 4 records\n");

  pages.put(nth_id(0), "{");
  for (const char* command : {"verify root", "reindex root pages"}) {
    const Finished outcome = run(storhfs + command, work.path());
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.output, HasSubstr(nth_id(0).file_name() + ":1:2: the file ends"));
  }
  pages.put(nth_id(0), good);
  EXPECT_EQ(run(storhfs + "verify root pages", work.path()).status, 1);
  EXPECT_EQ(output_of(storhfs + "reindex root pages 2>/dev/null", work.path()),
            "pages: indexed 5 fields of 4 records\n");
}

}  // namespace
}  // namespace storhfs::test
