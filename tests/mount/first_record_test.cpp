#include <future>
#include <latch>

#include "tests/support/each_engine.h"
#include "tests/support/open_file.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

class FirstRecord : public EditingTest {
 protected:
  struct Outcome {
    int description;
    int record;
  };

  /// Saves the description of a log in one directory and a record in the other, at the same moment.
  [[nodiscard]] Outcome race(const fs::path& described, const fs::path& filled) const {
    std::latch start(2);
    auto description = std::async(std::launch::async, [&] {
      start.arrive_and_wait();
      return save(described / ".collection.json", as_log);
    });
    start.arrive_and_wait();
    const int record = save(filled / name, note_text(0));
    return {description.get(), record};
  }

  void expect_in_log(const std::string& collection) const {
    ASSERT_THAT(read_file(mnt / collection / ".collection.json"), HasSubstr("\"log\""));
    ASSERT_THAT(list_names(mnt / collection), testing::ElementsAre(".collection.json", name));
    EXPECT_EQ(read_file(mnt / collection / name), note_text(0));
    EXPECT_THAT(framed_payloads(root / collection / "segments/seg-000001.ndjson"),
                testing::Contains(HasSubstr(nth_id(0).text())));
    EXPECT_FALSE(fs::exists(root / collection / "data"));
    EXPECT_THAT(store_problems(root, collection, false), testing::IsEmpty());
  }

  const std::string as_log = R"({"engine":"log"})";
  const std::string name = nth_id(0).file_name();
};

TEST_F(FirstRecord, JoinsALogThatIsDescribedJustAfterIt) {
  for (const std::string commit : {"strict", "batch"}) {
    mount("-o commit=" + commit);
    fs::create_directory(mnt / commit);
    ASSERT_EQ(save(mnt / commit / name, note_text(0)), 0);
    ASSERT_EQ(save(mnt / commit / ".collection.json", as_log), 0);
    EXPECT_EQ(sync_errno(mnt), 0);
    expect_in_log(commit);
  }
}

TEST_F(FirstRecord, JoinsALogThatIsDescribedWhileItIsOpen) {
  mount();
  fs::create_directory(mnt / "new");
  OpenFile record(mnt / "new" / name, O_WRONLY | O_CREAT);
  ASSERT_EQ(record.write(note_text(0)), 0);
  ASSERT_EQ(save(mnt / "new/.collection.json", as_log), 0);
  ASSERT_EQ(record.close(), 0);
  expect_in_log("new");
}

TEST_F(FirstRecord, JoinsALogThatIsDescribedAtTheSameMoment) {
  mount();
  for (std::size_t round = 0; round < rounds(40) && !HasFailure(); ++round) {
    const std::string collection = "new-" + std::to_string(round);
    fs::create_directory(mnt / collection);
    const Outcome outcome = race(mnt / collection, mnt / collection);
    ASSERT_EQ(outcome.description, 0);
    ASSERT_EQ(outcome.record, 0);
    expect_in_log(collection);
  }
}

TEST_F(FirstRecord, IsNotLostToALogThatAnotherMountDescribes) {
  const std::string reason = "the engine cannot change";
  for (std::size_t round = 0; round < rounds(40); ++round) fs::create_directory(root / std::to_string(round));
  mount().expect_warning(reason);
  ASSERT_EQ(save(mnt / "pages/.collection.json", as_log), EBADMSG);
  Mount second(root, work / "second");
  excuse_refusals(second);
  for (std::size_t round = 0; round < rounds(40); ++round) {
    const std::string collection = std::to_string(round);
    const Outcome outcome = race(mnt / collection, second / collection);
    if (outcome.description == 0) {
      EXPECT_THAT(read_file(mnt / collection / ".collection.json"), HasSubstr("\"log\""));
    } else {
      EXPECT_EQ(outcome.description, EBADMSG);
      EXPECT_THAT(
          split_lines(errors()),
          testing::Contains(testing::AllOf(HasSubstr(collection + "/.collection.json"), HasSubstr(reason))));
    }
    if (outcome.record != 0) continue;
    ASSERT_THAT(list_names(mnt / collection), testing::Contains(name));
    ASSERT_THAT(list_names(second / collection), testing::Contains(name));
    EXPECT_EQ(read_file(mnt / collection / name), note_text(0));
  }
}

}  // namespace
}  // namespace storhfs::test
