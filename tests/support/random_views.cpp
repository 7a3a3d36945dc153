#include "tests/support/random_views.h"

#include <fmt/format.h>
#include <array>

namespace storhfs::test {
namespace {

constexpr auto kRandomFields = std::to_array<const char*>({"e", "r", "s"});
constexpr auto kRandomPaths = std::to_array<const char*>({"e.a", "r.0", "s.0.0", "s.b.0"});
constexpr auto kRandomScalars = std::to_array<const char*>({"null",
                                                            "true",
                                                            "false",
                                                            "0",
                                                            "0.0",
                                                            "-0.0",
                                                            "1",
                                                            "1.0",
                                                            "7",
                                                            "10",
                                                            "-1",
                                                            "-10",
                                                            "-2.5",
                                                            "2.5",
                                                            "0.0000001",
                                                            "1.0e+25",
                                                            "9007199254740991",
                                                            R"("")",
                                                            R"("1")",
                                                            R"("10")",
                                                            R"("true")",
                                                            R"("a")",
                                                            R"("ab")",
                                                            R"("a/b")",
                                                            R"(".a")",
                                                            R"("50%25")",
                                                            R"("é")",
                                                            R"("É,A")",
                                                            R"("\"a\"")",
                                                            R"("sixteen bytes...")"});
constexpr auto kRandomContainers =
    std::to_array<const char*>({"[]", "[1]", "[1,2]", "[10]", "[[1],2]", R"(["a",null,2.5])",
                                R"({"a":"É","b":["ab"]})", R"({"a":1})", R"({"a":"x\"]","b":[]})"});

}  // namespace

std::string random_data(Dice& dice) {
  std::string data = R"({"always":1)";
  for (const char* field : kRandomFields) {
    if (!dice.one_in(8))
      data += ",\"" + std::string(field) +
              "\":" + (dice.one_in(6) ? dice.pick(kRandomContainers) : dice.pick(kRandomScalars));
  }
  return data + '}';
}

RandomCondition RandomCondition::roll_as_storhs(Dice& dice) {
  constexpr auto kOperators = std::to_array<const char*>(
      {"eq", "eq", "neq", "gt", "gte", "lt", "lte", "prefix", "exists", "missing", "in", "notIn"});
  RandomCondition condition{dice.pick(kRandomFields), dice.pick(kOperators),
                            nlohmann::ordered_json::parse(dice.pick(kRandomScalars))};
  if (condition.op == "prefix" && !condition.value.is_string()) condition.value = "1";
  if (condition.op == "in" || condition.op == "notIn")
    condition.value = nlohmann::ordered_json::array(
        {condition.value, nlohmann::ordered_json::parse(dice.pick(kRandomScalars))});
  return condition;
}

RandomCondition RandomCondition::roll(Dice& dice) {
  constexpr auto kOperators = std::to_array<const char*>({"contains", "icontains", "has", "search"});
  constexpr auto kParts = std::to_array<const char*>({"a", "A", "é", "É", "/", "1", "\"", "true"});
  RandomCondition condition = roll_as_storhs(dice);
  if (dice.one_in(3) && !condition.value.is_array()) {
    condition.op = dice.pick(kOperators);
    if (condition.op != "has") condition.value = dice.pick(kParts);
  }
  if (dice.one_in(5)) condition.field = dice.pick(kRandomPaths);
  return condition;
}

std::string RandomCondition::path() const {
  std::string step = op == "search" ? ".search/" : ".where/" + field + "/" + op + "/";
  if (op == "exists" || op == "missing") return step;
  const auto spelt = [&](const nlohmann::ordered_json& one) {
    if (!one.is_string()) return one.dump();
    std::string name;
    for (const char letter : one.get<std::string>()) {
      const bool is_special = letter == '/' || letter == '%' || (letter == ',' && value.is_array());
      name += is_special ? fmt::format("%{:02X}", static_cast<int>(letter)) : std::string(1, letter);
    }
    return '"' + name + '"';
  };
  return step + (value.is_array() ? spelt(value[0]) + ',' + spelt(value[1]) : spelt(value)) + '/';
}

}  // namespace storhfs::test
