#include <thread>
#include "tests/support/editing.h"
#include "tests/support/outside_ledger.h"

namespace storhfs::test {
namespace {

class CrowdedSnapshot : public MountTest {
 protected:
  void make_documents(const std::string& name) const {
    OutsideWriter(root / name).put(nth_id(0));
    write_file(root / name / ".storh/write.lock", "");
  }

  [[nodiscard]] std::string records_in_snapshot(const std::string& below) const {
    return output_of("find " + below + " -name '*.jsonc' | wc -l", mnt / ".snapshots/s");
  }
};

TEST_F(CrowdedSnapshot, EndsWhileNewCollectionsKeepComing) {
  const std::size_t count = rounds(600);
  for (std::size_t number = 0; number < count; ++number) make_documents("old/" + std::to_string(number));
  mount();
  {
    const std::jthread application([&](const std::stop_token& stop) {
      for (int number = 0; !stop.stop_requested(); ++number) {
        make_documents("new/" + std::to_string(number));
        std::this_thread::sleep_for(std::chrono::milliseconds(20));  // Its pace.
      }
    });
    ASSERT_EQ(run("timeout 120 mkdir .snapshots/s", mnt).status, 0);
  }
  EXPECT_EQ(records_in_snapshot("old"), std::to_string(count) + '\n');
}

TEST_F(CrowdedSnapshot, NeedsNoDescriptorForEachCollection) {
  for (int number = 0; number < 200; ++number) {
    make_documents("documents/" + std::to_string(number));
    OutsideLog(root / "logs" / std::to_string(number)).put(nth_id(0));
    write_file(root / "logs" / std::to_string(number) / "collection.lock", "");
  }
  mount_with("prlimit --nofile=128", "");
  fs::create_directory(mnt / ".snapshots/s");
  EXPECT_EQ(records_in_snapshot("."), "400\n");
  EXPECT_EQ(run("for lock in */*/{.storh/write,collection}.lock; do [[ ! -e $lock ]] || flock -n $lock true "
                "|| exit 1; done",
                root)
                .status,
            0);
}

}  // namespace

}  // namespace storhfs::test
