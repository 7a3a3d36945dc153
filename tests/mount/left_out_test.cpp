#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <set>
#include "engine/format/detection.h"
#include "fusefs/views/steps.h"
#include "tests/support/dice.h"
#include "tests/support/editing.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class PromiseNothingIsSilentlyLeftOut : public MountTest {
 protected:
  void SetUp() override {
    MountTest::SetUp();
    pages.fill(3);
  }

  [[nodiscard]] Finished back_up() const {
    return run(program() + " backup mnt backup --delete --quiet", work.path());
  }
  [[nodiscard]] Finished command(const std::string& words) const {
    return run(program() + ' ' + words, work.path());
  }
  [[nodiscard]] bool is_backed_up(const fs::path& directory, std::uint64_t number) const {
    return fs::is_regular_file(work / "backup" / directory / nth_id(number).file_name());
  }

  /// Makes the engine's files, with a record if `number` is set. Returns the record's directory in the mount.
  [[nodiscard]] fs::path make(const std::string& name, Engine engine,
                              std::optional<std::uint64_t> number) const {
    if (engine == Engine::kDocuments) {
      const OutsideWriter documents(root / name);
      if (number) documents.put(nth_id(*number));
    } else if (engine == Engine::kLog) {
      const OutsideLog log(root / name);
      if (number) log.put(nth_id(*number));
    } else if (number) {
      queue_event(root / name, "enqueue", nth_id(*number), R"(,"payload":[1])");
    } else {
      write_file(root / name / "queue.log", "");
    }
    return engine == Engine::kQueue ? fs::path(name) / "pending" : fs::path(name);
  }

  void expect_whole(const fs::path& directory, std::uint64_t number) const {
    EXPECT_THAT(read_file(mnt / directory / nth_id(number).file_name()), HasSubstr(nth_id(number).text()));
    const Finished backup = back_up();
    EXPECT_EQ(backup.status, 0) << backup.output;
    EXPECT_TRUE(is_backed_up(directory, number)) << directory;
    EXPECT_EQ(command("verify root").status, 0);
    EXPECT_EQ(command("status mnt").status, 0);
  }

  /// Which of these the log has depends on what is left out.
  void excuse_warnings_of_omissions() {
    for (const char* text : {"is left out", "is not shown"}) {
      if (mounted().daemon().output().find(text) != std::string::npos) mounted().expect_warning(text);
    }
  }

  void expect_named_by_all(const std::string& name) {
    write_file(work / "backup/pages/from-last-night", "");
    for (const Finished& outcome : {command("verify root"), command("status mnt"), back_up()}) {
      EXPECT_NE(outcome.status, 0) << name;
      EXPECT_THAT(outcome.output, HasSubstr(name + " is left out"));
    }
    EXPECT_TRUE(fs::exists(work / "backup/pages/from-last-night"));
    EXPECT_TRUE(is_backed_up("pages", 0));
    excuse_warnings_of_omissions();
  }
};

TEST_F(PromiseNothingIsSilentlyLeftOut, AnEmptyCollectionOfAnotherEngineHidesNothing) {
  mount();
  std::uint64_t number = 10;
  for (const EngineLayout& used : engine_layouts()) {
    for (const EngineLayout& stray : engine_layouts()) {
      if (used.engine == stray.engine) continue;
      const std::string name = fmt::format("{}-with-{}", used.name, stray.name);
      const fs::path directory = make(name, used.engine, ++number);
      ASSERT_TRUE(eventually([&] { return fs::exists(mnt / directory / nth_id(number).file_name()); }));
      std::ignore = make(name, stray.engine, std::nullopt);
      expect_whole(directory, number);
    }
  }
}

TEST_F(PromiseNothingIsSilentlyLeftOut, StorhsCompactOfDocumentsLeavesThemShownAndWritable) {
  REQUIRE_STORH();
  mount();
  ASSERT_EQ(back_up().status, 0);
  run_storh(root, "(new SegmentedLogStore($root, 'pages'))->compact();");
  expect_whole("pages", 0);
  write_file(shown(nth_id(7)), record_text(nth_id(7)));
  EXPECT_EQ(run_storh(root, "echo iterator_count((new DocPerFileStore($root, 'pages'))->stream());"), "4");
}

