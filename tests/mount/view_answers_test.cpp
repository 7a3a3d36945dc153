#include <fmt/format.h>
#include <fmt/ranges.h>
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

/// Null if there is none.
const OrderedJson* plain_field(const OrderedJson& data, std::string field) {
  std::ranges::replace(field, '.', '/');
  const OrderedJson::json_pointer pointer('/' + field);
  return data.contains(pointer) ? &data[pointer] : nullptr;
}

bool plainly_equal(const OrderedJson& actual, const OrderedJson& value) {
  return actual == value || (!value.is_string() && actual == value.dump());
}

/// The random records have no other capitals than these two.
bool has_text_in_any_case(const OrderedJson& actual, const std::string& text) {
  if (actual.is_structured())
    return std::ranges::any_of(actual,
                               [&](const OrderedJson& inner) { return has_text_in_any_case(inner, text); });
  const Names spellings = text == "a" || text == "A" ? Names{"a", "A"} : Names{text};
  return actual.is_string() &&
         std::ranges::any_of(text == "é" || text == "É" ? Names{"é", "É"} : spellings,
                             [&](const std::string& one) {
                               return actual.get<std::string>().find(one) != std::string::npos;
                             });
}

bool plainly_matches(const RandomCondition& condition, const OrderedJson& data) {
  const std::string& op = condition.op;
  const OrderedJson& value = condition.value;
  if (op == "search") return has_text_in_any_case(data, value);
  const OrderedJson* found = plain_field(data, condition.field);
  if (found == nullptr) return op == "neq" || op == "notIn" || op == "missing";
  const OrderedJson& actual = *found;
  if (op == "in" || op == "notIn")
    return (plainly_equal(actual, value[0]) || plainly_equal(actual, value[1])) == (op == "in");
  if (op == "has")
    return actual.is_array() &&
           std::ranges::any_of(actual, [&](const OrderedJson& one) { return plainly_equal(one, value); });
  if (op == "icontains") return actual.is_string() && has_text_in_any_case(actual, value);
  if (op == "contains" || op == "prefix") {
    const std::size_t at =
        actual.is_string() ? actual.get<std::string>().find(value.get<std::string>()) : std::string::npos;
    return op == "prefix" ? at == 0 : at != std::string::npos;
  }
  if (op == "eq" || op == "neq") return plainly_equal(actual, value) == (op == "eq");
  if (op == "exists" || op == "missing") return op == "exists";
  const int order = plain_order(actual, value);
  return std::string_view(actual.type_name()) == value.type_name() &&
         ((op == "gt" && order > 0) || (op == "gte" && order >= 0) || (op == "lt" && order < 0) ||
          (op == "lte" && order <= 0));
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
        const OrderedJson* first = plain_field(left.second, order);
        const OrderedJson* second = plain_field(right.second, order);
        const int by_field = plain_order(first != nullptr ? *first : OrderedJson(),
                                         second != nullptr ? *second : OrderedJson());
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
    if (dice.one_in(5)) path += ".modified/1d/.pretty/";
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
    const RandomCondition condition = RandomCondition::roll_as_storhs(dice);
    const std::string order = RandomCondition::roll_as_storhs(dice).field;
    // A path cannot tell a number from the string of its text, or 7 from 7.0, so storh is asked for each.
    OrderedJson equals = OrderedJson::array();
    for (const OrderedJson& one :
         condition.value.is_array() ? condition.value : OrderedJson::array({condition.value})) {
      equals.push_back(one);
      if (!one.is_string()) equals.push_back(one.dump());
      if (one.is_number_integer()) equals.push_back(one.get<double>());
      if (one == 0 || one == 1) equals.push_back(one.get<int>());
    }
    questions += OrderedJson{condition.field, condition.op, condition.value, equals, order}.dump() + '\n';
    for (const std::string& path : {condition.path(), condition.path() + ".order/" + order + "/.first/9"})
      ours += fmt::format("{}\n", fmt::join(list_names(mnt / "indexed" / path), " "));
  }
  write_file(work / "questions", questions);
  EXPECT_EQ(ours, run_storh(root, R"($store = new DocPerFileStore($root, 'pages');
    foreach (file("$root/../questions") as $line) {
      [$field, $op, $value, $equals, $order] = json_decode($line, true);
      $where = $store->query()->where($field);
      $query = match ($op) { 'eq', 'in' => $where->in($equals), 'neq', 'notIn' => $where->notIn($equals), default => $where->$op($value) };
      $type = fn($any) => is_int($any) ? 'double' : gettype($any);
      $fits = fn($record) => !in_array($op, ['gt', 'gte', 'lt', 'lte']) || $type($record->data()[$field]) === $type($value);
      $all = array_filter($query->orderBy($order)->get(), $fits);
      foreach ([$all, array_slice($all, 0, 9)] as $each) {
        $names = array_map(fn($record) => $record->id() . '.jsonc', $each);
        sort($names);
        echo implode(' ', $names), "\n";
      }
    })"));
}

TEST_F(ViewAnswers, StorhReadsTheExport) {
  REQUIRE_STORH();
  pages.put(nth_id(0),
            record_text(nth_id(0), R"({"a":{},"b":19.90,"c":1e3,"d":12345678901234567891, /* e */})"));
  write_file(work / "ours", output_of(program() + " export root pages", work.path()));
  run_storh(root, R"((new DocPerFileStore($root, 'pages'))->exportJsonl("$root/../original");
    $copy = new DocPerFileStore($root, 'copy');
    $copy->importJsonl("$root/../ours");
    $copy->exportJsonl("$root/../copied");)");
  EXPECT_EQ(split_lines(read_file(work / "copied")).size(), kRecords);
  EXPECT_EQ(read_file(work / "copied"), read_file(work / "original"));
}

}  // namespace

}  // namespace storhfs::test
