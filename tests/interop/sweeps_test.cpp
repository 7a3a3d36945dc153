#include <fmt/format.h>

#include "tests/support/beside_application.h"
#include "tests/support/entry_events.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// Directories that the application's scans and sweeps enter.

class ApplicationsDirectories : public BesideApplication {
 protected:
  void SetUp() override {
    BesideApplication::SetUp();
    REQUIRE_ROOT();
  }

  /// Saves as many records, each into a bucket that is not there yet.
  void make_buckets(const fs::path& collection, std::size_t count) const {
    for (std::size_t bucket = 0; bucket < count; ++bucket) {
      const RecordId id = id_from(fmt::format("018bcfe6-0000-7000-8000-{:02x}0000000000", bucket));
      ASSERT_EQ(save(mnt / collection / id.file_name(), record_text(id)), 0);
    }
  }

  /// With `pages` as ROOT, makes every kind of directory that storhfs keeps for itself.
  static void fill_state_directory(Mount& mount) {
    mount.expect_warning("refused");
    EXPECT_EQ(save(mount / nth_id(9).file_name(), "x"), EBADMSG);
    output_of(R"(umask 077
      mkdir -m 700 .private .private/inner; echo secret > .private/inner/file
      mkdir -m 755 .later; chmod 0 .later
      mkdir .given; chown 1:1 .given
      mkdir .snapshots/kept)",
              mount.path());
  }

  /// Prints only what goes wrong.
  static std::string walk_as_application(const std::string& tops = ".") {
    return as_user(kApplicationUid) + "find " + tops + " -false";
  }
};

TEST_F(ApplicationsDirectories, NeverChangeOwnerOrModeOnceTheyAreThere) {
  plant("fresh/.storh/write.lock", "");
  mount();
  const EntryEvents under_pages(root / "pages", IN_ATTRIB);
  const EntryEvents under_fresh(root / "fresh", IN_ATTRIB);
  make_buckets("pages", 3);
  make_buckets("fresh", 3);
  do_in_pages(
      R"(echo '{"engine":"doc","indexes":[{"field":"a"},{"field":"b"}]}' > ../fresh/.collection.json)");
  write_file(pages.path_of(nth_id(1)), "corrupt");
  output_of(fmt::format(R"(umask 077; {0} repair root pages; {0} reindex root pages
      echo '{{"a":1}}' | {0} put root pages; echo '{{"a":1}}' | {0} import root pages)",
                        program()),
            work.path());
  EXPECT_THAT(under_pages.take(IN_ISDIR), IsEmpty());
  EXPECT_THAT(under_fresh.take(IN_ISDIR), IsEmpty());
}

TEST_F(ApplicationsDirectories, LetStorhScanWhileSavesMakeBuckets) {
  REQUIRE_STORH();
  mount();
  write_file(work / "scanning", "");
  Process scanner("exec " + storh_command(root, R"($store = new DocPerFileStore($root, 'pages');
    echo 'scanning';
    while (file_exists("$root/../scanning")) {
      clearstatcache();
      $store->stream()->current();
    })"));
  ASSERT_TRUE(eventually([&] { return !scanner.output().empty(); }));
  make_buckets("pages", rounds(256));
  fs::remove(work / "scanning");
  EXPECT_EQ(scanner.wait().output, "scanning");
}

TEST_F(ApplicationsDirectories, AreAllOpenToItWhenRootIsTheCollection) {
  Mount direct(root / "pages", mnt);
  fill_state_directory(direct);
  EXPECT_EQ(run(walk_as_application(), root / "pages").output, "");
  EXPECT_EQ(output_of("stat -c %a:%u .private .later .given", mnt), "700:0\n0:0\n700:1\n");
}

TEST_F(ApplicationsDirectories, AreOpenToItWhileSnapshotsAndScratchDirectoriesAreMade) {
  const Mount direct(root / "pages", mnt);
  make_buckets(".", 50);
  write_file(work / "walking", "");
  Process walker(
      "echo walking; while [ -e ../../walking ]; do " + walk_as_application(". . . . . . . .") + "; done",
      root / "pages");
  ASSERT_TRUE(eventually([&] { return !walker.output().empty(); }));
  output_of(fmt::format(R"(umask 077; for n in $(seq {}); do
      mkdir .snapshots/s .private; rmdir .snapshots/s .private
    done)",
                        rounds(20)),
            mnt);
  fs::remove(work / "walking");
  EXPECT_THAT(walker.wait().output, Not(HasSubstr(errno_text(EACCES))));
}

