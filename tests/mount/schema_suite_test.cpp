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

class SchemaSuite : public EditingTest {
 protected:
  void run_group(const std::string& file, SuiteJson group) {
    const std::string name = file + ": " + group["description"].get<std::string>();
    move_references_down(group["schema"]);
    const SuiteJson description = {{"engine", "doc"}, {"schema", {{"properties", {{"v", group["schema"]}}}}}};
    if (save(mnt / "cases/.collection.json", description.dump()) != 0) {
      EXPECT_THAT(split_lines(errors()).back(), testing::ContainsRegex(R"("\$(ref|id)\")")) << name;
      refused += group["tests"].size();
      return;
    }
    for (const SuiteJson& one : group["tests"]) {
      const RecordId id = nth_id(++saves);
      const int error =
          save(mnt / "cases" / id.file_name(), record_text(id, SuiteJson{{"v", one["data"]}}.dump()));
      EXPECT_THAT(error, testing::AnyOf(0, EBADMSG)) << name;
      if ((error == 0) != one["valid"])
        differences.push_back(fmt::format("{}: {}", file, one["data"].dump()));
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
  for (const std::string& file : list_names(kSuite)) {
    if (!file.ends_with(".json")) continue;
    for (const SuiteJson& group : SuiteJson::parse(read_file(fs::path(kSuite) / file)))
      run_group(file, group);
  }
  // `[]` counts as an empty object too.
  EXPECT_THAT(differences,
              testing::UnorderedElementsAre("minProperties.json: []", "required.json: []", "type.json: []"));
  EXPECT_GT(saves, 10 * refused);
  RecordProperty("cases", fmt::format("{} saved, {} with a refused schema", saves, refused));
}

}  // namespace
}  // namespace storhfs::test
