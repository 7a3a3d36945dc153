#include <fcntl.h>
#include <fmt/format.h>
#include <sys/sendfile.h>

#include "engine/util/unique_fd.h"
#include "fusefs/vfs/user_budget.h"
#include "tests/support/mount.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

TEST(UserBudgets, AChargeThatIsRefusedChangesNothingAndEachUserHasTheirOwn) {
  UserBudget budget({.memory = 10, .descriptors = 2, .temporary_space = 5});
  UserBudget::Charge first = budget.charge(1, {.memory = 6, .descriptors = 2});
  EXPECT_EQ(errno_of([&] { first.grow({.memory = 5}); }), ENOMEM);
  EXPECT_EQ(errno_of([&] { first.grow({.memory = 4, .temporary_space = 6}); }), EDQUOT);
  EXPECT_EQ(errno_of([&] { std::ignore = budget.charge(1, {.descriptors = 1}); }), EMFILE);
  EXPECT_EQ(errno_of([&] { std::ignore = budget.charge(1, {.memory = 4}); }), 0);
  EXPECT_EQ(errno_of([&] { std::ignore = budget.charge(2, {10, 2, 5}); }), 0);
  first = UserBudget::Charge();
  EXPECT_EQ(errno_of([&] { std::ignore = budget.charge(1, {10, 2, 5}); }), 0);
}

class LargeExports : public MountTest {
 protected:
  void SetUp() override {
    MountTest::SetUp();
    for (std::uint64_t number = 0; number < kRecords; ++number) fill(number, 300'000);
  }
  void fill(std::uint64_t number, std::size_t size) {
    pages.put(nth_id(number),
              record_text(nth_id(number), fmt::format(R"({{"fill":"{}"}})", std::string(size, 'x'))));
  }
  [[nodiscard]] UniqueFd open_export() const { return UniqueFd(::open(file.c_str(), O_RDONLY | O_CLOEXEC)); }
  /// The size of each of the daemon's temporary files.
  Names temporary_files() {
    return split_lines(run(fmt::format("find /proc/{}/fd -lname '{}/*' -exec stat -Lc %s {{}} +",
                                       mounted().daemon().pid(), (work / "tmp").string()))
                           .output);
  }
  /// Copies as much as fstat says, after a record has grown. Returns the errno, or 0.
  int send_after_growth(const UniqueFd& from) {
    struct stat facts{};
    EXPECT_EQ(::fstat(from.get(), &facts), 0);
    fill(kRecords - 1, static_cast<std::size_t>(facts.st_size));
    const UniqueFd to(::open((work / "sent").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    ssize_t sent = 0;
    while ((sent = ::sendfile(to.get(), from.get(), nullptr, static_cast<std::size_t>(facts.st_size))) > 0) {
    }
    return sent < 0 ? errno : 0;
  }

  static constexpr std::uint64_t kRecords = 40;
  const fs::path file = mnt / "pages/.export.jsonl";
};

TEST_F(LargeExports, OnlyWhatIsReadIsWrittenAndThatInTmpdir) {
  fs::create_directory(work / "tmp");
  mount_with("env TMPDIR=" + word(work / "tmp"), "");
  output_of("stat mnt/pages/.last/{1,40}/.export.jsonl", work.path());
  EXPECT_THAT(temporary_files(), testing::IsEmpty());
  const UniqueFd reader = open_export();
  EXPECT_EQ(run(fmt::format("cat /proc/{}/fd/{} | head -c 5", ::getpid(), reader.get())).output, R"({"id")");
  const Names sizes = temporary_files();
  ASSERT_EQ(sizes.size(), 1);
  EXPECT_LT(std::stoul(sizes[0]), 3'000'000);
}

TEST_F(LargeExports, WhoeverGoesByTheSizeGetsAllOfIt) {
  mount();
  EXPECT_EQ(output_of(program() + R"( export root pages >expected; E=mnt/pages/.export.jsonl
      cat $E | cmp - expected; tar c $E | tar xO | cmp - expected; rsync $E synced; cmp synced expected
      python3 -c 'import os; f = os.open("mnt/pages/.export.jsonl", 0)
while os.sendfile(1, f, None, 1 << 30): pass' >sent; cmp sent expected)",
                      work.path()),
            "");
  std::ignore = fs::file_size(file);
  EXPECT_EQ(send_after_growth(open_export()), 0);
  EXPECT_EQ(read_file(work / "sent"), read_file(work / "expected"));
}

TEST_F(LargeExports, GrowthCutsNoReaderShortWithoutAnError) {
  mount().expect_warning("has grown");
  const UniqueFd to_the_end = open_export();
  EXPECT_EQ(send_after_growth(open_export()), EIO);
  EXPECT_EQ(output_of(fmt::format("cat /proc/{}/fd/{} | wc -l", ::getpid(), to_the_end.get())), "40\n");
}

TEST_F(LargeExports, OnlyTheUserWhoHoldsTooManyDescriptorsIsRefused) {
  REQUIRE_ROOT();
  output_of("chmod -R a+rX .", work.path());
  mount_with("prlimit --nofile=200", "-o allow_other").expect_warning("share of the daemon's descriptors");
  for (const fs::path& held : {mnt / "pages/.last/1/.export.jsonl", shown(nth_id(0))}) {
    std::vector<UniqueFd> opens;
    do opens.emplace_back(::open(held.c_str(), O_RDONLY | O_CLOEXEC));
    while (opens.back());
    EXPECT_EQ(errno, EMFILE);
    EXPECT_THAT(run(as_user(4321) + "wc -l " + word(file)).output, HasSubstr("40 "));
    opens.clear();
    EXPECT_TRUE(eventually([&] { return mounted().counter("/handles") == 0; }));
  }
}

}  // namespace
}  // namespace storhfs::test
