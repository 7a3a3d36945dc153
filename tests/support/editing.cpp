#include "tests/support/editing.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

namespace storhfs::test {

void EditingTest::SetUp() {
  MountTest::SetUp();
  make_indexed_pages(root, 3);
  write_file(work / "good", good);
  write_file(work / "bad", bad);
}

void EditingTest::TearDown() {
  unmount();
  EXPECT_THAT(store_problems(root), testing::IsEmpty());
}

std::string EditingTest::prelude() const {
  return fmt::format(
      "export R={} OTHER={} NEW={} WORK={} STORE={}; export GOOD=$WORK/good BAD=$WORK/bad HOME=$WORK\n",
      nth_id(0).file_name(), nth_id(1).file_name(), nth_id(9).file_name(), word(work.path()), word(root));
}

void EditingTest::expect_refused(const std::string& script, int code, const std::string& reason) {
  const std::size_t logged = mounted().daemon().output().size();
  const Finished finished = in_pages(script);
  EXPECT_NE(finished.status, 0) << script;
  EXPECT_THAT(finished.output, testing::HasSubstr(errno_text(code))) << script;
  EXPECT_THAT(mounted().daemon().output().substr(logged), testing::HasSubstr(reason)) << script;
}

std::string EditingTest::rejected() const {
  const Names names = list_names(mnt / ".storhfs/rejected");
  return names.empty() ? "" : read_file(mnt / ".storhfs/rejected" / names.back());
}

int EditingTest::save(const fs::path& path, std::string_view bytes) {
  const int fd = ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (fd < 0) return errno;
  int error = 0;
  while (error == 0 && !bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count < 0) error = errno;
    bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
  return ::close(fd) != 0 && error == 0 ? errno : error;
}

UniqueFd EditingTest::hold_lock(const std::string& lock_file) const {
  UniqueFd lock(::open((root / lock_file).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  EXPECT_EQ(::flock(lock.get(), LOCK_EX), 0);
  return lock;
}

}  // namespace storhfs::test
