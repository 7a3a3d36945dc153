#include <fcntl.h>
#include <gmock/gmock.h>
#include <future>
#include "tests/support/editing.h"
#include "tests/support/indexed_store.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/race.h"

namespace storhfs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct EngineCase {
  std::string name;
  std::string options;
};

std::ostream& operator<<(std::ostream& out, const EngineCase& engine) { return out << engine.name; }

/// The promises, word for word the same for every engine.
class Contract : public EditingTest, public testing::WithParamInterface<EngineCase> {
 protected:
  void SetUp() override {
    EditingTest::SetUp();
    if (IsSkipped()) return;
    if (engine() == "doc") documents.emplace(root / "c");
    if (engine() == "log") log.emplace(root / "c");
    if (engine() == "queue") write_file(root / "c/queue.log", "");
    application_puts(0, R"({"v":0})");
    start();
  }
  void TearDown() override {
    EditingTest::TearDown();
    EXPECT_THAT(store_problems(root, "c"), IsEmpty());
  }

  static std::string engine() { return GetParam().name.substr(0, GetParam().name.find('_')); }
  void start(const std::string& more = "") { mount("-o poll_interval=0.01," + GetParam().options + more); }
  [[nodiscard]] fs::path directory() const { return mnt / (engine() == "queue" ? "c/pending" : "c"); }
  [[nodiscard]] fs::path file(std::uint64_t number) const { return directory() / nth_id(number).file_name(); }
  static std::string text(std::uint64_t number, std::string_view data) {
    return record_text(nth_id(number), data);
  }
  static std::string lock_file() {
    return "c/" + std::string(layout_of(engine_named(engine()).value_or(Engine::kDocuments)).lock_file);
  }

  void application_puts(std::uint64_t number, const std::string& data) const {
    if (documents) documents->put(nth_id(number), text(number, data));
    if (log) log->put(nth_id(number), data);
    if (engine() == "queue") queue_event(root / "c", "enqueue", nth_id(number), R"(,"payload":)" + data);
  }
  void application_removes(std::uint64_t number) const {
    if (documents) documents->remove(nth_id(number));
    if (log) log->remove(nth_id(number));
    if (engine() == "queue") queue_event(root / "c", "complete", nth_id(number), R"(,"done":false)");
  }
  /// What a reader of the store itself finds now.
  [[nodiscard]] std::string in_store(std::uint64_t number) const {
    const Mount other(root, work / "other", "-o ro");
    const fs::path path = other / file(number).lexically_relative(mnt);
    return fs::exists(path) ? read_file(path) : "none";
  }
  [[nodiscard]] Names records() const {
    Names names = list_names(directory());
    std::erase(names, ".collection.json");
    return names;
  }
  [[nodiscard]] Finished shell(const std::string& script) const {
    return run(prelude() + script, directory());
  }

  std::optional<OutsideWriter> documents;
  std::optional<OutsideLog> log;
};

INSTANTIATE_TEST_SUITE_P(Promise, Contract,
                         testing::Values(EngineCase{"doc", "watch=inotify"},
                                         EngineCase{"log", "watch=inotify"},
                                         EngineCase{"queue", "watch=inotify"},
                                         EngineCase{"log_polled", "watch=poll"},
                                         EngineCase{"queue_polled", "watch=poll"}),
                         [](const auto& engine) { return engine.param.name; });

TEST_P(Contract, WholeVersions) {
  const auto put_version = [&](std::uint64_t version) {
    const std::string whole = versioned_record(nth_id(0), version);
    application_puts(0, whole.substr(52, whole.size() - 54));
  };
  put_version(1);
  ASSERT_TRUE(eventually([&] { return is_whole_version(nth_id(0), read_file(file(0))); }));
  std::atomic<bool> done = false;
  auto writer = std::async(std::launch::async, [&] {
    for (std::uint64_t version = 2; !done; ++version) {
      put_version(version);
      read_file(file(0));  // So as not to run ahead of the daemon.
      if (log && version % 20 == 0) log->roll();
      if (log && version % 50 == 0) log->compact();
    }
  });
  const Names faults = racing_reads(directory(), {nth_id(0)}, 600);
  done = true;
  writer.get();
  EXPECT_THAT(faults, IsEmpty());
}

TEST_P(Contract, SoundListingsAreLiveAndIdentityIsSteady) {
  const FileStat before = stat_path(file(0));
  const WallTime listed = stat_path(directory()).mtime;
  EXPECT_THAT(records(), ElementsAre(nth_id(0).file_name()));
  for (const std::uint64_t number : {3U, 1U, 2U}) application_puts(number, "[]");
  application_removes(2);
  EXPECT_THAT(records(), ElementsAre(nth_id(0).file_name(), nth_id(1).file_name(), nth_id(3).file_name()));
  EXPECT_GT(stat_path(directory()).mtime, listed);
  EXPECT_EQ(stat_path(file(0)).mtime, before.mtime);

  application_puts(0, R"({"v":"longer"})");
  EXPECT_TRUE(eventually([&] { return stat_path(file(0)).size > before.size; }));
  application_removes(1);
  EXPECT_TRUE(eventually([&] { return !fs::exists(file(1)); }));
  EXPECT_FALSE(fs::exists(root / ".storhfs/journal") && !fs::is_empty(root / ".storhfs/journal"));
  start();
  EXPECT_EQ(stat_path(file(0)).inode, before.inode);
}

