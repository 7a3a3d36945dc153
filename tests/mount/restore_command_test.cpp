#include <fmt/format.h>
#include <csignal>
#include <nlohmann/json.hpp>
#include <numeric>

#include "engine/util/function_ref.h"
#include "tests/support/dice.h"
#include "tests/support/storh.h"
#include "tests/support/whole_store.h"

namespace storhfs::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// `backup` is a plain copy, as any tool makes. backup_test.cpp has what the manifest adds.
class RestoreCommand : public WholeStoreTest {
 protected:
  void SetUp() override {
    WholeStoreTest::SetUp();
    if (!IsSkipped())
      shell("storhfs snapshot mnt s; storhfs-backup mnt backup; rm backup/.storhfs-backup.json");
  }

  /// The command must fail, say this, and leave the store and its history as they are.
  void expect_refusal(const std::string& arguments, const testing::Matcher<std::string>& says) const {
    const auto before = file_tree(root);
    const Finished refused = attempt("storhfs restore " + arguments);
    EXPECT_EQ(refused.status, 1) << arguments;
    EXPECT_THAT(refused.output, says);
    EXPECT_TRUE(file_tree(root) == before) << arguments;
  }

  /// A backup of `count` pages, each with the unique values of another.
  void write_shifted_backup(const std::string& name, std::uint64_t count,
                            FunctionRef<std::uint64_t(std::uint64_t)> other) const {
    write_file(work / name / "pages/.collection.json", read_file(mnt / "pages/.collection.json"));
    for (std::uint64_t number = 0; number < count; ++number)
      write_file(work / name / "pages" / nth_id(number).file_name(),
                 record_text(nth_id(number), fmt::format(R"({{"slug":"page-{0}","rank":{0},"kind":"{1}"}})",
                                                         other(number), name)));
  }