TEST_F(PromiseNothingIsSilentlyLeftOut, OfTwoEnginesWithRecordsTheHiddenOneIsNamedAndCanBeExported) {
  std::ignore = make("both", Engine::kDocuments, 10);
  std::ignore = make("both", Engine::kLog, 11);
  mount();
  expect_named_by_all("both");
  EXPECT_EQ(command("export root both").status, 1);
  EXPECT_EQ(command("export root both --engine doc").output, record_text(nth_id(10)));
  EXPECT_EQ(command("export root both --engine log").output, record_text(nth_id(11)));
  const auto report = nlohmann::json::parse(command("verify root --json").output);
  EXPECT_EQ(report["ok"], false);
  EXPECT_EQ(report["left_out"][0]["name"], "both");

  // Plain rsync of a snapshot must not delete there either.
  fs::create_directory(mnt / ".snapshots/s");
  write_file(work / "backup/both" / nth_id(10).file_name(), "");
  EXPECT_EQ(run("rsync -a --delete mnt/.snapshots/s/ backup", work.path()).status, 23);
  EXPECT_TRUE(is_backed_up("both", 10));
}

TEST_F(PromiseNothingIsSilentlyLeftOut, NamesThatOnlyLookLikeAnEnginesAreShown) {
  const Names names = {"data/db", "data/users",    "app/data/ab", "app/segments",
                       ".cache",  "pages/.hidden", "pages/done"};
  for (std::size_t number = 0; number < names.size(); ++number)
    std::ignore = make(names[number], Engine::kDocuments, 10 + number);
  mount();
  for (std::size_t number = 0; number < names.size(); ++number) expect_whole(names[number], 10 + number);
}

TEST_F(PromiseNothingIsSilentlyLeftOut, ACollectionUnderATakenNameIsNamed) {
  std::ignore = make("jobs", Engine::kQueue, 10);
  std::ignore = make("ev", Engine::kLog, 11);
  mount();
  for (const char* name :
       {"jobs/done", "ev/segments/inner", ".git/inner", "pages/.by", ".snapshots", ".storhfs/inner"}) {
    std::ignore = make(name, Engine::kDocuments, 12);
    expect_named_by_all(name);
    fs::remove_all(root / name);
  }
  std::ignore = make("ev/segments", Engine::kDocuments, 12);
  expect_named_by_all("ev/segments");
}

TEST_F(PromiseNothingIsSilentlyLeftOut, SymlinksAndRecordsOutsideTheirBucketAreNamed) {
  mount();
  OutsideWriter(work / "elsewhere").put(nth_id(10));
  fs::create_directory_symlink(work / "elsewhere", root / "linked");
  expect_named_by_all("linked");
  fs::remove(root / "linked");

  fs::create_directory_symlink("pages", root / "second-name");
  expect_whole("pages", 0);

  write_file(root / "pages/data/old" / nth_id(11).file_name(), record_text(nth_id(11)));
  expect_named_by_all("pages");
}

TEST_F(PromiseNothingIsSilentlyLeftOut, NoDirectoryOrRecordMadeThroughStorhfsHidesOthers) {
  std::ignore = make("app/data/users", Engine::kDocuments, 10);
  mount().expect_warning("has one named data");
  fs::create_directory(mnt / "app/data/01");
  EXPECT_NE(run(fmt::format("cp pages/{} app/", nth_id(0).file_name()), mnt).status, 0);
  EXPECT_THAT(run("echo {} | " + program() + " put root app", work.path()).output,
              HasSubstr("has one named data"));
  expect_whole("app/data/users", 10);
}