TEST_P(Contract, SavesAreStorhWrites) {
  // What storh's cache goes by in the store, and rsync in a log or a queue.
  const fs::path dated = engine() == "doc" ? OutsideWriter(root / "c").path_of(nth_id(0)) : file(0);
  const auto second = [&] { return output_of("stat -c %Y " + word(dated)); };
  const std::string before = second();
  UniqueFd lock = hold_lock(lock_file());
  auto saving =
      std::async(std::launch::async, [&] { return save(file(0), "\xef\xbb\xbf" + text(0, R"({"v":1})")); });
  EXPECT_TRUE(eventually([&] { return mounted().counter("/requests/flush") > 0; }));
  EXPECT_EQ(read_file(file(0)), text(0, R"({"v":0})"));
  lock.reset();
  EXPECT_EQ(saving.get(), 0);
  EXPECT_EQ(in_store(0), text(0, R"({"v":1})"));
  EXPECT_NE(second(), before);

  const auto stored = file_tree(root / "c");
  EXPECT_EQ(save(file(0), text(0, R"({"v":1})")), 0);
  EXPECT_EQ(file_tree(root / "c"), stored);
  EXPECT_EQ(shell("sed -i s/:1/:2/ $R && touch $R && chmod 644 $R && cat $R").output, text(0, R"({"v":2})"));
}

TEST_P(Contract, ARefusedSaveChangesNothingAndLosesNothingAndLeavesNoGap) {
  start(",unlink_delay=1000");
  mounted().expect_warning("refused c/");
  for (const std::string script : {"cp $BAD $R", "install $BAD $R", "cp $BAD tmp && mv tmp $R"}) {
    EXPECT_THAT(shell(script).output, HasSubstr("Bad message")) << script;
    EXPECT_EQ(read_file(file(0)), text(0, R"({"v":0})"));
    EXPECT_EQ(rejected(), bad);
  }
  // The unlink of a job does not wait.
  if (engine() == "queue") {
    fs::rename(file(0), file(0).parent_path() / "aside");
  } else {
    fs::remove(file(0));
  }
  EXPECT_FALSE(fs::exists(file(0)));
  EXPECT_EQ(in_store(0), text(0, R"({"v":0})"));
  application_puts(0, R"({"v":0})");
  EXPECT_TRUE(eventually([&] { return fs::exists(file(0)); }));
  EXPECT_EQ(shell("rm $R && sync .").status, 0);
  EXPECT_EQ(in_store(0), "none");
}

TEST_P(Contract, TheApplicationKeepsItsFiles) {
  REQUIRE_ROOT();
  output_of("chown -R 33:33 c && chmod -R u=rwX,g=rX,o= c", root);
  start(",allow_other,max_segment_bytes=256");
  for (std::uint64_t number = 0; number < 5; ++number)
    EXPECT_EQ(save(file(number), text(number, R"({"v":1})")), 0);
  EXPECT_EQ(output_of("find c ! -user 33 -o ! -group 33 -o -perm /027", root), "");
  EXPECT_EQ(output_of("stat -c '%u %a' " + word(file(4))), "33 640\n");
  EXPECT_EQ(output_of(as_user(1234, "33") + "cat " + word(file(4))), text(4, R"({"v":1})"));
  EXPECT_THAT(run(as_user(1234, "33") + "rm -f " + word(file(4))).output,
              testing::HasSubstr("Permission denied"));
  EXPECT_THAT(run(as_user(1234) + "cat " + word(file(4))).output, testing::HasSubstr("Permission denied"));
}

TEST_P(Contract, PlainRsyncIsAFullBackup) {
  for (std::uint64_t number = 1; number < 30; ++number) application_puts(number, R"({"z":1,"a":[]})");
  output_of("rsync -a mnt/c/ copy/", work.path());
  for (const std::string mode : {"strict", "batch"}) {
    fs::create_directory(work / mode);
    {
      const Mount restored(work / mode, work / "mnt2", "-o max_segment_bytes=1K,commit=" + mode);
      output_of("rsync -a copy/ mnt2/c/ && sync mnt2 && rsync -a copy/ mnt2/c/ && diff -r mnt/c mnt2/c",
                work.path());
      output_of("cp -a mnt2/c/.collection.json kept && rsync -a copy/ mnt2/gone/ && rm -r mnt2/gone",
                work.path());
    }
    EXPECT_THAT(store_problems(work / mode, "c"), IsEmpty());
    EXPECT_FALSE(fs::exists(work / mode / "gone"));
    EXPECT_THAT(read_file(work / "kept"), HasSubstr(engine()));
  }
}

}  // namespace
}  // namespace storhfs::test
