// `.pretty/`, `.field/` and the mount option `pretty`.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fcntl.h>
#include <sys/file.h>
#include <thread>

#include "tests/support/indexed_store.h"
#include "tests/support/open_file.h"
#include "tests/support/people.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class Presenting : public PeopleTest {
 protected:
  [[nodiscard]] fs::path pretty(std::uint64_t number) const {
    return mnt / notes() / ".pretty" / nth_id(number).file_name();
  }
  [[nodiscard]] fs::path field(const std::string& name, std::uint64_t number = 0) const {
    return mnt / notes() / ".field" / name / (nth_id(number).text() + ".txt");
  }
  static std::string indented_person(const std::string& name = "Ann") {
    return fmt::format(
        "{{\n  \"id\": \"{}\",\n  \"data\": {{\n    \"name\": \"{}\",\n    \"city\": \"Oslo\",\n    "
        "\"logins\": 0\n  }}\n}}\n",
        nth_id(0).text(), name);
  }
  /// Once what is pending is written.
  [[nodiscard]] std::string settled_note() const {
    EXPECT_EQ(sync_errno(mnt), 0);
    return stored_note(0);
  }
  void log_in(const std::string& city = "Oslo") const {
    put_person(0, "Ann", city, 1);
    ASSERT_TRUE(eventually([&] { return do_in_notes("cat $A") == person(0, "Ann", city, 1); }));
  }
};

INSTANTIATE_TEST_SUITE_P(Engines, Presenting, testing::ValuesIn(each_engine({batched_documents()})),
                         testing::PrintToStringParamName());

TEST_P(Presenting, PrettyShowsIndentedAndSavesCompact) {
  mount(GetParam().arguments);
  EXPECT_EQ(list_names(mnt / notes() / ".pretty"), list_names(mnt / notes() / ".first/9"));
  EXPECT_EQ(read_file(pretty(0)), indented_person());
  EXPECT_EQ(fs::file_size(pretty(0)), indented_person().size());
  do_in_notes("sed -i s/Ann/Beatrix/ .pretty/$A");
  EXPECT_EQ(fs::file_size(pretty(0)), indented_person("Beatrix").size());
  EXPECT_EQ(settled_note(), person(0, "Beatrix"));
  EXPECT_EQ(history()[0]["changes"][0]["fields"], nlohmann::json({"name"}));
  do_in_notes("storhfs undo .pretty/$A");
  EXPECT_EQ(read_file(pretty(0)), indented_person());
}

TEST_P(Presenting, AChangeOfWhiteSpaceWritesNothing) {
  mount(GetParam().arguments);
  do_in_notes(R"(sed -i 's/  /\t/g; s/$/\r/' .pretty/$A; sync .)");
  EXPECT_THAT(history(), testing::IsEmpty());
}

TEST_P(Presenting, ANewRecordCanBeWrittenIndented) {
  mount(GetParam().arguments);
  do_in_notes("rm .pretty/$A; sync .");
  EXPECT_EQ(stored_note(0), "");
  EXPECT_EQ(save(pretty(0), indented_person("Bea")), 0);
  EXPECT_EQ(settled_note(), person(0, "Bea"));
}

TEST_P(Presenting, BothMergeWithTheApplication) {
  mount(GetParam().arguments);
  read_file(pretty(0));
  read_file(field("city"));
  log_in();
  EXPECT_EQ(save(pretty(0), indented_person("Bea")), 0);
  EXPECT_EQ(save(field("city"), "Rome\n"), 0);
  EXPECT_EQ(settled_note(), person(0, "Bea", "Rome", 1));
  EXPECT_EQ(errors(), "");
}

TEST_P(Presenting, AFieldThatBothChangedIsRefusedUntilItIsSavedAgain) {
  mount(GetParam().arguments).expect_warning("refused");
  read_file(field("city"));
  log_in("Bern");
  EXPECT_EQ(save(field("city"), "Oslo\n"), EBADMSG);
  EXPECT_EQ(save(field("city"), "Rome\n"), EBADMSG);
  EXPECT_EQ(settled_note(), person(0, "Ann", "Bern", 1));
  EXPECT_THAT(errors(), HasSubstr(R"(someone else has changed "city" too)"));
  EXPECT_EQ(save(field("city"), "Rome\n"), 0);
  EXPECT_EQ(settled_note(), person(0, "Ann", "Rome", 1));
}

TEST_P(Presenting, UnderRefuseOnlyAChangeOfTheSameFieldIsAConflict) {
  mount(GetParam().arguments + " -o conflict=refuse").expect_warning(R"("city" changed since)");
  read_file(field("name"));
  read_file(field("city"));
  log_in("Bern");
  EXPECT_EQ(save(field("name"), "Bea\n"), 0);
  EXPECT_EQ(save(field("city"), "Rome\n"), EBADMSG);
  EXPECT_EQ(settled_note(), person(0, "Bea", "Bern", 1));
}

