#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <csignal>

#include "engine/format/ledger_format.h"
#include "fusefs/cli/commands.h"
#include "tests/support/editing.h"
#include "tests/support/indexed_store.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

class Commanding : public EditingTest {
 protected:
  [[nodiscard]] Finished storhfs(const std::string& arguments) const {
    return run(program() + " " + arguments, work.path());
  }

  [[nodiscard]] nlohmann::json report(const std::string& arguments) const {
    return nlohmann::json::parse(storhfs(arguments + " --json 2>/dev/null").output);
  }

  [[nodiscard]] Finished import(const std::string& collection, const std::string& rows) const {
    write_file(work / "rows", rows);
    return storhfs("import root " + collection + " rows");
  }

  [[nodiscard]] std::string exported_data(const std::string& collection) const {
    return storhfs("export root " + collection + " | jq -cj .data").output;
  }
};

TEST_F(Commanding, EachHasHelpWithItsExitStatus) {
  for (const Command& command : command_table()) {
    const std::string name(command.name);
    EXPECT_THAT(output_of(program() + " " + name + " --help"),
                testing::AllOf(HasSubstr("usage: storhfs " + name), HasSubstr("Exit status")));
    const bool takes_any_number = storhfs(name + " --help").output.find("PATH...") != std::string::npos;
    EXPECT_EQ(storhfs(takes_any_number ? name : name + " a b c d").status, 2) << name;
  }
}

TEST_F(Commanding, StatusShowsWhatAnAdministratorLooksFor) {
  queue_event(root / "jobs", "enqueue", nth_id(0), R"(,"payload":[1])");
  mount().expect_warning("refused");
  do_in_pages("! cp $BAD $R; echo >left; ls -l; ls -l; mkdir ../.snapshots/monday");
  const nlohmann::json status = report("status mnt");
  EXPECT_EQ(status["collections"][0],
            nlohmann::json::parse(R"({"name":"jobs/pending","engine":"queue","records":1})"));
  EXPECT_EQ(status["collections"][3]["records"], 3);
  EXPECT_EQ(status["scratch"], nlohmann::json({"pages/left"}));
  EXPECT_EQ(status["snapshots"], nlohmann::json({"monday"}));
  EXPECT_EQ(status["watch"]["mode"], "inotify");
  EXPECT_GT(status["cache"]["entries"], 0);
  EXPECT_THAT(storhfs("status mnt/").output,
              testing::AllOf(HasSubstr("3 records"), HasSubstr("% hits"), HasSubstr("expected ',' or '}'")));
  EXPECT_THAT(storhfs("status root").output, HasSubstr("is not where a storhfs is mounted"));
}

TEST_F(Commanding, UnmountWritesWhatIsPendingAndSaysWhoIsInTheWay) {
  mount("-o commit=batch,unlink_delay=600");
  do_in_pages("rm $OTHER");
  {
    const UniqueFd open(::open(shown(nth_id(0)).c_str(), O_RDONLY | O_CLOEXEC));
    const Finished busy = storhfs("unmount mnt");
    EXPECT_EQ(busy.status, 1);
    EXPECT_THAT(busy.output,
                HasSubstr(fmt::format("(pid {}) has open {}", ::getpid(), shown(nth_id(0)).string())));
  }
  EXPECT_EQ(storhfs("unmount --if-dead mnt").status, 0);
  do_in_pages("cp $GOOD $R");
  EXPECT_EQ(storhfs("unmount mnt").status, 0);
  EXPECT_FALSE(is_mounted(mnt) || is_stored(1));
  EXPECT_EQ(stored(0), good);
}

TEST_F(Commanding, UnmountClearsADeadMount) {
  Mount& dead = mount();
  dead.daemon().signal(SIGKILL);
  dead.daemon().wait();
  EXPECT_THAT(storhfs("status mnt").output, HasSubstr("has died"));
  EXPECT_EQ(storhfs("unmount ./mnt/").status, 0);
  EXPECT_FALSE(is_mounted(mnt));
  dead.crash();
}

