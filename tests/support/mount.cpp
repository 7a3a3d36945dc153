#include "tests/support/mount.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "engine/util/unique_fd.h"

namespace storhfs::test {
namespace {

nlohmann::json stats_of(const fs::path& mount_point) {
  return nlohmann::json::parse(read_file(mount_point / ".storhfs/stats"));
}

}  // namespace

bool is_mounted(const fs::path& path) {
  return read_file("/proc/self/mountinfo").find(" " + path.string() + " ") != std::string::npos;
}

Mount::Mount(const fs::path& root, fs::path mount_point, const std::string& arguments,
             const std::string& launcher)
    : path_(std::move(mount_point)),
      daemon_(fmt::format("mkdir -p {2} && exec {0} {1} -f {3} {2} {4}", launcher, program(), word(path_),
                          word(root), arguments)) {
  const bool is_quiet = arguments.find("log_level=error") != std::string::npos;
  eventually([&] {
    return !daemon_.running() ||
           (is_quiet ? is_mounted(path_) : daemon_.output().find("] mounted ") != std::string::npos);
  });
  if (!daemon_.running()) throw std::runtime_error("the mount failed: " + daemon_.output());
}

Mount::~Mount() {
  if (crashed_) return;
  try {
    if (is_mounted(path_) && run("fusermount3 -u " + word(path_)).status != 0) daemon_.signal(SIGTERM);
    if (eventually([&] { return !daemon_.running(); })) {
      check_log(daemon_.wait());
    } else {
      ADD_FAILURE() << "the daemon did not end:\n" << daemon_.output();
    }
    if (is_mounted(path_)) crash();
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
}

void Mount::check_log(const Finished& outcome) const {
  EXPECT_EQ(outcome.status, 0) << outcome.output;
  for (const std::string& text : expected_warnings_) EXPECT_THAT(outcome.output, testing::HasSubstr(text));
  for (const std::string& line : split_lines(outcome.output)) {
    const auto has = [&](const std::string& text) { return line.find(text) != std::string::npos; };
    // On a busy machine, any test that holds a lock may hold it for five seconds.
    if (has(" s for the lock ")) continue;
    if (!has("[info]") && !has("[debug]") && std::ranges::none_of(expected_warnings_, has)) {
      ADD_FAILURE() << "unexpected in the log: " << line;
    }
  }
}

void Mount::crash() {
  crashed_ = true;
  daemon_.signal(SIGKILL);
  EXPECT_TRUE(eventually([&] { return !daemon_.running(); })) << "the daemon outlived kill -9";
  run("fusermount3 -uz " + word(path_));
}

std::uint64_t Mount::counter(const std::string& pointer) const {
  const nlohmann::json value = stats_of(path_).at(nlohmann::json::json_pointer(pointer));
  std::uint64_t sum = 0;
  for (const auto& part : value) sum += part.get<std::uint64_t>();
  return sum;
}

std::string Mount::watch_mode() const { return stats_of(path_).at("watch").at("mode"); }

void MountTest::SetUp() {
  if (UniqueFd(::open("/dev/fuse", O_RDWR | O_CLOEXEC))) return;
  ASSERT_NE(environment("CI"), "true") << "cannot open /dev/fuse, which CI must have";
  GTEST_SKIP() << "cannot open /dev/fuse";
}

Mount& MountTest::mount_with(const std::string& launcher, const std::string& arguments) {
  mount_.reset();
  mount_ = std::make_unique<Mount>(root, mnt, arguments, launcher);
  return *mount_;
}

std::string as_user(unsigned uid, const std::string& groups) {
  return fmt::format("setpriv --reuid={0} --regid={0} {1} ", uid,
                     groups.empty() ? "--clear-groups" : "--groups=" + groups);
}

}  // namespace storhfs::test