TEST_P(Presenting, AFieldIsTextOrJson) {
  put_note_data(0, R"({"s":"<a href=\"x\">\né","n":35.0,"o":{"a":[1]},"t":"1"})");
  mount(GetParam().arguments);
  EXPECT_EQ(list_names(mnt / notes() / ".field/s"), Names{nth_id(0).text() + ".txt"});
  EXPECT_EQ(read_file(field("s")) + read_file(field("n")) + read_file(field("o")) + read_file(field("o.a.0")),
            "<a href=\"x\">\né\n35.0\n{\n  \"a\": [\n    1\n  ]\n}\n1\n");
  EXPECT_FALSE(fs::exists(field("s", 1)));
  for (const auto& [name, text] :
       std::vector<std::pair<std::string, std::string>>{{"s", "\xef\xbb\xbftwo\n\n"},
                                                        {"t", "2\r\n"},
                                                        {"o", "{ \"b\": null }"},
                                                        {"new.count", "7\n"},
                                                        {"word", "seven"}})
    EXPECT_EQ(save(field(name), text), 0) << name;
  do_in_notes("echo more >> .field/word/*");
  EXPECT_EQ(
      settled_note(),
      record_text(nth_id(0),
                  R"({"s":"two\n","n":35.0,"o":{"b":null},"t":"2","new":{"count":7},"word":"seven\nmore"})"));
}

TEST_P(Presenting, ABadFieldIsRefusedWhereTheUserSeesIt) {
  mount(GetParam().arguments).expect_warning("refused");
  EXPECT_EQ(save(field("logins"), "[\n  1 2\n]\n"), EBADMSG);
  EXPECT_THAT(errors(), HasSubstr(".field/logins/" + nth_id(0).text() + ".txt:2:5: expected ','"));
  EXPECT_EQ(rejected(), "[\n  1 2\n]\n");
  EXPECT_EQ(save(field("name"), "A\nZo\xeb\n"), EBADMSG);
  EXPECT_THAT(errors(), HasSubstr(R"(.txt:2:3: the byte \xeb is not UTF-8)"));
  do_in_notes(": > .field/name/${A%.*}.txt");
  EXPECT_TRUE(eventually([&] { return errors().find("left empty") != std::string::npos; }));
  EXPECT_EQ(save(field("name", 9), "nobody\n"), ENOENT);
  EXPECT_EQ(settled_note(), person(0));
  do_in_notes("storhfs forget $A");
  EXPECT_EQ(rejected(), "");
}

TEST_P(Presenting, AFieldsTextThatNothingCanMendFailsItsWriteAlsoWithoutANewline) {
  mount().expect_warning("refused");
  EXPECT_EQ(in_notes("printf hello > .field/logins/${A%.jsonc}.txt").status, 1);
  EXPECT_EQ(in_notes(R"(printf 'M\xfcller' > .field/name/${A%.jsonc}.txt)").status, 1);
  do_in_notes("{ printf -- -; printf 1.; printf 5; } > .field/logins/${C%.jsonc}.txt");
  do_in_notes("{ printf tr; printf ue; } > .field/logins/${B%.jsonc}.txt");
  EXPECT_EQ(stored_note(0), person(0));
  EXPECT_THAT(stored_note(1), HasSubstr(R"("logins":true)"));
}

TEST_P(Presenting, HalfOfAFieldsTextIsNeverSaved) {
  mount(GetParam().arguments);
  EXPECT_EQ(do_in_notes("F=.field/name/${A%.*}.txt; { env echo one; cat $F >&2; env echo two; } > $F"),
            "Ann\n");
  EXPECT_EQ(settled_note(), person(0, "one\\ntwo"));
  EXPECT_EQ(history()[0]["changes"].size(), 1);
}

TEST_P(Presenting, AFieldIsSavedAlsoIfItsOpenerClosesFirst) {
  mount(GetParam().arguments);
  do_in_notes(R"(mkfifo $WORK/go; exec 3> .field/name/${A%.*}.txt
                 cat $WORK/go >&3 & exec 3>&-; echo late > $WORK/go; wait $!)");
  EXPECT_EQ(settled_note(), person(0, "late"));
}

TEST_P(Presenting, AFieldsFileCannotRemoveOrReviveItsRecord) {
  mount(GetParam().arguments + " -o unlink_delay=20").expect_warning("there is no such record");
  mounted().expect_warning("can be copied, but not moved or linked");
  do_in_notes("rm .field/name/*");
  EXPECT_EQ(settled_note(), person(0));
  EXPECT_THAT(errors(), HasSubstr("storhfs update --unset"));
  EXPECT_EQ(rename_errno(field("name"), field("city")), EPERM);
  EXPECT_EQ(rename_errno(note(0), field("city")), EPERM);
  OpenFile open(field("name"), O_WRONLY | O_TRUNC);
  fs::remove(note(0));
  std::ignore = open.write("Bea");
  EXPECT_EQ(open.close(), ESTALE);
  EXPECT_EQ(settled_note(), "");
}

