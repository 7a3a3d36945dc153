#include "engine/documents/document_writer.h"

#include <gmock/gmock.h>

#include "engine/format/ledger_format.h"
#include "tests/support/dice.h"
#include "tests/support/indexed_store.h"
#include "tests/support/process.h"
#include "tests/support/test_os.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

class DocumentWriting : public testing::Test {
 protected:
  DocumentWriting() { make_indexed_pages(work.path(), 3); }

  void put(std::uint64_t number, const std::string& bytes) {
    commit_one(writer, Caller(), {nth_id(number), Put{bytes}});
  }
  Names problems() { return store_problems(work.path(), "pages", false); }

  TempDir work;
  OutsideWriter pages{work / "pages"};
  TestOs os;
  Directory root = Directory::open_root(os, work.path());
  DurableTree tree{root};
  DocumentWriter writer{tree, "pages"};
};

TEST_F(DocumentWriting, TouchesOnlyTheFilesWhoseValuesChanged) {
  put(0, page_text(0, 1));
  os.take_count(OsCall::kRename);
  put(0, "// only a comment\n" + page_text(0, 1));
  EXPECT_EQ(os.take_count(OsCall::kRename), 1);
  put(1, page_text(1, 1));
  EXPECT_EQ(os.take_count(OsCall::kRename), 5) << "the record, and the old and the new kind's two lists";
  os.take_count(OsCall::kWrite);
  put(1, page_text(1, 1));
  EXPECT_EQ(os.take_count(OsCall::kWrite) + os.take_count(OsCall::kRename), 0);
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(DocumentWriting, ABatchWritesEachIndexFileOnce) {
  std::vector<Mutation> batch;
  for (std::uint64_t number = 10; number < 60; ++number)
    batch.push_back({nth_id(number), Put{page_text(number)}});
  std::size_t list_writes = 0;
  os.before_call = [&](OsCall what, int fd) {
    if (what == OsCall::kWrite &&
        fs::read_symlink("/proc/self/fd/" + std::to_string(fd)).string().find("/compound/") !=
            std::string::npos)
      ++list_writes;
    return 0;
  };
  EXPECT_THAT(writer.commit(Caller(), batch), testing::Each(testing::VariantWith<Applied>(testing::_)));
  os.before_call = nullptr;
  EXPECT_EQ(list_writes, 1);
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(DocumentWriting, AUniqueClashNamesFieldValueAndHolder) {
  EXPECT_THAT([&] { put(9, record_text(nth_id(9), "{\n  \"slug\": \"page-1\"}")); },
              testing::ThrowsMessage<ContentError>(
                  testing::StrEq("2:11: the field \"slug\" must be unique, and record " + nth_id(1).text() +
                                 " already has \"page-1\"")));
  EXPECT_EQ(errno_of([&] { put(9, record_text(nth_id(9), R"({"rank":2})")); }), EBADMSG);
  put(9, record_text(nth_id(9), R"({"rank":2.0,"slug":null})"));
  EXPECT_EQ(errno_of([&] { put(8, record_text(nth_id(8), R"({"slug":null})")); }), EBADMSG);
  put(8, record_text(nth_id(8), R"({"rank":0.0,"slug":["page-1"]})"));
  EXPECT_EQ(errno_of([&] { put(7, record_text(nth_id(7), R"({"rank":-0.0})")); }), EBADMSG);
}

TEST_F(DocumentWriting, ACorruptRecordIsMendedOrRemovedWithItsIndexEntries) {
  pages.put(nth_id(0), "{");
  pages.put(nth_id(1), "");
  EXPECT_THAT(problems(), testing::SizeIs(2));
  put(0, page_text(0, 5));
  commit_one(writer, Caller(), {nth_id(1), Remove{}});
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(DocumentWriting, RandomBatchesKeepTheIndexesRight) {
  Dice dice(6);
  const Names values = {
      "null", "true", "1", "1.0", "-0.0", "0.0", "\"a\"", "[]", "\"" + std::string(100, 'x') + "\""};
  for (int round = 0; round < 40; ++round) {
    std::vector<Mutation> batch;
    for (std::uint64_t number = dice.below(3); number < 8; number += 1 + dice.below(3)) {
      std::string data = "{";
      for (const IndexDefinition& index : every_index()) {
        if (!dice.one_in(3)) data += '"' + index.field + "\":" + dice.pick(values) + ',';
      }
      batch.push_back(dice.one_in(5)
                          ? Mutation{nth_id(number), Remove{}}
                          : Mutation{nth_id(number), Put{record_text(nth_id(number), data + '}')}});
    }
    std::ignore = writer.commit(Caller(), batch);
    ASSERT_THAT(problems(), IsEmpty());
    const auto image = IndexImage::of(Caller(), root, DocumentPaths("pages"), every_index());
    for (const IndexDefinition& index : every_index()) {
      if (index.unique) image.require_unique(DocumentPaths("pages"), index);
    }
  }
}

TEST_F(DocumentWriting, VerifyFindsDriftAndReindexMendsIt) {
  pages.put(nth_id(0), page_text(0, 7));
  EXPECT_THAT(problems(),
              testing::AllOf(testing::Contains(HasSubstr("wrongly lists record " + nth_id(0).text())),
                             testing::Contains(HasSubstr("range index of \"at\", at 7, lacks"))));
  EXPECT_EQ(writer.reindex(Caller()).records, 3);
  EXPECT_THAT(problems(), IsEmpty());
}

// The bytes are spelt out because every later release must go on reading them.
TEST_F(DocumentWriting, AJournalOfFormat1IsCarriedOut) {
  pages.put(nth_id(0),
            record_text(nth_id(0), R"({"slug":"moved","kind":"k0","status":"live","at":4,"rank":0})"));
  const std::string id = nth_id(0).text();
  write_file(work / ".storhfs/format", "1\n");
  write_file(work / ".storhfs/journal" / StateDirectory::key_for("pages"),
             frame_line("storhfs-journal 1 pages") +
                 frame_line("update " + id + " eq/736c7567/s-706167652d30.jsonc " + id));
  EXPECT_EQ(frame_line("abc"), "3\t32d153ff\tabc\n");
  writer.recover(Caller());
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(DocumentWriting, OneSyncOfTheDataDirectoryServesAllBucketsThatWereThere) {
  for (std::uint64_t number = 10; number < 20; ++number)
    fs::create_directories(pages.path_of(nth_id(number)).parent_path());
  int syncs = 0;
  os.before_call = [&](OsCall what, int fd) {
    if (what == OsCall::kSync && fs::equivalent("/proc/self/fd/" + std::to_string(fd), work / "pages/data"))
      ++syncs;
    return 0;
  };
  for (std::uint64_t number = 10; number < 20; ++number) put(number, page_text(number));
  EXPECT_EQ(syncs, 1);
  // The application may have made this one without a sync.
  ASSERT_TRUE(fs::create_directory(pages.path_of(nth_id(20)).parent_path()));
  put(20, page_text(20));
  EXPECT_EQ(syncs, 2);
  os.before_call = nullptr;
}

}  // namespace
}  // namespace storhfs::test