TEST_F(PromiseNothingIsSilentlyLeftOut, ACollectionWhoseNameStartsWithADotComesBackFromABackup) {
  std::ignore = make(".cache", Engine::kDocuments, 10);
  std::ignore = make(".jobs", Engine::kQueue, 11);
  mount();
  ASSERT_EQ(back_up().status, 0);
  fs::create_directories(work / "restored");
  {
    const Mount second(work / "restored", work / "mnt2");
    output_of("rsync -a backup/ mnt2/", work.path());
  }
  EXPECT_EQ(command("export restored .cache").output, record_text(nth_id(10)));
  EXPECT_EQ(command("export restored .jobs/pending").output, record_text(nth_id(11), "[1]"));
}

TEST(NamesOfTheMount, IncludeEveryStep) {
  for (const Step& step : step_table()) EXPECT_TRUE(is_name_of_the_mount(step.name)) << step.name;
}

TEST_F(PromiseNothingIsSilentlyLeftOut, WhatHasAReservedNameIsNamedWhereItIs) {
  mount();
  write_file(mnt / "pages/notes", "mine");
  unmount();
  const std::string scratch = output_of(
      "cd root; set -- .storhfs/scratch/*/notes; mv $1 ${1%notes}.pretty; printf %s ${1%notes}", work.path());
  for (const std::string name : {".search", ".versions"}) OutsideWriter(root / "pages" / name).put(nth_id(5));
  const Finished verified = command("verify root");
  EXPECT_EQ(verified.status, 1);
  for (const std::string& path : Names{"pages/.search", "pages/.versions", scratch + ".pretty"})
    EXPECT_THAT(verified.output, HasSubstr(path + " is left out"));
  mount();
  EXPECT_EQ(output_of("ls -A mnt/pages | grep '^[.]'", work.path()), ".collection.json\n");
  EXPECT_THAT(list_names(mnt / "pages/.pretty"), testing::Contains(nth_id(0).file_name()));
}

TEST_F(PromiseNothingIsSilentlyLeftOut, EachRecordOfAnAwkwardStoreIsInTheBackupOrItsCollectionIsNamed) {
  const Names parts = {"a",          "a",       "b",        "data", "data",
                       "db",         "01",      "segments", "done", "pending",
                       "partitions", "2026-01", ".cache",   ".by",  ".storhfs",
                       ".storh",     "sp ace",  "-n",       "ü",    nth_id(99).file_name()};
  std::array<std::size_t, 2> outcomes{};
  for (std::uint64_t seed = 0; seed < rounds(40); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Dice dice(seed);
    output_of("rm -rf root backup; mkdir root", work.path());
    Names names = {"."};
    std::set<std::pair<std::string, Engine>> made;
    std::vector<std::tuple<std::string, fs::path, std::uint64_t>> records;
    for (std::uint64_t number = 0, count = 2 + dice.below(5); number < count; ++number) {
      fs::path name = dice.pick(names);
      for (std::uint64_t more = dice.below(3); more > 0; --more) name /= dice.pick(parts);
      names.push_back(name.lexically_normal());
      const Engine engine = engine_layouts()[dice.below(3)].engine;
      if (!made.emplace(names.back(), engine).second) continue;
      const auto record = dice.one_in(3) ? std::nullopt : std::optional(number);
      const fs::path directory = make(names.back(), engine, record);
      if (record) records.emplace_back(names.back(), directory, number);
    }
    mount();
    write_file(work / "backup/from-last-night", "");
    const Finished backup = back_up();
    const Finished verify = command("verify root");
    excuse_warnings_of_omissions();
    unmount();
    ++outcomes.at(backup.status == 0 ? 0 : 1);
    EXPECT_EQ(fs::exists(work / "backup/from-last-night"), backup.status != 0) << backup.output;
    for (const auto& [name, directory, number] : records) {
      if (is_backed_up(directory, number)) continue;
      for (const Finished& outcome : {backup, verify}) {
        EXPECT_NE(outcome.status, 0) << name;
        EXPECT_THAT(outcome.output, HasSubstr(name + " is left out")) << output_of("find . -type f", root);
      }
    }
  }
  EXPECT_THAT(outcomes, testing::Each(testing::Gt(0)));
}

}  // namespace

}  // namespace storhfs::test
