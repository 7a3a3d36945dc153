// Fields whose names PHP takes for numbers.

#include "tests/support/beside_application.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class NumberNamedFields : public BesideApplication {
 protected:
  void fill_store() override { OutsideWriter(root / "years").put(nth_id(0)); }

  [[nodiscard]] int index(const std::string& definitions) const {
    return save(mnt / "years/.collection.json", R"({"engine":"doc","indexes":[)" + definitions + "]}");
  }

  const Names harmless = {R"({"field":"2024"})", R"({"field":"1e3"},{"field":"title"})",
                          R"({"field":"1e3"},{"field":"010","unique":true})",
                          R"({"field":"1e3","range":true})", R"({"field":"2024a"},{"field":"y2024"})"};
};

TEST_F(NumberNamedFields, AreRefusedWhereStorhWouldThrow) {
  mount().expect_warning("refused");
  const std::string before = read_file(mnt / "years/.collection.json");
  for (const auto& [name, definitions] : std::vector<std::pair<std::string, std::string>>{
           {"2024", R"({"field":"2024"},{"field":"title"})"},
           {"2024", R"({"field":"slug","unique":true},{"field":"2024"})"},
           {"2024", R"({"field":"2024","unique":true},{"field":"at","range":true})"},
           {"2024", R"({"field":"2024","range":true})"},
           {"-57", R"({"field":"-57"},{"field":"title"})"},
           {"1e3", R"({"field":"1e3"},{"field":"010"})"}}) {
    SCOPED_TRACE(definitions);
    const std::size_t told = errors().size();
    EXPECT_EQ(index(definitions), EBADMSG);
    const std::string reason = errors().substr(told);
    EXPECT_THAT(reason.substr(0, reason.find("(kept as")), AllOf(HasSubstr(name), HasSubstr("number")));
    EXPECT_EQ(read_file(mnt / "years/.collection.json"), before);
  }
}

TEST_F(NumberNamedFields, AreAcceptedElsewhere) {
  mount();
  for (const std::string& definitions : harmless) EXPECT_EQ(index(definitions), 0) << definitions;
}

TEST_F(NumberNamedFields, LetStorhPutWhereTheyAreAccepted) {
  REQUIRE_STORH();
  mount();
  for (const std::string& definitions : harmless) {
    ASSERT_EQ(index(definitions), 0) << definitions;
    const Finished put = run(storh_command(root, R"($store = new DocPerFileStore($root, 'years');
      $data = ['2024' => 1, '1e3' => 2, '010' => uniqid(), 'title' => 't', '2024a' => 3, 'y2024' => 4];
      $store->put(['title' => 'u'] + $data, $store->put($data)->id());)"));
    EXPECT_EQ(put.output, "") << definitions;
  }
}

}  // namespace
}  // namespace storhfs::test
