#include "tests/support/indexed_store.h"
#include "tests/support/mount.h"

namespace storhfs::test {
namespace {

/// Runs a page's `sh` blocks, in order, beside the demo store and its mount.
class Manual : public MountTest {
 protected:
  void follow(const std::string& page) {
    const std::string blocks =
        output_of("sed -n '/^```sh$/,/^```$/{/^```/!p}' " + word(source_dir() / "docs" / page));
    ASSERT_FALSE(blocks.empty());
    output =
        output_of("PATH=$(dirname " + program() + "):" + word(source_dir() / "mount-scripts") + ":$PATH\n" +
                      "export XDG_CACHE_HOME=$PWD/cache XDG_CONFIG_HOME=$PWD/config\n" + blocks,
                  work.path());
  }

  void SetUp() override {
    MountTest::SetUp();
    root = work / "store";
    output_of(program() + " demo store --records 20", work.path());
  }

  void TearDown() override {
    if (is_mounted(work / "mnt2")) run("fusermount3 -uz mnt2", work.path());
  }

  std::string output;
};

TEST_F(Manual, Editing) {
  mount().expect_warning("refused");
  follow("editing.md");
  EXPECT_THAT(output, testing::HasSubstr("expected ',' or '}', found a string (kept as"));
  EXPECT_EQ(
      output_of("grep -lE '\"title\": ?\"Hello\",' mnt/pages/* | wc -l; ls mnt/archive | wc -l", work.path()),
      "1\n1\n");
  EXPECT_THAT(output, testing::HasSubstr("\n    \"name\": \"Karl MÜLLER\",\n"));
  EXPECT_THAT(output_of("cat pages/.field/body/*", mnt),
              testing::StartsWith("<h1>Welcome to our shop</h1>\n"));
  EXPECT_EQ(output_of("cd people; cat .by/{tier/gold,address.city/Hamburg,credit/35.0}/.count", mnt),
            "3\n1\n4\n");
  EXPECT_THAT(store_problems(root), testing::IsEmpty());
}

TEST_F(Manual, Schemas) {
  mount().expect_warning("refused");
  follow("schemas.md");
  EXPECT_THAT(output, testing::HasSubstr(R"(.jsonc:7:15: credit must be a number, found "12.00" (kept as)"));
  EXPECT_THAT(output, testing::HasSubstr("saved the schema of 12 records"));
  EXPECT_THAT(output, testing::HasSubstr("prize"));
  EXPECT_EQ(read_file(mnt / "shop/products/.where/prize/exists/.count"), "0\n");
  EXPECT_THAT(store_problems(root), testing::IsEmpty());
}

TEST_F(Manual, History) {
  mount();
  follow("history.md");
  for (const char* text : {"rm  deleted 12 records\n", "@@ title\n-\"Page 0\"\n+\"Welcome\"\n",
                           "would take back 12 changes", R"({"op":"put","collection":"pages",)",
                           "erased 4 changes from the history\nstill held by .snapshots/friday\n"})
    EXPECT_THAT(output, testing::HasSubstr(text));
  EXPECT_EQ(output_of("cat shop/products/.count pages/.by/status/live/.count", mnt), "12\n19\n");
  EXPECT_THAT(store_problems(root), testing::IsEmpty());
}

TEST_F(Manual, TheReadmesTranscript) {
  const std::string transcript =
      output_of("sed -n '/^```console$/,/^```$/{/^```/!p}' README.md", source_dir());
  std::string script =
      "PATH=$(dirname " + program() + "):" + word(source_dir() / "mount-scripts") + ":$PATH; set +e\n";
  for (const std::string& line : split_lines(transcript)) {
    if (line.starts_with("$ ")) script += "echo " + word(line) + '\n' + line.substr(2) + '\n';
  }
  fs::create_directory(work / "readme");
  const std::string shown = run(script + "fusermount3 -uzq mnt", work / "readme").output;
  const auto without_temporary_name = [](std::string text) { return text.erase(text.find("/sed"), 10); };
  EXPECT_EQ(without_temporary_name(shown), without_temporary_name(transcript));
}

TEST_F(Manual, LogsAndQueues) {
  mount();
  follow("logs-and-queues.md");
  EXPECT_THAT(output, testing::HasSubstr(R"("data":{"task":"render"}})"));
  EXPECT_EQ(output_of("for d in events jobs/pending jobs/done; do ls $d | wc -l; done", mnt), "49\n0\n8\n");
  EXPECT_TRUE(fs::exists(root / "audit/manifest.jsonc"));
}

TEST_F(Manual, Maintenance) {
  mount();
  follow("maintenance.md");
  EXPECT_THAT(output, testing::HasSubstr("\ntrue\n"));
  EXPECT_EQ(file_tree(root / "copy/data"), file_tree(root / "pages/data"));
  EXPECT_EQ(list_names(mnt / "jobs/pending").size(), 6);
  EXPECT_EQ(read_file(mnt / "gold/.field/name/.count"), "2\n");
}

TEST_F(Manual, Monitoring) {
  mount();
  follow("monitoring.md");
  EXPECT_THAT(output, testing::StartsWith("storhfs_saves_total{outcome=\"stored\"} 0\n"));
}

TEST_F(Manual, Views) {
  mount();
  follow("views.md");
  EXPECT_THAT(output, testing::HasSubstr(R"("slug":"home")"));
  EXPECT_THAT(output, testing::HasSubstr("\n20\n{\n"));
  EXPECT_THAT(output, testing::HasSubstr(".jsonc\nAnna Müller\nJo Smith\nMei Chen\n"));
  EXPECT_THAT(output, testing::HasSubstr("'after' is no operator"));
  EXPECT_EQ(read_file(mnt / "pages/.by/status/live/.count"), "20\n");
  EXPECT_THAT(store_problems(root), testing::IsEmpty());
}

TEST_F(Manual, Backup) {
  mount();
  follow("backup.md");
  for (const char* text :
       {".jsonc: title\n", "They differ.", "0 records added, 1 changed", "12 records added, 0 changed"})
    EXPECT_THAT(output, testing::HasSubstr(text));
  EXPECT_THAT(output_of("cat pages/.by/slug/home/*", mnt), testing::HasSubstr("Page 0"));
  EXPECT_EQ(list_names(mnt / ".snapshots").size(), 3);
  for (const char* copy : {"restored", "restored-from-borg", "copied"}) {
    EXPECT_EQ(file_tree(work / copy / "pages/data"), file_tree(root / "pages/data"));
    EXPECT_THAT(store_problems(work / copy), testing::IsEmpty());
  }
}

}  // namespace
}  // namespace storhfs::test