  const std::string damage = R"(
    storhfs update mnt/pages/$R --set slug=spare; storhfs update mnt/pages/$OTHER --set slug=page-0
    storhfs update mnt/pages/$R --set slug=page-1
    rm mnt/pages/$NEW $(ls -d mnt/events/* | head -2); rm -r mnt/crm
    echo '{"slug":"page-9"}' | storhfs put mnt/pages; echo '{"n":0}' | storhfs put mnt/events
    echo '{}' | storhfs put root later/made
  )";
};

TEST_F(RestoreCommand, RollsBackAsOneOperationThatCanBeUndone) {
  for (const std::string source : {"mnt/.snapshots/s", "backup --force"}) {
    shell(damage + "rm -rf damaged; cp -a mnt damaged");
    const auto foreseen = nlohmann::json::parse(
        shell("storhfs restore " + source + " mnt --delete --dry-run --json 2>/dev/null"));
    shell("diff -r mnt damaged");
    const auto done =
        nlohmann::json::parse(shell("storhfs restore " + source + " mnt --delete --json 2>/dev/null"));
    for (const auto& report : {foreseen, done}) {
      EXPECT_EQ(nlohmann::json({report["added"], report["changed"], report["removed"]}),
                nlohmann::json({8, 2, 3}));
      EXPECT_EQ(report["queues_left_alone"], nlohmann::json({".hidden", "jobs"}));
    }
    shell("diff -r mnt backup; storhfs verify root");
    EXPECT_THAT(shell("storhfs restore " + source + " mnt --delete"),
                HasSubstr("0 records added, 0 changed, 0 removed, 25 unchanged\n"));
    shell("storhfs undo mnt --op " + done["op"].get<std::string>() +
          "; rmdir mnt/crm/people mnt/crm; diff -r mnt damaged");
    shell("storhfs restore backup mnt --delete --force; diff -r mnt backup");
  }
}

TEST_F(RestoreCommand, RsyncsRefusalOfSwappedValuesNamesIt) {
  mounted().expect_warning("must be unique");
  EXPECT_EQ(
      attempt(damage + "rsync -a --modify-window=-1 --delete mnt/.snapshots/s/pages/ mnt/pages/").status, 23);
  EXPECT_THAT(errors(), HasSubstr("to go back to a snapshot or a backup, use storhfs restore"));
}

TEST_F(RestoreCommand, TakesOneRecordAViewOrOneCollection) {
  for (const std::string operands :
       {"backup/pages/$R mnt/pages/$R", "backup/pages/$R mnt/pages", "backup mnt/pages/$R",
        "mnt/.snapshots/s mnt/pages/.by/slug/page-0", "mnt/.snapshots/s/pages/.by/slug/page-0 mnt/pages",
        "$(ls -d mnt/pages/.versions/$R/* | head -1) mnt/pages/$R"}) {
    shell("storhfs update mnt/pages mnt/events --set note=wrong");
    EXPECT_THAT(shell("storhfs restore " + operands), HasSubstr("0 records added, 1 changed, 0 removed"))
        << operands;
    EXPECT_EQ(stored(0), page_text(0)) << operands;
  }
  shell(
      "rm mnt/pages/$R; storhfs restore backup mnt/pages/$R; rm mnt/pages/$R; storhfs restore "
      "mnt/pages/.deleted mnt/pages");
  EXPECT_EQ(stored(0), page_text(0));
  shell(
      "storhfs restore mnt/.snapshots/s mnt/pages --delete; diff -r {backup,mnt}/pages; ! diff -r "
      "{backup,mnt}/events");
  shell(
      "mkdir mnt/copies; storhfs restore backup/events mnt/copies/events; diff -r "
      "{backup,mnt/copies}/events");
}

TEST_F(RestoreCommand, MakesANewRoot) {
  if (::geteuid() == 0) shell("chown -R 1234:1234 backup");
  shell(
      "chmod 640 backup/pages/$R; storhfs restore backup copy --dry-run; test ! -e copy; storhfs restore "
      "backup copy");
  const Mount target(work / "copy", work / "mnt2");
  expect_same_store(work / "copy", target.path());
  EXPECT_EQ(shell("stat -c '%u %a %y' {backup,mnt2}/pages/$R | uniq | wc -l"), "1\n");
  EXPECT_EQ(shell("find copy ! -uid $(stat -c %u backup) ! -path '*/.storhfs/*'"), "");
  expect_refusal("mnt backup", HasSubstr("is in no storhfs mount, and is not empty"));
}

TEST_F(RestoreCommand, NoDirectoryComesBackMoreOpenThanItsCopy) {
  if (::geteuid() == 0) shell("chown 1234 root");
  shell("chmod 750 backup/crm; chmod 700 backup/crm/people; rm -r mnt/crm");
  expect_refusal("backup mnt/crm/people", HasSubstr("crm does not exist"));
  EXPECT_EQ(shell("storhfs restore backup mnt/crm >/dev/null; stat -c %a root/crm{,/people,/people/data}"),
            "750\n700\n700\n");
  if (::geteuid() == 0) shell("chown 0 root");
}

TEST_F(RestoreCommand, NamesEveryProblemBeforeItWritesAnything) {
  shell(damage +
        R"(cd backup; echo '{' >pages/$R; sed -i s/page-1/page-2/ pages/$OTHER; cp pages/$OTHER events/$NEW
    ln -s nowhere crm/people/$NEW; echo '{"engine":"heap"}' >empty/.collection.json; cp jobs/pending/* jobs/processing/)");
  expect_refusal(
      "backup mnt --queues",
      AllOf(HasSubstr("pages/" + nth_id(0).file_name() + ":1:2: the file ends"),
            HasSubstr("pages/" + nth_id(2).file_name() + ":1:61: the field \"slug\" must be unique"),
            HasSubstr("events/" + nth_id(9).file_name() + ":1:"), HasSubstr("no regular file"),
            HasSubstr("empty/.collection.json:1:"), HasSubstr("the job is in two states"),
            HasSubstr("12 problems, so nothing was changed")));
  expect_refusal("backup fresh", HasSubstr("so nothing was changed"));
  EXPECT_FALSE(fs::exists(work / "fresh"));
}

TEST_F(RestoreCommand, RefusesAnEmptyOrWrongSource) {
  shell("mkdir nothing; storhfs demo other; cp -a backup/pages loose; rm loose/{.collection.json,$R}");
  expect_refusal("nothing mnt --delete", HasSubstr("has no records"));
  expect_refusal("backup/empty mnt/pages --delete", HasSubstr("has no records"));
  expect_refusal("missing mnt --delete", HasSubstr("No such file"));
  expect_refusal("backup/crm/people mnt/pages --delete",
                 HasSubstr("has none of the records that are there now"));
  expect_refusal("backup/crm mnt --delete", HasSubstr("has none of the records that are there now"));
  expect_refusal("loose mnt/pages --delete", HasSubstr("--delete needs a whole collection"));
  expect_refusal("mnt/.snapshots/s/pages/.last/1 mnt/pages --delete",
                 HasSubstr("--delete needs a whole collection"));
  expect_refusal("other mnt --delete", HasSubstr("this is a store, and no copy of a mount"));
  expect_refusal("backup/events mnt/pages",
                 HasSubstr("it is a doc collection, and the source has a log collection"));
  expect_refusal("backup/pages mnt", HasSubstr("it is a plain directory"));
  expect_refusal("backup/crm mnt/pages", HasSubstr("the source has a plain directory"));
  expect_refusal("backup/crm/people mnt/pages/.last/2 --delete",
                 HasSubstr("has none of the records that are there now"));
  for (const std::string whole : {"backup", "mnt/.snapshots/s"})
    expect_refusal(whole + " mnt/later --delete", HasSubstr("has no later"));
  shell(
      "cp -a backup bare; rm bare/events/.collection.json; cp -a backup linked; rm -r linked/events; ln -s "
      "../backup/events linked/");
  expect_refusal("bare mnt --delete", HasSubstr("events: --delete needs a whole collection"));
  expect_refusal("linked mnt --delete", HasSubstr("events is no directory of records"));
  expect_refusal("backup mnt/.snapshots/s", HasSubstr("can only be read"));
  for (const std::string hidden : {"events/segments", "pages/data/00"})
    expect_refusal("backup/pages mnt/" + hidden, HasSubstr("is part of the collection above it"));
  expect_refusal("backup/pages mnt/pages/.storh/writers", HasSubstr("the mount needs the name .storh"));
  expect_refusal("backup/crm mnt/.dotted", HasSubstr("starts with a dot"));
}

TEST_F(RestoreCommand, LeavesAQueueWithJobsAloneUnlessToldOtherwise) {
  shell("mv mnt/jobs/pending/* mnt/jobs/done/; echo '{}' | storhfs put mnt/jobs");
  EXPECT_THAT(shell("storhfs restore backup mnt --delete"), HasSubstr("left the queue jobs alone"));
  expect_refusal("backup mnt/jobs", HasSubstr("--queues restores it"));
  EXPECT_EQ(shell("cat mnt/jobs/{pending,done}/.count"), "1\n5\n");
  EXPECT_THAT(shell("storhfs restore backup mnt --delete --queues; diff -r backup mnt"),
              HasSubstr("0 records added, 3 changed, 1 removed"));
  EXPECT_EQ(shell("storhfs undo mnt >/dev/null; cat mnt/jobs/{pending,done}/.count"), "1\n5\n");
}

TEST_F(RestoreCommand, BringsBackDescriptionsAndWarnsOfTheSchema) {
  shell(
      R"(sed -i 's/"n":1/"n":"one"/' backup/crm/people/*; echo '{"engine":"log","schema":null}' >mnt/events/.collection.json
    sed -i 's/"unique":true/"unique":false/g' backup/pages/.collection.json; sed -i s/page-1/page-0/ backup/pages/$OTHER)");
  EXPECT_THAT(shell("storhfs restore backup mnt; diff -r backup mnt"),
              HasSubstr("it breaks the schema: n must be an integer"));
  shell("storhfs restore mnt/.snapshots/s mnt; diff -r mnt/.snapshots/s mnt");

  shell(R"(storhfs restore backup mnt; echo '{"slug":"page-2"}' | storhfs put mnt/pages)");
  expect_refusal("mnt/.snapshots/s mnt/pages", HasSubstr("\"slug\" must be unique"));
}

TEST_F(RestoreCommand, TakesFilesAsPeopleSaveThemAndFromAPrettyMount) {
  shell(R"(sed -i '1s/^/\xef\xbb\xbf/' backup/pages/$R; echo note >backup/README; rm mnt/pages/$R)");
  EXPECT_THAT(shell("storhfs restore backup mnt"), HasSubstr("warning: left out README"));
  EXPECT_EQ(stored(0), page_text(0));
  unmount();
  mount("-o pretty");
  EXPECT_THAT(shell("rm mnt/pages/$R; storhfs restore mnt/.snapshots/s mnt --queues"),
              HasSubstr("1 record added, 0 changed"));
  EXPECT_EQ(stored(0), page_text(0));
}

TEST_F(RestoreCommand, UniqueValuesMayMoveInAnyPattern) {
  constexpr std::uint64_t kCount = 300;
  std::vector<std::uint64_t> shuffled(kCount);
  std::iota(shuffled.begin(), shuffled.end(), 0);
  Dice dice(14);
  for (std::uint64_t& number : shuffled) std::swap(number, dice.pick(shuffled));
  write_shifted_backup("same", kCount, [](std::uint64_t number) { return number; });
  write_shifted_backup("chain", kCount, [](std::uint64_t number) { return number + 1; });
  write_shifted_backup("pairs", kCount, [](std::uint64_t number) { return kCount - number; });
  write_shifted_backup("cycles", kCount, [&](std::uint64_t number) { return shuffled[number]; });
  shell(
      "for name in same chain pairs cycles; do storhfs restore $name mnt/pages; diff -r {$name,mnt}/pages; "
      "storhfs verify root pages; done");
}

TEST_F(RestoreCommand, CanBeRunAgainAfterACrash) {
  constexpr std::uint64_t kCount = 1500;
  write_shifted_backup("same", kCount, [](std::uint64_t number) { return number; });
  write_shifted_backup("pairs", kCount, [](std::uint64_t number) { return number ^ 1U; });
  for (const std::string name : {"same", "pairs"}) {
    Process restoring(program() + " restore " + name + " mnt/pages", work.path());
    ASSERT_TRUE(eventually(
        [&] { return stored(100) == read_file(work / name / "pages" / nth_id(100).file_name()); }));
    mounted().crash();
    restoring.wait();
    unmount();
    mount();
    EXPECT_THAT(store_problems(root), testing::IsEmpty());
    shell(fmt::format("storhfs restore {0} mnt/pages; diff -r {0}/pages mnt/pages", name));
  }

  Process restoring("exec " + program() + " restore pairs fresh", work.path());
  ASSERT_TRUE(eventually([&] { return fs::exists(work / "fresh/pages/data"); }));
  restoring.signal(SIGKILL);
  restoring.wait();
  shell("storhfs restore pairs fresh; storhfs verify fresh");
  EXPECT_EQ(file_tree(work / "fresh/pages/data"), file_tree(root / "pages/data"));
}

TEST_F(RestoreCommand, FinishesAQueueThatItHasBegunToFill) {
  shell("mkdir mnt/q");
  for (std::uint64_t number = 0; number < 2000; ++number)
    write_file(work / "backup/jobs/pending" / nth_id(number).file_name(), record_text(nth_id(number)));
  Process restoring("exec " + program() + " restore backup/jobs mnt/q", work.path());
  ASSERT_TRUE(eventually(
      [&] { return fs::exists(root / "q/queue.log") && fs::file_size(root / "q/queue.log") > 0; }));
  restoring.signal(SIGKILL);
  restoring.wait();
  std::ignore = attempt("storhfs restore backup/jobs mnt/q");  // It refuses if the first has ended in time.
  shell("diff -r backup/jobs mnt/q");
  shell("rm mnt/q/pending/$R");
  expect_refusal("backup/jobs mnt/q", HasSubstr("left the queue q alone"));
}

TEST_F(RestoreCommand, TheApplicationWritesBetweenItsBatches) {
  REQUIRE_STORH();
  constexpr std::uint64_t kCount = 1500;
  write_shifted_backup("pairs", kCount, [](std::uint64_t number) { return number ^ 1U; });
  Process application(storh_command(root, R"(
    $store = new Storh\DocPerFileStore($root, "pages");
    $seen = [];
    for ($n = 0; !file_exists("$root/../done"); ++$n) {
      $store->put(["slug" => "own-$n", "kind" => "own"]);
      echo "put\n";
      $seen[count(glob("$root/pages/data/*/019b76da*"))] = true;
      clearstatcache();
    }
    echo $n, " ", count($seen) > 4 ? "between" : "held up";)"));
  ASSERT_TRUE(eventually([&] { return application.output().starts_with("put"); }));
  shell("storhfs restore pairs mnt/pages; touch done");
  EXPECT_EQ(split_lines(application.wait().output + '\n').back(),
            split_lines(read_file(mnt / "pages/.by/kind/own/.count")).at(0) + " between");
}