TEST_F(Commanding, TheDaemonTellsSystemdOnceItIsReady) {
  const UniqueFd socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  (work / "notify").string().copy(&address.sun_path[0], sizeof address.sun_path - 1);
  ASSERT_EQ(::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  mount_with("env NOTIFY_SOCKET=" + word(work / "notify"), "-o nofail,_netdev,x-systemd.automount");
  std::string message(7, '\0');
  EXPECT_EQ(::recv(socket.get(), message.data(), message.size(), 0), 7);
  EXPECT_EQ(message, "READY=1");
}

TEST_F(Commanding, StatsCountsAndShowsTheSpread) {
  OutsideLog(root / "events").put(nth_id(0));
  pages.put(nth_id(7), "{");
  const nlohmann::json all = report("stats root")["collections"];
  EXPECT_EQ(all[0]["records"], 1);
  EXPECT_EQ(all[1]["records"], 3);
  EXPECT_EQ(all[1]["corrupt"], 1);
  EXPECT_EQ(all[1]["bytes"], (3 * good.size()) + 1);
  EXPECT_EQ(all[1]["buckets"]["counts"][nth_id(7).bucket().name()], 1);
  EXPECT_THAT(storhfs("stats root pages").output,
              HasSubstr("4 in use; records in each: least 0, median 0, most 1"));
  pages.remove(nth_id(7));
}

TEST_F(Commanding, RepairQuarantinesSweepsAndReindexes) {
  const fs::path bucket = pages.path_of(nth_id(0)).parent_path();
  for (const char* name : {".2147483647.0badc0de.1.tmp", ".1.0badc0de.1.tmp", ".new.0123456789ab.tmp"})
    write_file(bucket / name, "");
  for (const char* bytes : {"{ first", "{ second"}) {
    pages.put(nth_id(0), bytes);
    EXPECT_EQ(report("verify root")["ok"], false);
    const nlohmann::json done = report("repair root pages");
    EXPECT_EQ(done["ok"], true);
    EXPECT_EQ(read_file(root / done["quarantined"][0].get<std::string>()), bytes);
  }
  EXPECT_EQ(read_file(root / "pages/.storh/corrupt" / nth_id(0).file_name()), "{ first");
  EXPECT_THAT(list_names(bucket),
              testing::UnorderedElementsAre(".1.0badc0de.1.tmp", ".new.0123456789ab.tmp"));
}

TEST_F(Commanding, RepairCutsALogAndKeepsWhatItCut) {
  OutsideLog events(root / "events");
  events.put(nth_id(0));
  const std::string tail = "damage\n" + OutsideLog::put_line(nth_id(1));
  const fs::path sealed = events.active();
  append_file(sealed, tail);
  events.roll();
  events.put(nth_id(2));
  fs::create_hard_link(sealed, work / "as in a snapshot");
  EXPECT_EQ(storhfs("export root events").status, 1);
  const nlohmann::json done = report("repair root events");
  EXPECT_EQ(done["records"], 2);
  EXPECT_EQ(read_file(root / done["cuts"][0]["copy"].get<std::string>()), tail);
  EXPECT_EQ(read_file(sealed) + tail, read_file(work / "as in a snapshot"));
  EXPECT_EQ(nlohmann::json::parse(read_file(events.manifest()))["sealed"][0]["records"], 1);
  EXPECT_THAT(store_problems(root, "events"), IsEmpty());
}

TEST_F(Commanding, RepairRequeuesOldClaimsOnly) {
  const std::string id = nth_id(0).text();
  write_file(root / "jobs/queue.log",
             frame_line(R"({"op":"enqueue","id":")" + id + R"(","payload":[1],"ts":5})") +
                 frame_line(R"({"op":"claim","id":")" + id + R"(","ts":6})"));
  ASSERT_EQ(import("jobs/processing", R"({"fresh":1})").status, 0);
  append_file(root / "jobs/queue.log", "torn");
  const nlohmann::json done = report("repair root jobs");
  EXPECT_EQ(done["requeued"], 1);
  EXPECT_EQ(done["cuts"][0]["bytes"], 4);
  EXPECT_EQ(exported_data("jobs/pending") + exported_data("jobs/processing"), R"([1]{"fresh":1})");
}

TEST_F(Commanding, ImportTakesRowsAndObjectsAsPeopleSaveThem) {
  const std::string rows =
      page_text(5) +
      "\n{\"id\":7,\"é\":1}\n  \n// A comment.\n{\"name\":\"n\",\"data\":{\"a\":1}}\n{\"data\":[2]}";
  write_file(work / "plain", rows);
  int number = 0;
  for (const char* way : {"cat plain", R"(printf '\xef\xbb\xbf'; sed 's/$/\r/' plain)",
                          "iconv -t UTF-16 plain", R"(tr '\n' '\r' <plain)"}) {
    const std::string name = fmt::format("new/c{}", ++number);
    EXPECT_EQ(output_of(fmt::format("({}) | {} import root {}", way, program(), name), work.path()),
              fmt::format("storhfs: made the doc collection {0}\n{0}: stored 4 records\n", name));
    EXPECT_EQ(
        exported_data(name),
        R"({"slug":"page-5","kind":"k0","status":"live","at":0,"rank":5}{"id":7,"é":1}{"name":"n","data":{"a":1}}[2])");
  }
}

TEST_F(Commanding, ImportTakesIndentedObjectsAndAnArray) {
  write_file(work / "plain", R"({"a":{"b":[1]}})"
                             "\n"
                             R"({"c":"}"})");
  int number = 0;
  for (const char* way : {"jq . plain", "jq -s . plain", "jq -cs . plain"}) {
    const std::string name = fmt::format("c{}", ++number);
    output_of(fmt::format("{} | {} import root {}", way, program(), name), work.path());
    EXPECT_EQ(exported_data(name), R"({"a":{"b":[1]}}{"c":"}"})") << way;
  }
}