TEST_P(Presenting, AFileLockHoldsForTheRecord) {
  mount(GetParam().arguments);
  const OpenFile holder(note(0), O_RDONLY);
  ASSERT_EQ(holder.flock(LOCK_EX), 0);
  for (const fs::path& path : {pretty(0), field("name")})
    EXPECT_EQ(OpenFile(path, O_RDONLY).flock(LOCK_EX | LOCK_NB), EWOULDBLOCK);
}

TEST_P(Presenting, WholeVersionsOfTheirTrueSize) {
  mount(GetParam().arguments);
  std::atomic<bool> writes = true;
  const std::jthread application([&] {
    for (std::size_t version = 1; version < rounds(300); ++version)
      put_person(0, std::string(version % 50, 'x'), "Oslo", 0);
    writes = false;
  });
  while (writes) {
    const OpenFile whole(pretty(0), O_RDONLY);
    const OpenFile one(field("name"), O_RDONLY);
    const std::uint64_t size = whole.stat().size;
    const std::string text = whole.read();
    ASSERT_EQ(text.size(), size);
    ASSERT_EQ(text, indented_person(nlohmann::json::parse(text)["data"]["name"]));
    ASSERT_EQ(one.read().size(), one.stat().size);
  }
}

using PrettyDocuments = EditingTest;

TEST_F(PrettyDocuments, KeepCommentsAndNumbers) {
  mount();
  do_in_pages(R"(sed -i 's/"at": 0/"at": 0.50/' .pretty/$R)");
  EXPECT_THAT(stored(0), HasSubstr(R"("at":0.50,)"));
  do_in_pages(R"(sed -i 's|"live",|& // checked|' .pretty/$R)");
  EXPECT_THAT(stored(0), HasSubstr("\n    \"status\": \"live\", // checked\n"));
  do_in_pages("sed -i 's| // checked||' .pretty/$R");
  EXPECT_EQ(split_lines(stored(0)).size(), 1);
}

TEST_F(PrettyDocuments, AUniqueClashHasTheUsersLine) {
  mount().expect_warning("must be unique");
  expect_refused("sed -i s/page-0/page-1/ .pretty/$R", EBADMSG,
                 ".jsonc:4:13: the field \"slug\" must be unique");
  expect_refused("echo page-1 > .field/slug/${R%.*}.txt", EBADMSG,
                 ".txt:1:1: the field \"slug\" must be unique");
}

TEST_F(PrettyDocuments, ACorruptOneShowsAsStoredAndCanBeMended) {
  pages.put(nth_id(0), bad);
  mount();
  EXPECT_EQ(do_in_pages("cat .pretty/$R"), bad);
  do_in_pages("cp $GOOD .pretty/$R");
  EXPECT_EQ(stored(0), good);
}

TEST_F(PrettyDocuments, ARepeatedLongListingReadsNoRecord) {
  mount();
  const std::string first = do_in_pages("ls -l .pretty");
  const std::uint64_t misses = mounted().counter("/cache/misses");
  // A change in place through another name raises no event, so only a read could find it.
  fs::create_hard_link(pages.path_of(nth_id(0)), work / "link");
  ASSERT_TRUE(eventually([&] { return do_in_pages("ls -l .pretty") == first; }));
  const std::uint64_t reads = mounted().counter("/cache/misses") - misses;
  write_file(work / "link", page_text(0) + "// longer\n");
  EXPECT_EQ(do_in_pages("ls -l .pretty"), first);
  EXPECT_EQ(mounted().counter("/cache/misses") - misses, reads);
  EXPECT_THAT(do_in_pages("cat .pretty/$R"), testing::EndsWith("// longer\n"));
}

TEST_F(PrettyDocuments, TheMountOptionGivesGitOneLineForOneField) {
  mount("-o pretty");
  const std::string git = "export GIT_DIR=$WORK/git GIT_WORK_TREE=.\n";
  do_in_pages(git + "git init -q 2>/dev/null; git add .; mkdir ../.snapshots/before");
  pages.put(nth_id(0), std::string(page_text(0)).replace(page_text(0).find("}}"), 0, "\n"));
  do_in_pages(program() + " update $R --set status=draft");
  EXPECT_EQ(do_in_pages(git + "git diff | grep '^[-+] '"),
            "-    \"status\": \"live\",\n+    \"status\": \"draft\",\n");
  EXPECT_EQ(do_in_pages("diff ../.snapshots/before/pages . | grep -c '^[<>]' || true"), "2\n");
  EXPECT_EQ(do_in_pages("cat .versions/$R/* | grep -c '^    \"status' "), "3\n");
  do_in_pages(git + "git checkout -q .; sync .");
  EXPECT_EQ(stored(0), page_text(0));
}

TEST_F(PrettyDocuments, CanBeReadWithoutOpens) {
  pages.put(nth_id(0), std::string(page_text(0))
                           .insert(page_text(0).find("}}"), R"(,"b":")" + std::string(400'000, 'x') + '"'));
  mount("-o ro,zero_open,pretty");
  EXPECT_EQ(do_in_pages("jq -r .data.b $R | wc -c; wc -c < .field/b/*"), "400001\n400001\n");
}

}  // namespace
}  // namespace storhfs::test
