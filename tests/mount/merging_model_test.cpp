// Processes on two mounts and the application each count in a field of their own, in one record.
#include <fmt/format.h>

#include <deque>
#include <thread>

#include "tests/support/people.h"
#include "tests/support/recorded_store.h"

namespace storhfs::test {
namespace {

class MergingModel : public PeopleTest {};
INSTANTIATE_TEST_SUITE_P(Promise, MergingModel, testing::ValuesIn(each_engine({batched_documents()})));

TEST_P(MergingModel, NoCountIsLostAndUndoTakesBackOnlyOurs) {
  const auto counts = [](std::size_t tools, std::size_t application) {
    return fmt::format(R"({{"f0":{0},"f1":{0},"f2":{0},"f3":{0},"app":{1}}})", tools, application);
  };
  put_note_data(0, counts(0, 0));
  mount(GetParam().arguments);
  const Mount second(root, work / "second");
  const std::size_t steps = rounds(60);
  std::size_t logins = 0;
  {
    const std::jthread application([&](const std::stop_token& stop) {
      // Not through a mount: a rename that waits for the lock keeps lookups in its directory waiting.
      Os os;
      RecordedStore store(os, root);
      const auto reader = DirectoryWriter(store.workspace, notes(), {}).current();
      while (!stop.stop_requested()) {
        const UniqueFd lock = lock_notes();
        auto record = nlohmann::ordered_json::parse(reader->image(nth_id(0)).value_or(RecordImage()).bytes);
        record["data"]["app"] = ++logins;
        put_note_data(0, record["data"].dump());
        if (logins == 20 * steps) return;
      }
    });
    std::deque<Process> tools;
    for (int field = 0; field < 4; ++field) {
      tools.emplace_back(
          fmt::format(R"(for n in $(seq {0}); do sed -i "s/\"f{1}\":$((n - 1))/\"f{1}\":$n/" {2}; done)",
                      steps, field, word((field % 2 == 0 ? mnt : second.path()) / note_name(0))));
    }
    for (Process& tool : tools) EXPECT_EQ(tool.wait().output, "");
  }
  do_in_notes("sync .");
  EXPECT_EQ(stored_note(0), record_text(nth_id(0), counts(steps, logins)));
  EXPECT_EQ(errors() + read_file(second / ".storhfs/errors"), "");
  EXPECT_THAT(history(), testing::SizeIs(4 * steps));
  do_in_notes("storhfs undo . --since 1h");
  EXPECT_EQ(stored_note(0), record_text(nth_id(0), counts(0, logins)));
}

}  // namespace
}  // namespace storhfs::test
