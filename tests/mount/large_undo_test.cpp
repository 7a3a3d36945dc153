#include <algorithm>
#include <csignal>

#include "tests/support/editing.h"
#include "tests/support/entry_events.h"
#include "tests/support/outside_ledger.h"

namespace storhfs::test {
namespace {

using testing::HasSubstr;

constexpr std::size_t kMostInOneHold = 500;

/// More records with a unique `n` than an undo may change in one hold of storh's lock.
class LargeUndo : public EditingTest {
 protected:
  static constexpr std::uint64_t kRecords = 560;

  void SetUp() override {
    EditingTest::SetUp();
    if (IsSkipped()) return;
    for (std::uint64_t number = 0; number < kRecords; ++number)
      many_.put(nth_id(number), text(number, number));
    mount();
    ASSERT_EQ(
        save(mnt / "many/.collection.json", R"({"engine":"doc","indexes":[{"field":"n","unique":true}]})"),
        0);
  }
  void TearDown() override {
    EditingTest::TearDown();
    EXPECT_THAT(store_problems(root, "many"), testing::IsEmpty());
  }

  static std::string text(std::uint64_t number, std::uint64_t value) {
    return record_text(nth_id(number), "{\"n\":" + std::to_string(value) + '}');
  }
  /// Runs an undo that must give every record its first value. Returns the most that it wrote in one hold.
  std::size_t longest_hold_of(const std::string& arguments) {
    EntryEvents events(root / "many/data", IN_MOVED_TO);
    events.add(root / "many/.storh", IN_CLOSE);
    EXPECT_THAT(output_of(program() + " undo many " + arguments, mnt), HasSubstr("took back 560 changes"));
    for (std::uint64_t number = 0; number < kRecords; ++number)
      EXPECT_EQ(read_file(many_.path_of(nth_id(number))), text(number, number));
    std::size_t longest = 0;
    std::size_t written = 0;
    for (const std::string& path : events.take()) {
      if (path.ends_with("/write.lock")) written = 0;
      if (path.find("/many/data/") != std::string::npos) longest = std::max(longest, ++written);
    }
    EXPECT_GT(longest, 0);
    return longest;
  }

 private:
  OutsideWriter many_{root / "many"};
};

TEST_F(LargeUndo, OfARenumberingLetsTheApplicationIn) {
  // Each record takes the value that the one before has just given up.
  output_of(R"(perl -i -pe 's/"n":\K(\d+)/$1 - 1/e' *)", mnt / "many");
  EXPECT_THAT(output_of(program() + " undo many --dry-run", mnt), HasSubstr("would take back 560 changes"));
  EXPECT_LE(longest_hold_of(""), kMostInOneHold);
}

TEST_F(LargeUndo, OfManySwapsLetsTheApplicationIn) {
  output_of(program() + " forget many", mnt);
  output_of(
      R"(perl -e 'sub put { open my $file, ">", $_[0] or die; print $file qq({"id":"@{[substr $_[0], 0, 36]}","data":{"n":$_[1]}}\n); close $file or die }
                        for (my $n = 0; $n < @ARGV; $n += 2) { put($ARGV[$n], -1); put($ARGV[$n + 1], $n); put($ARGV[$n], $n + 1) }' *)",
      mnt / "many");
  EXPECT_LE(longest_hold_of("--since 1h"), kMostInOneHold);
}

/// A removal from a log that takes an undo three batches, and prints more than a pipe holds.
class InterruptedUndo : public EditingTest {
 protected:
  void SetUp() override {
    EditingTest::SetUp();
    if (IsSkipped()) return;
    for (std::uint64_t number = 0; number < 1'400; ++number) events.put(nth_id(number), R"({"a":1})");
    mount("-o unlink_delay=20");
    do_in_pages("cp $GOOD $R; rm ../events/*");
  }
  [[nodiscard]] std::string events_back() const { return read_file(mnt / "events/.count"); }

  OutsideLog events{root / "events"};
};

TEST_F(InterruptedUndo, FinishesIfItsReaderLeaves) {
  EXPECT_THAT(output_of(program() + " undo . | head -1", mnt), testing::StartsWith("undoing"));
  EXPECT_EQ(events_back(), "1400\n");
}

TEST_F(InterruptedUndo, FinishesIfNobodyReadsWhatItSkips) {
  do_in_pages("sync ..");
  events.put(nth_id(700), R"({"again":1})");
  EXPECT_EQ(run(program() + " undo . 2>&1 | head -1", mnt).status, 1);
  EXPECT_EQ(events_back(), "1400\n");
}

TEST_F(InterruptedUndo, FinishesAndSaysSoIfItsOutputFails) {
  const Finished finished = run(program() + " undo . > /dev/full", mnt);
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.output, HasSubstr("No space left on device"));
  EXPECT_EQ(events_back(), "1400\n");
}

TEST_F(InterruptedUndo, NamesAllThatItDidAndIsFinishedByTheNext) {
  // The reader sends the signal once the first batch is done.
  const Finished finished =
      run("(echo $BASHPID; exec " + program() +
              " undo .) | { read pid; read; read -r line; kill $pid; echo \"$line\"; cat; }",
          mnt);
  EXPECT_EQ(finished.status, 128 + SIGTERM);
  const Names lines = split_lines(finished.output);
  const auto named = std::ranges::count_if(
      lines, [](const std::string& line) { return line.find("restored events/") != std::string::npos; });
  EXPECT_EQ(events_back(), std::to_string(named) + '\n');
  ASSERT_THAT(finished.output, HasSubstr("took back " + std::to_string(named) + " changes"));
  if (named < 1'400) {
    EXPECT_THAT(finished.output,
                HasSubstr("stopped with " + std::to_string(1'400 - named) + " records to go"));
    output_of(program() + " undo .", mnt);
  }
  EXPECT_EQ(events_back(), "1400\n");
  EXPECT_EQ(stored(0), good);
}

}  // namespace
}  // namespace storhfs::test
