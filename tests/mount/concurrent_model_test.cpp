// Seeded writers on two mounts and beside them, judged by tests/support/timeline_rules.h. The seed fixes what
// each thread does, but not how the threads interleave.
//
//   MODEL_SEED     the first round's seed; each round takes the next
//   MODEL_SECONDS  run each configuration for so long, instead of a fixed number of rounds
#include <fcntl.h>

#include <chrono>
#include <deque>
#include <latch>
#include <thread>

#include "engine/util/unique_fd.h"
#include "tests/support/dice.h"
#include "tests/support/mount.h"
#include "tests/support/recorded_store.h"
#include "tests/support/timeline_recorder.h"
#include "tests/support/timeline_rules.h"

namespace storhfs::test::concurrent {
namespace {

constexpr std::size_t kRecordsInRound = 4;
constexpr std::array kSoundStyles = {Style::kTruncateFirst, Style::kTruncateLast, Style::kSynced,
                                     Style::kAppended};
constexpr std::array kEveryStyle = {Style::kTruncateFirst, Style::kTruncateLast, Style::kSynced,
                                    Style::kAppended,      Style::kBroken,       Style::kCutShort};

using Records = std::deque<Recorder>;

/// Starts `count` threads at once, each with its number and its own dice, and waits for them.
void together(Dice& dice, std::size_t count, const std::function<void(std::size_t, Dice&)>& work) {
  std::latch ready(static_cast<std::ptrdiff_t>(count));
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (std::size_t number = 0; number < count; ++number) {
    threads.emplace_back([&, number, seed = dice.bits()] {
      Dice own(seed);
      ready.arrive_and_wait();
      EXPECT_NO_THROW(work(number, own));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void act_as_application(Recorder& record, std::size_t collection, Dice& dice) {
  if (dice.one_in(3)) {
    record.remove(collection);
  } else {
    record.put(collection);
  }
}

/// The four ways to take a name from the file that has it.
void take_name(Recorder& record, Via via, std::uint64_t way, Dice& dice) {
  if (way % 4 == 0) record.unlink(via);
  if (way % 4 == 1) record.move_across(via);
  if (way % 4 == 2) record.move_aside(via);
  if (way % 4 == 3) record.rename_onto(via, dice.one_in(2));
}

void act_as_tool(Recorder& record, Via via, Dice& dice) {
  const std::uint64_t choice = dice.below(12);
  if (choice < 5) {
    take_name(record, via, std::min<std::uint64_t>(choice, 3), dice);
    return;
  }
  if (choice == 5) record.unlink(via);
  if (choice == 6) record.move_aside(via);
  record.save(via, dice.pick(kEveryStyle));
}

/// Mostly the first, so that writers meet.
std::size_t some_collection(Dice& dice) { return dice.one_in(4) ? 1 : 0; }

// The scenes. The first is all chance; the others aim at moments that chance would seldom hit.

/// Two tools on each mount, and the application.
void crowd(Records& records, Dice& dice) {
  for (Recorder& record : records) {
    if (!dice.one_in(4)) record.put(0);
    if (dice.one_in(4)) record.put(1);
  }
  together(dice, 5, [&](std::size_t number, Dice& own) {
    for (Recorder& record : records) {
      // Few, since a later write would excuse the loss of an earlier one.
      for (std::uint64_t left = own.below(3); left > 0; --left) {
        if (number == 4) {
          act_as_application(record, some_collection(own), own);
        } else {
          act_as_tool(record, {number % 2, some_collection(own)}, own);
        }
      }
    }
  });
}

/// While a draft is open, its name is taken through the same mount, in each of the ways.
void name_taken_from_draft(Records& records, Dice& dice) {
  std::uint64_t way = 0;
  for (Recorder& record : records) {
    const Via via{dice.below(2), 0};
    if (!dice.one_in(4)) record.put(0);
    if (dice.one_in(4)) record.put(1);
    record.save(via, dice.pick(kSoundStyles), [&] {
      if (dice.one_in(4)) record.put(0);
      together(dice, 1, [&](std::size_t, Dice& own) { take_name(record, via, way, own); });
    });
    ++way;
  }
}

/// While a draft is open, anyone does anything, such as to make the same new name.
void others_beside_draft(Records& records, Dice& dice) {
  for (Recorder& record : records) {
    if (dice.one_in(2)) record.put(0);
    record.save({dice.below(2), 0}, dice.pick(kEveryStyle), [&] {
      together(dice, 1 + dice.below(2), [&](std::size_t, Dice& own) {
        if (own.one_in(3)) {
          act_as_application(record, 0, own);
        } else {
          act_as_tool(record, {own.below(2), some_collection(own)}, own);
        }
      });
    });
  }
}

/// The application puts while the record is moved. Only its last put can be lost, so the storm is of any
/// length from one put up, and never starts another once the move is over.
void move_in_storm(Records& records, Dice& dice) {
  for (Recorder& record : records) {
    record.put(0);
    std::atomic<bool> moved = false;
    std::latch moving(1);
    together(dice, 2, [&](std::size_t number, Dice& own) {
      if (number == 0) {
        moving.count_down();
        take_name(record, {own.below(2), 0}, own.one_in(4) ? 1 : 2, own);
        moved = true;
        return;
      }
      moving.wait();
      for (std::uint64_t left = 1 + own.below(1U << own.below(5)); left > 0 && !moved; --left) record.put(0);
    });
  }
}

/// A save, which may still be in its batch, and at once a put, a delete, or something on the other mount.
void write_after_save(Records& records, Dice& dice) {
  // One mount for all, since a save is not batched while the other has changes pending.
  const Via via{dice.one_in(4) ? 1U : 0U, 0};
  std::size_t number = 0;
  for (Recorder& record : records) {
    if (number < 2 || dice.one_in(2)) record.put(0);
    if (dice.one_in(3)) {
      record.rename_onto(via, dice.one_in(2));
    } else {
      record.save(via, dice.one_in(4) ? Style::kAppended : Style::kTruncateFirst);
    }
    if (number == 0) record.put(0);
    if (number == 1) record.remove(0);
    if (number >= 2) act_as_application(record, 0, dice);
    if (number == 2) act_as_tool(record, via, dice);
    if (number == 3) act_as_tool(record, {1 - via.mount, 0}, dice);
    ++number;
  }
}

/// A removal, which may still be in its delay, and at once a write by anyone.
void write_after_removal(Records& records, Dice& dice) {
  for (Recorder& record : records) {
    record.put(0);
    take_name(record, {dice.below(2), 0}, dice.below(3), dice);
    if (dice.one_in(3)) {
      record.put(0);
    } else {
      record.save({dice.below(2), 0}, dice.pick(kEveryStyle));
    }
  }
}

/// No append replaces another, so all must be kept.
void appenders(Records& records, Dice& dice) {
  records.front().put(0);
  together(dice, 4, [&](std::size_t number, Dice&) {
    for (int count = 0; count < 2; ++count) records.front().save({number % 2, 0}, Style::kAppended);
  });
}

constexpr std::array kScenes = {crowd,
                                move_in_storm,
                                name_taken_from_draft,
                                write_after_save,
                                crowd,
                                move_in_storm,
                                others_beside_draft,
                                write_after_removal,
                                crowd,
                                move_in_storm,
                                appenders};

struct Configuration {
  const char* name;
  std::array<const char*, 2> options;
};

std::ostream& operator<<(std::ostream& out, const Configuration& configuration) {
  return out << configuration.name;
}

std::uint64_t number_from(const char* variable, std::uint64_t otherwise) {
  const std::string text = environment(variable);
  return text.empty() ? otherwise : std::stoull(text);
}

class ConcurrentModel : public MountTest, public testing::WithParamInterface<Configuration> {
 protected:
  void SetUp() override {
    MountTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    for (const char* collection : kCollections) OutsideWriter(root / collection).put(nth_id(0));
    for (std::size_t number = 0; number < mounts_.size(); ++number) {
      const std::string options = GetParam().options.at(number);
      stage_.batches.at(number) = options.find("commit=batch") != std::string::npos;
      mounts_.at(number) = std::make_unique<Mount>(root, stage_.mounts.at(number), "-o " + options);
      // What goes wrong with a record is for the rules to judge. One such warning must occur, whatever the
      // seed.
      mounts_.at(number)->expect_warning(".jsonc");
      Recorder(stage_, nth_id(0)).save({number, 0}, Style::kBroken);
    }
  }

  void play_round(std::uint64_t seed) {
    Dice dice(seed);
    Records records;
    while (records.size() < kRecordsInRound) records.emplace_back(stage_, nth_id(++ids_used_));
    kScenes.at(seed % kScenes.size())(records, dice);
    const std::size_t first = dice.below(2);
    sync_mount(first);
    sync_mount(1 - first);
    for (Recorder& record : records) {
      Timeline timeline = record.finish();
      for (const HistoryEntry& entry : recorded_.entries(record.id())) {
        if (entry.after)
          timeline.recorded.at(entry.collection == kCollections[0] ? 0 : 1).push_back(entry.after->bytes);
      }
      for (const Event& event : timeline.events) {
        if (event.actor != kApplication) ++(event.error == 0 ? acknowledged : failed);
      }
      std::string found;
      for (const std::string& violation : violations(timeline)) found += violation + '\n';
      for (const std::string& violation : recording_violations(timeline)) found += violation + '\n';
      if (!found.empty()) ADD_FAILURE() << "MODEL_SEED=" << seed << '\n' << found << describe(timeline);
    }
  }

  /// Operations through the mounts.
  std::uint64_t acknowledged = 0;
  std::uint64_t failed = 0;

 private:
  void sync_mount(std::size_t number) const {
    const UniqueFd top(::open(stage_.mounts.at(number).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    const auto synced = [&] { return ::fsync(top.get()) == 0; };
    // A batched save that was overtaken may be reported here.
    EXPECT_TRUE(stage_.batches.at(number) ? eventually(synced) : synced()) << "fsync of mount " << number;
  }

  Stage stage_{root, {mnt, work / "second"}, {}};
  std::array<std::unique_ptr<Mount>, 2> mounts_;
  Os os_;
  RecordedStore recorded_{os_, root};
  std::uint64_t ids_used_ = 0;
};

TEST_P(ConcurrentModel, EveryAcknowledgedWriteIsStoredReplacedOrRejected) {
  const std::uint64_t first_seed = number_from("MODEL_SEED", 0);
  const std::chrono::seconds duration(number_from("MODEL_SECONDS", 0));
  const auto deadline = std::chrono::steady_clock::now() + duration;
  const auto has_more = [&](std::uint64_t played) {
    return duration.count() > 0 ? std::chrono::steady_clock::now() < deadline
                                : played < rounds(12) * kScenes.size();
  };
  for (std::uint64_t played = 0; has_more(played) && !HasFailure(); ++played) play_round(first_seed + played);
  // A mount that did nothing would lose nothing.
  if (!HasFailure()) {
    EXPECT_GT(acknowledged, failed);
  }
}

constexpr std::array kConfigurations = {
    Configuration{"Strict", {"commit=strict", "commit=strict"}},
    Configuration{"StrictShortDelay", {"unlink_delay=0.002", "unlink_delay=0.002"}},
    Configuration{"BatchAndStrict", {"commit=batch", "unlink_delay=0.002"}},
    Configuration{"Batch", {"commit=batch", "commit=batch"}},
    Configuration{"BatchShortDelay", {"commit=batch,unlink_delay=0.002", "commit=batch,unlink_delay=0.002"}},
};

INSTANTIATE_TEST_SUITE_P(, ConcurrentModel, testing::ValuesIn(kConfigurations),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace storhfs::test::concurrent