TEST_F(ApplicationsDirectories, LetStorhSweepWhenRootIsTheCollection) {
  REQUIRE_STORH();
  plant(fs::path("pages") / kDeadMarker, "");
  Mount direct(root / "pages", mnt);
  fill_state_directory(direct);
  EXPECT_EQ(run_storh(root, "echo iterator_count((new DocPerFileStore($root, 'pages'))->stream());"), "3");
  EXPECT_FALSE(fs::exists(root / "pages" / kDeadMarker)) << "storh has not swept";
  EXPECT_EQ(read_file(mnt / ".private/inner/file"), "secret\n");
}

// Writer markers. storh sweeps a collection when it finds one that it cannot signal, or no `writers/`.

/// `notes` is a collection of the parameter's engine.
class WriterMarkers : public BesideApplication, public testing::WithParamInterface<Engine> {
 protected:
  void fill_store() override {
    if (GetParam() == Engine::kLog) {
      OutsideLog(root / "notes").put(nth_id(0));
    } else {
      OutsideWriter(root / "notes").put(nth_id(0));
    }
    fs::create_directories(root / "notes/.storh/writers");
  }

  void save_note(const std::string& collection, std::uint64_t number) const {
    ASSERT_EQ(save(mnt / collection / nth_id(number).file_name(), record_text(nth_id(number))), 0);
  }
};

TEST_P(WriterMarkers, AreNeverWritten) {
  const EntryEvents made(root / "notes/.storh/writers", IN_CREATE | IN_MOVED_TO);
  for (const std::string arguments : {"", "-o commit=batch"}) {
    mount(arguments);
    save_note("notes", 1);
    output_of(
        "sync .; rm " + nth_id(1).file_name() + "; mkdir ../.snapshots/s; rmdir ../.snapshots/s; sync .",
        mnt / "notes");
  }
  output_of(fmt::format(R"(echo '{{"a":1}}' | {0} put root notes; echo '{{"a":1}}' | {0} import root notes
      {0} verify root notes; {0} repair root notes)",
                        program()),
            work.path());
  EXPECT_THAT(made.take(), IsEmpty());
}

TEST_P(WriterMarkers, HaveTheirDirectoryAfterASave) {
  fs::remove(root / "notes/.storh/writers");
  mount();
  fs::create_directory(mnt / "new");
  if (GetParam() == Engine::kLog) {
    ASSERT_EQ(save(mnt / "new/.collection.json", R"({"engine":"log"})"), 0);
  }
  for (const std::string collection : {"notes", "new"}) {
    save_note(collection, 1);
    EXPECT_THAT(list_names(root / collection / ".storh/writers"), IsEmpty()) << collection;
  }
}

TEST_P(WriterMarkers, GiveStorhNoReasonToSweep) {
  REQUIRE_STORH();
  plant("notes/.canary.tmp", "");
  output_of("touch -d '1 hour ago' notes/.canary.tmp", root);
  const auto opening_sweeps = [&] {
    run_storh(root, "new " + storh_class(GetParam()) + "($root, 'notes');");
    return !fs::exists(root / "notes/.canary.tmp");
  };
  mount();
  save_note("notes", 1);
  EXPECT_FALSE(opening_sweeps());
  save_note("notes", 2);
  mounted().crash();
  EXPECT_FALSE(opening_sweeps()) << "after the daemon's crash";
  plant(fs::path("notes") / kDeadMarker, "");
  EXPECT_TRUE(opening_sweeps()) << "after the application's own crash";
}

INSTANTIATE_TEST_SUITE_P(Engines, WriterMarkers, testing::Values(Engine::kDocuments, Engine::kLog),
                         [](const auto& each) { return storh_class(each.param); });

}  // namespace
}  // namespace storhfs::test
