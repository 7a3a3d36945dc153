#include "tests/support/random_views.h"

#include <array>

namespace storhfs::test {
namespace {

constexpr auto kRandomFields = std::to_array<const char*>({"e", "r", "s"});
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
                                                            R"("\"a\"")",
                                                            R"("sixteen bytes...")"});
constexpr auto kRandomContainers = std::to_array<const char*>(
    {"[]", "[1]", "[1,2]", "[10]", "[[1],2]", R"({"a":1})", R"({"a":"x\"]","b":[]})"});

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

RandomCondition RandomCondition::roll(Dice& dice) {
  constexpr auto kOperators = std::to_array<const char*>(
      {"eq", "eq", "neq", "gt", "gte", "lt", "lte", "prefix", "exists", "missing"});
  RandomCondition condition{dice.pick(kRandomFields), dice.pick(kOperators),
                            nlohmann::ordered_json::parse(dice.pick(kRandomScalars))};
  if (condition.op == "prefix" && !condition.value.is_string()) condition.value = "1";
  return condition;
}

std::string RandomCondition::path() const {
  std::string step = ".where/" + field + "/" + op + "/";
  if (op == "exists" || op == "missing") return step;
  if (!value.is_string()) return step + value.dump() + "/";
  std::string name;
  for (const char letter : value.get<std::string>()) {
    if (letter == '/' || letter == '%') {
      name += letter == '/' ? "%2F" : "%25";
    } else {
      name += letter;
    }
  }
  return step + '"' + name + "\"/";
}

}  // namespace storhfs::test
