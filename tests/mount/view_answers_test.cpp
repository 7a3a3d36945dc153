#include <fmt/format.h>
#include <set>
#include "tests/support/editing.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/random_views.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

using OrderedJson = nlohmann::ordered_json;
using Rows = std::vector<std::pair<RecordId, OrderedJson>>;

int plain_order(const OrderedJson& left, const OrderedJson& right) {
  if (left.is_number() && right.is_number())
    return static_cast<int>(left > right) - static_cast<int>(left < right);
  if (left.is_string() && right.is_string()) return left.get<std::string>().compare(right.get<std::string>());
  return OrderedJson{{"value", left}}.dump(4).compare(OrderedJson{{"value", right}}.dump(4));
}

bool plainly_matches(const RandomCondition& condition, const OrderedJson& data) {
  const std::string& op = condition.op;
  if (!data.contains(condition.field)) return op == "neq" || op == "missing";
  const OrderedJson& actual = data[condition.field];
  const OrderedJson& value = condition.value;
  const bool same = actual == value && actual.is_number_float() == value.is_number_float();
  const int order = plain_order(actual, value);
  return op == "exists" || (op == "eq" && (same || (!value.is_string() && actual == value.dump()))) ||
         (op == "neq" && !same) || (op == "gt" && order > 0) || (op == "gte" && order >= 0) ||
         (op == "lt" && order < 0) || (op == "lte" && order <= 0) ||
         (op == "prefix" && actual.is_string() &&
          actual.get<std::string>().starts_with(value.get<std::string>()));
}

/// The same random records in `pages`, without indexes, in `indexed`, and in the log `events`.
class ViewAnswers : public MountTest {
 protected:
  void SetUp() override {
    MountTest::SetUp();
    if (IsSkipped()) return;
    const OutsideWriter indexed(root / "indexed");
    const OutsideLog events(root / "events");
    for (std::uint64_t number = 0; number < kRecords; ++number) {
      const std::string data = random_data(dice);
      records[nth_id(number)] = OrderedJson::parse(data);
      pages.put(nth_id(number), record_text(nth_id(number), data));
      indexed.put(nth_id(number), record_text(nth_id(number), data));
      events.put(nth_id(number), data);
    }
    mount();
    write_file(mnt / "indexed/.collection.json",
               R"({"engine":"doc","indexes":[{"field":"e"},{"field":"r","range":true}]})");
  }

  void change_a_record() {
    const RecordId id = nth_id(dice.below(kRecords));
    const bool removes = dice.one_in(4) && records.erase(id) > 0;
    const std::string data = random_data(dice);
    if (!removes) records[id] = OrderedJson::parse(data);
    for (const char* collection : kCollections) {
      if (removes) {
        fs::remove(mnt / collection / id.file_name());
      } else {
        write_file(mnt / collection / id.file_name(), record_text(id, data));
      }
    }
  }

  /// Adds a random step to `path`, and takes it by brute force in `rows`.
  void take_a_step(std::string& path, std::string& order, Rows& rows) {
    if (dice.one_in(6)) {
      const RecordId cursor = nth_id(dice.below(kRecords));
      path += ".after/" + cursor.text() + "/";
      std::erase_if(rows, [&](const auto& row) { return row.first <= cursor; });
    } else if (dice.one_in(3)) {
      if (dice.one_in(2)) path += ".order/" + (order = RandomCondition::roll(dice).field) + "/";
      std::ranges::sort(rows, [&](const auto& left, const auto& right) {
        const int by_field =
            plain_order(left.second.value(order, OrderedJson()), right.second.value(order, OrderedJson()));
        return by_field != 0 ? by_field < 0 : left.first < right.first;
      });
      const bool last = dice.one_in(2);
      const std::size_t count = dice.below(kRecords / 2);
      path += fmt::format("{}/{}/", last ? ".last" : ".first", count);
      if (last) std::ranges::reverse(rows);
      rows.resize(std::min(count, rows.size()));
      std::ranges::sort(rows, {}, &Rows::value_type::first);
    } else {
      const RandomCondition condition = RandomCondition::roll(dice);
      path += condition.path();
      std::erase_if(rows, [&](const auto& row) { return !plainly_matches(condition, row.second); });
    }
  }

  static constexpr std::uint64_t kRecords = 100;
  static constexpr auto kCollections = std::to_array<const char*>({"pages", "indexed", "events"});
  Dice dice{6};
  std::map<RecordId, OrderedJson> records;
};

TEST_F(ViewAnswers, AreThoseOfBruteForceWhileRecordsChange) {
  for (std::size_t round = 0; round < rounds(300); ++round) {
    if (dice.one_in(5)) change_a_record();
    std::string path;
    std::string order = "none";
    Rows rows(records.begin(), records.end());
    for (std::uint64_t steps = 1 + dice.below(3); steps > 0; --steps) take_a_step(path, order, rows);
    Names expected;
    for (const auto& [id, data] : rows) expected.push_back(id.file_name());
    const std::string probe = nth_id(dice.below(kRecords)).file_name();
    for (const char* collection : kCollections) {
      const fs::path view = mnt / collection / path;
      ASSERT_EQ(list_names(view), expected) << view;
      ASSERT_EQ(fs::exists(view / probe), std::ranges::count(expected, probe) == 1) << view / probe;
    }
  }
}

TEST_F(ViewAnswers, EachListedValueLeadsToItsRecords) {
  for (const char* field : {"e", "r"}) {
    const Names values = list_names(mnt / "indexed/.by" / field);
    EXPECT_EQ(values, list_names(mnt / "pages/.by" / field));
    std::set<std::string> reached;
    for (const std::string& value : values) {
      const Names names = list_names(mnt / "indexed/.by" / field / value);
      EXPECT_FALSE(names.empty()) << value;
      reached.insert(names.begin(), names.end());
    }
    EXPECT_EQ(std::ssize(reached), std::ranges::count_if(records, [&](const auto& row) {
                return row.second.contains(field) && row.second[field].is_primitive();
              }));
  }
}

TEST_F(ViewAnswers, AreThoseOfStorh) {
  REQUIRE_STORH();
  std::string questions;
  std::string ours;
  for (int round = 0; round < 400; ++round) {
    const RandomCondition condition = RandomCondition::roll(dice);
    const std::string order = RandomCondition::roll(dice).field;
    questions +=
        OrderedJson{condition.field, condition.op, condition.value, condition.value.dump(), order}.dump() +
        '\n';
    for (const std::string& path : {condition.path(), condition.path() + ".order/" + order + "/.first/9"})
      ours += fmt::format("{}\n", fmt::join(list_names(mnt / "indexed" / path), " "));
  }
  write_file(work / "questions", questions);
  EXPECT_EQ(ours, run_storh(root, R"($store = new DocPerFileStore($root, 'pages');
    foreach (file("$root/../questions") as $line) {
      [$field, $op, $value, $text, $order] = json_decode($line, true);
      $where = $store->query()->where($field);
      $query = $op == 'eq' && !is_string($value) ? $where->in([$value, $text]) : $where->$op($value);
      foreach ([$query, $query->orderBy($order)->limit(9)] as $each) {
        $names = array_map(fn($record) => $record->id() . '.jsonc', $each->get());
        sort($names);
        echo implode(' ', $names), "\n";
      }
    })"));
  run_storh(root, R"((new DocPerFileStore($root, 'pages'))->exportJsonl("$root/../export");)");
  EXPECT_EQ(read_file(mnt / "pages/.export.jsonl"), read_file(work / "export"));
}

}  // namespace

}  // namespace storhfs::test