TEST_F(Commanding, AnImportThatStoresNothingLeavesNothing) {
  for (const auto& [rows, reason] : std::map<std::string, std::string>{
           {"{\n  \"a\" 1\n}", "rows:2:7: expected ':'"},
           {"[1]", "rows:1:2: expected one JSON object"},
           {R"({"a":)" + std::string(510, '[') + std::string(510, ']') + '}', "levels deep"},
           {"name,city\nAnn,Oslo\n",
            "rows is CSV, and not JSON; convert it with: mlr --icsv --ojsonl cat FILE"},
           {"\xef\xbb\xbf\"name\";\"city\"\r\n", "is CSV with semicolons"},
           {output_of("echo {} | gzip"),
            "is compressed with gzip, and not JSON; convert it with: gzip -dc FILE"}}) {
    const Finished refused = import("new/one", rows);
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.output, HasSubstr(reason));
    EXPECT_FALSE(fs::exists(root / "new")) << reason;
  }
}

TEST_F(Commanding, ImportedDocumentsKeepTheDigitsOfANumber) {
  const std::string data = R"({"n":18446744073709551615,"f":0.12345678901234567890})";
  ASSERT_EQ(import("long", record_text(nth_id(0), data)).status, 0);
  EXPECT_EQ(read_file(OutsideWriter(root / "long").path_of(nth_id(0))), record_text(nth_id(0), data));
  EXPECT_THAT(storhfs("import root events rows --engine log").output,
              HasSubstr("warning: rows:1: 18446744073709551615 is too large"));
}

TEST_F(Commanding, PutWarnsOfWhatTheApplicationWillNotGet) {
  EXPECT_THAT(storhfs(R"(put root events --engine log <<<'{"200":"OK","x":1}')").output,
              HasSubstr(R"(will not see "200")"));
  EXPECT_THAT(storhfs("put root copies good").output, HasSubstr("storhfs import stores it under its own id"));
  EXPECT_THAT(storhfs("put root lists <<<'[1, 2]'").output, testing::Not(HasSubstr("warning")));
  EXPECT_EQ(exported_data("lists"), "[1,2]");
  mount();
  write_file(mnt / "events" / nth_id(0).file_name(), record_text(nth_id(0), R"({"404":1})"));
  EXPECT_THAT(errors(), HasSubstr(R"(will not see "404")"));
}

