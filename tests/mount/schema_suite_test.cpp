// Debian's json-schema-test-suite, draft 7.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/support/editing.h"

namespace storhfs::test {
namespace {

using SuiteJson = nlohmann::ordered_json;

constexpr const char* kSuite = "/usr/share/json-schema-test-suite/tests/draft7";

/// A case's data may be any value, and so goes into a field. Its schema moves down with it.
void move_references_down(SuiteJson& schema) {
  if (schema.is_object() && schema.contains("$ref") && schema["$ref"].is_string()) {
    if (const std::string target = schema["$ref"]; target.starts_with('#'))
      schema["$ref"] = "#/properties/v" + target.substr(1);
  }
  if (schema.is_structured()) std::ranges::for_each(schema, move_references_down);
}

/// The parser would round a number. So each one becomes a string, which with_numbers() turns back.
SuiteJson parse_suite(const fs::path& file) {
  return SuiteJson::parse(output_of(
      R"perl(perl -0pe 's/("(?:[^"\\]|\\.)*")|(-?\d[\d.eE+-]*)/$1 ? $1 : "\"number:$2\""/ge' )perl" +
      word(file)));
}

std::string with_numbers(const SuiteJson& value) {
  std::string json = value.dump();
  constexpr std::string_view kMark = "\"number:";
  for (std::size_t at = 0; (at = json.find(kMark, at)) != std::string::npos;) {
    json.erase(at, kMark.size());
    json.erase(json.find('"', at), 1);
  }
  return json;
}

class SchemaSuite : public EditingTest {
 protected:
  void run_group(const std::string& file, SuiteJson group) {
    const std::string name = file + ": " + group["description"].get<std::string>();
    // Draft 7 lets a validator take these for mere notes.
    const bool is_note = group["schema"].contains("format") || file == "content.json";
    move_references_down(group["schema"]);
    const SuiteJson description = {{"engine", "doc"}, {"schema", {{"properties", {{"v", group["schema"]}}}}}};
    if (save(mnt / "cases/.collection.json", with_numbers(description)) != 0) {
      EXPECT_THAT(split_lines(errors()).back(), testing::ContainsRegex(R"("\$(ref|id)\")")) << name;
      refused += group["tests"].size();
      return;
    }
    for (const SuiteJson& one : group["tests"]) {
      const RecordId id = nth_id(++saves);
      const int error =
          save(mnt / "cases" / id.file_name(), record_text(id, with_numbers(SuiteJson{{"v", one["data"]}})));
      EXPECT_THAT(error, testing::AnyOf(0, EBADMSG)) << name;
      if ((error == 0) != (one["valid"] == true || is_note))
        differences.push_back(fmt::format("{}: {}", file, with_numbers(one["data"])));
    }
  }

  std::uint64_t saves = 0;
  std::uint64_t refused = 0;
  Names differences;
};

TEST_F(SchemaSuite, AgreesThroughRealSaves) {
  if (!fs::exists(kSuite)) GTEST_SKIP() << "json-schema-test-suite is not installed";
  mount("-o history=0").expect_warning("refused");
  fs::create_directory(mnt / "cases");
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(kSuite)) {
    const fs::path& file = entry.path();
    if (file.extension() != ".json") continue;
    for (const SuiteJson& group : parse_suite(file)) run_group(file.filename(), group);
  }
  // `[]` counts as an empty object too, and 1.0 is no integer to PHP.
  EXPECT_THAT(differences, testing::UnorderedElementsAre("minProperties.json: []", "required.json: []",
                                                         "type.json: []", "zeroTerminatedFloats.json: 1.0"));
  EXPECT_GT(saves, 10 * refused);
  RecordProperty("cases", fmt::format("{} saved, {} with a refused schema", saves, refused));
}

}  // namespace
}  // namespace storhfs::test
