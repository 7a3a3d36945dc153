#include <fmt/format.h>
#include <gtest/gtest.h>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "tests/support/dice.h"
#include "tests/support/outside_writer.h"
#include "tests/support/process.h"
#include "tests/support/write_path.h"

namespace storhfs::test {
namespace {

// Writers whose intent is known, beside an application that writes between any two of their steps.

using Values = std::map<char, std::uint64_t>;
constexpr std::array kIntentFields = {'a', 'b', 'c'};

class Intents : public testing::TestWithParam<CommitMode> {
 protected:
  struct Writer {
    CallerId caller;
    ProcessPtr process;
    Values buffer;
    /// What it has set in the buffer since that was loaded or saved; and in all its saves.
    Values set;
    Values ever_set;
  };

  /// Each round has a record of its own, and a session: callers whom /proc does not show have one for each
  /// user.
  void begin_round(std::uint64_t seed) {
    dice = Dice(seed);
    id_ = nth_id(seed);
    session_ = static_cast<uid_t>(seed + 1);
    changed_.clear();
    store_ = {{'a', 0}, {'b', 0}, {'c', 0}};
    pages_.put(id_, text_of(store_));
  }

  Writer start() {
    const CallerId caller{++last_pid_, session_};
    return {caller, mount_.authors.holdings.process(caller)};
  }

  void application_may_write() {
    while (dice.one_in(2)) {
      const char field = dice.pick(kIntentFields);
      store_[field] = ++last_value_;
      changed_.insert(field);
      pages_.put(id_, text_of(store_));
    }
  }

  Values open(const Writer& writer) {
    mount_.saves.target(id_)->was_read(writer.caller, {}, mount_.saves.pipeline.current(id_));
    Values seen = store_;
    application_may_write();
    return seen;
  }

  void load(Writer& writer) {
    writer.buffer = open(writer);
    writer.set.clear();
  }

  char edit(Writer& writer) {
    const char field = dice.pick(kIntentFields);
    writer.set[field] = writer.buffer[field] = ++last_value_;
    return field;
  }

  /// Returns whether it was stored. Either way, checks what the store has.
  bool save(Writer& writer) {
    const std::string text = text_of(writer.buffer);
    const Submission submission{.bytes = text, .submitter = writer.caller};
    SavePipeline& pipeline = mount_.saves.pipeline;
    const Values before = store_;
    try {
      pipeline.check(id_, submission);
      pipeline.save(Caller(), id_, submission);
    } catch (const SaveRefused& refusal) {
      pipeline.refuse(id_, submission, refusal);
      EXPECT_FALSE(changed_.empty()) << "nobody else wrote, and yet " << refusal.what();
      EXPECT_EQ(read_store(), before);
      ++refusals;
      return false;
    }
    store_ = read_store();
    for (const auto& [field, value] : store_) {
      if (writer.set.contains(field)) {
        EXPECT_EQ(value, writer.set[field]) << "the writer's " << field << " is lost";
      } else if (const auto own = writer.ever_set.find(field);
                 own == writer.ever_set.end() || own->second != value) {
        EXPECT_EQ(value, before.at(field)) << field << " is reverted";
      }
    }
    for (const auto& [field, value] : std::exchange(writer.set, {})) writer.ever_set[field] = value;
    ++saves;
    return true;
  }

  void filter() {
    Writer writer = start();
    load(writer);
    const char field = edit(writer);
    EXPECT_EQ(save(writer), !changed_.contains(field));
  }

  void pipeline() {
    for (int attempt = 0; attempt < 3; ++attempt) {
      Writer writer = start();
      changed_.clear();
      writer.buffer = open(start());
      edit(writer);
      EXPECT_EQ(save(writer), changed_.empty());
    }
  }

  void blind_writer() {
    Writer writer = start();
    for (int beat = 0; beat < 3; ++beat) {
      for (const char field : kIntentFields) writer.set[field] = writer.buffer[field] = dice.below(2);
      EXPECT_TRUE(save(writer));
      application_may_write();
    }
  }

  void rollback() {
    Writer keeper = start();
    load(keeper);
    const Values old = keeper.buffer;
    Writer other = start();
    Writer& changer = dice.one_in(2) ? keeper : other;
    if (&changer == &other) load(other);
    const char field = edit(changer);
    if (!save(changer)) return;
    application_may_write();
    keeper.buffer = old;
    keeper.set = {{field, old.at(field)}};
    save(keeper);
  }

  void editor() {
    Writer writer = start();
    load(writer);
    for (int step = 0; step < 6; ++step) {
      const Values earlier = writer.buffer;
      if (dice.one_in(3)) open(writer);  // A preview.
      if (dice.one_in(3)) load(writer);
      // After a reload, it may correct what the application wrote.
      if (const char field = dice.pick(kIntentFields);
          dice.one_in(3) && writer.buffer[field] != earlier.at(field))
        writer.set[field] = writer.buffer[field] = earlier.at(field);
      if (!dice.one_in(4)) edit(writer);
      if (!save(writer) && dice.one_in(2)) save(writer);
      application_may_write();
    }
  }

  void worker() {
    Writer writer = start();
    for (int step = 0; step < 6; ++step) {
      load(writer);
      edit(writer);
      const bool is_unchanged = std::ranges::all_of(store_, [&](const auto& field) {
        return writer.set.contains(field.first) ? !changed_.contains(field.first)
                                                : writer.buffer[field.first] == field.second;
      });
      EXPECT_TRUE(save(writer) || !is_unchanged);
      application_may_write();
    }
  }

  Dice dice{0};
  std::size_t saves = 0;
  std::size_t refusals = 0;

 private:
  [[nodiscard]] std::string text_of(const Values& values) const {
    return record_text(
        id_, fmt::format(R"({{"a":{},"b":{},"c":{}}})", values.at('a'), values.at('b'), values.at('c')));
  }

  Values read_store() {
    mount_.saves.flusher.flush_all(Caller());
    const nlohmann::json data = nlohmann::json::parse(read_file(pages_.path_of(id_))).at("data");
    Values values;
    for (const char field : kIntentFields) values[field] = data.at(std::string(1, field));
    return values;
  }

  TempDir work_;
  OutsideWriter pages_{work_ / "pages"};
  WritePath mount_{work_.path(), "pages", {.commit = GetParam()}};
  RecordId id_;
  uid_t session_ = 0;
  pid_t last_pid_ = 5'000'000;  // No process has one so high.
  std::uint64_t last_value_ = 1;
  Values store_;
  /// The fields that the application has written in this round.
  std::set<char> changed_;
};

INSTANTIATE_TEST_SUITE_P(Promise, Intents, testing::Values(CommitMode::kStrict, CommitMode::kBatch));

TEST_P(Intents, NoValueIsLostAndNoFieldIsReverted) {
  const std::vector<std::function<void()>> writers = {
      [&] { filter(); }, [&] { pipeline(); }, [&] { blind_writer(); }, [&] { rollback(); },
      [&] { editor(); }, [&] { editor(); },   [&] { worker(); }};
  for (std::uint64_t seed = 0; seed < rounds(420) && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    begin_round(seed);
    writers.at(seed % writers.size())();
  }
  // A rule that refused everything would lose nothing.
  EXPECT_GT(saves, refusals);
  EXPECT_GT(refusals, 0);
}

}  // namespace
}  // namespace storhfs::test