TEST_F(Commanding, ImportStopsAtABadRowAndSaysWhatIsStored) {
  for (const auto& [row, reason] : std::map<std::string, std::string>{
           {"{\"a\" 1}", "rows:4:6: expected ':'"},
           {"[1]", "rows:4:1: expected one JSON object"},
           {R"({"slug":"page-1"})", "rows:4:1: the field \"slug\" must be unique"},
           {R"({"id":"x","data":{}})", R"(rows:4:7: "id" is "x")"}}) {
    const Finished outcome = import("pages", page_text(0, 5) + "\n" + good + row + "\n" + page_text(9));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.output,
                testing::AllOf(HasSubstr(reason),
                               HasSubstr("stored 2 records (2 replaced), up to line 3; nothing after")));
    EXPECT_EQ(stored(0), good);
    EXPECT_FALSE(is_stored(9));
  }
}

TEST_F(Commanding, ExportLeavesOutACorruptRecordAndFails) {
  pages.put(nth_id(7), "{");
  pages.put(nth_id(8), record_text(nth_id(8), "[1e999]"));
  const Finished outcome = storhfs("export root pages >rows");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.output, testing::AllOf(HasSubstr(nth_id(7).file_name()), HasSubstr("too large")));
  EXPECT_EQ(read_file(work / "rows"), stored(0) + stored(1) + stored(2));
  for (const std::uint64_t number : {7U, 8U}) pages.remove(nth_id(number));
}

TEST_F(Commanding, ALongImportShowsProgressOnATerminal) {
  const std::string feed = "while [[ ! -e enough ]]; do echo '{}'; read -rt 0.05 <> <(:) || true; done | " +
                           program() + " import root slow";
  Process importing("exec script -qefc " + word("bash -c " + word(feed)) + " /dev/null", work.path());
  EXPECT_TRUE(eventually([&] { return importing.output().find("\rimporting ") != std::string::npos; }));
  write_file(work / "enough", "");
  EXPECT_THAT(importing.wait().output, HasSubstr("\r\x1b[Kslow: stored"));
}

TEST_F(Commanding, ExportAndImportAgreeWithStorh) {
  REQUIRE_STORH();
  run_storh(root, R"((new DocPerFileStore($root, 'pages'))->exportJsonl("$root/../theirs");)");
  EXPECT_EQ(storhfs("export root pages | tee ours").output, read_file(work / "theirs"));
  ASSERT_EQ(storhfs("import root ours theirs").status, 0);
  run_storh(root, R"((new DocPerFileStore($root, 'theirs'))->importJsonl("$root/../ours");)");
  EXPECT_EQ(file_tree(root / "ours/data"), file_tree(root / "theirs/data"));
}

TEST_F(Commanding, OutputThatIsLostIsAFailure) {
  for (const char* command :
       {"export root pages", "verify root --json", "stats root", "put root pages <<<{}"})
    EXPECT_EQ(storhfs(std::string(command) + " >/dev/full").status, 1) << command;
}

TEST_F(Commanding, AMountIsNotTakenForAStore) {
  mount();
  for (const char* command : {"verify mnt pages", "stats mnt/pages .", "import mnt pages /dev/null"})
    EXPECT_THAT(storhfs(command).output, HasSubstr("is in a mount, not a store")) << command;
}

TEST_F(Commanding, ImportDoesNotRunAFinishedJobAgain) {
  queue_event(root / "jobs", "complete", nth_id(0), R"(,"done":true)");
  EXPECT_THAT(import("jobs", storhfs("export root jobs/done").output + "{}").output,
              HasSubstr("is in done/ already; nothing is stored"));
  EXPECT_EQ(exported_data("jobs/pending"), "");
}

}  // namespace
}  // namespace storhfs::test
