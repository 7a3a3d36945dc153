#include "tests/support/beside_application.h"

#include <fmt/format.h>

#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

constexpr const char* kSessionLoop = R"(
  while ($code = fgets(STDIN)) {
    try {
      eval('use Storh\{Cache, CacheValidation, DocPerFileStore, LogQueue, SegmentedLogStore};' . $code);
    } catch (Throwable $thrown) {
      echo 'threw: ', $thrown->getMessage();
    }
    echo "\f";
  })";

fs::path make_pipe_in(const TempDir& directory) {
  output_of("mkfifo pipe", directory.path());
  return directory / "pipe";
}

}  // namespace

StorhSession::StorhSession(const fs::path& root)
    : input_(make_pipe_in(scratch_), O_RDWR),
      process_("exec " + storh_command(root, kSessionLoop) + " < " + word(scratch_ / "pipe")) {}

std::string StorhSession::ask(std::string code) {
  const std::size_t start = process_.output().size();
  std::ranges::replace(code, '\n', ' ');
  EXPECT_EQ(input_.write(code + '\n'), 0);
  EXPECT_TRUE(eventually([&] { return process_.output().find('\f', start) != std::string::npos; }))
      << process_.output();
  const std::string answer = process_.output().substr(start);
  return answer.substr(0, answer.find('\f'));
}

void StorhSession::end() {
  EXPECT_EQ(input_.write("exit;\n"), 0);
  EXPECT_EQ(process_.wait().status, 0);
}

StandInUser::StandInUser(const std::string& script, const fs::path& directory)
    : process_("set -e; " + script + "; echo ready; exec sleep 600", directory) {
  EXPECT_TRUE(eventually([&] { return !process_.output().empty(); }));
  EXPECT_EQ(process_.output(), "ready\n");
}

testing::Matcher<const std::string&> asks_to_restart(pid_t pid) {
  return testing::AllOf(testing::ContainsRegex(fmt::format("pid {}([^0-9]|$)", pid)),
                        testing::HasSubstr("restart"));
}

std::string BesideApplication::complaints_of(const std::string& arguments,
                                             const std::string& launcher) const {
  return output_of(fmt::format("{} {} {} 2>&1 >/dev/null", launcher, program(), arguments), work.path());
}

std::string BesideApplication::exported(const std::string& collection) const {
  return output_of(program() + " export root " + collection, work.path());
}

void BesideApplication::plant(const fs::path& below_root, std::string_view bytes) const {
  write_file(root / below_root, bytes);
  output_of("chown -R --reference=. " + word(*below_root.begin()), root);
}

}  // namespace storhfs::test