TEST_F(RestoreCommand, DiffNamesRecordsAndFieldsAndExitsAsDiffDoes) {
  EXPECT_EQ(
      shell("storhfs diff mnt backup; storhfs diff mnt/.snapshots/s mnt; storhfs diff backup mnt/jobs/done"),
      "");
  shell(R"(sed 's/live/life/' mnt/pages/$R >sly; touch -r mnt/pages/$R sly; cp -p sly mnt/pages/$R
    echo '// note' >>mnt/pages/$OTHER; rm mnt/pages/$NEW; echo '{"engine":"log","schema":null}' >mnt/events/.collection.json)");
  ASSERT_EQ(save(shown(nth_id(50)), record_text(nth_id(50), R"({"a":1})")), 0);
  const std::string first = "changed pages/" + nth_id(0).file_name() + ": status\n";
  const std::string in_pages =
      first + fmt::format(
                  "changed pages/{}: (only comments or spelling)\nremoved pages/{}: slug, kind, status, at, "
                  "rank\nadded pages/{}: a\n",
                  nth_id(1).file_name(), nth_id(9).file_name(), nth_id(50).file_name());
  for (const std::string old : {"backup", "mnt/.snapshots/s"}) {
    const Finished whole = attempt("storhfs diff " + old + " mnt");
    EXPECT_EQ(whole.status, 1);
    EXPECT_EQ(whole.output, "changed events/.collection.json: schema\n" + in_pages);
    for (const std::string part : {"", "/pages"}) {
      const std::string command = fmt::format("storhfs diff {}{} mnt/pages", old, part);
      EXPECT_EQ(attempt(command).output, in_pages);
      EXPECT_EQ(attempt(command + "/$R").output, first);
      EXPECT_EQ(attempt(command + "/.by/status/life").output, first);
    }
  }
  EXPECT_EQ(nlohmann::json::parse(attempt("storhfs diff backup mnt/pages/$R --json").output),
            nlohmann::json::array({{{"collection", "pages"},
                                    {"id", nth_id(0).text()},
                                    {"kind", "changed"},
                                    {"fields", {"status"}}}}));
  shell("mkdir mnt/later; cp mnt/pages/$R mnt/later/");
  EXPECT_THAT(split_lines(attempt("storhfs diff backup mnt/later").output),
              testing::ElementsAre(testing::StartsWith("added later/.collection.json"),
                                   testing::StartsWith("added later/0")));
  for (const std::string trouble : {"missing mnt", "root mnt", "mnt", "mnt sly"})
    EXPECT_EQ(attempt("storhfs diff " + trouble).status, 2) << trouble;
}

}  // namespace

}  // namespace storhfs::test
