#include <fmt/format.h>

#include "tests/support/application.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

struct RacingTool {
  std::string name;
  /// Sets the title of $R to tool-$n.
  std::string script;
};

std::ostream& operator<<(std::ostream& out, const RacingTool& tool) { return out << tool.name; }

std::vector<RacingTool> racing_tools() {
  return {{"sed", R"(sed -i "s/tool-[0-9]*/tool-$n/" $R)"},
          {"perl", R"(perl -i -pe "s/tool-\d+/tool-$n/" $R)"},
          {"jq", R"(jq ".data.title = \"tool-$n\"" $R > tmp && mv tmp $R)"},
          {"python", R"x(python3 -c "
import json, sys
record = json.load(open(sys.argv[1]))
record['data']['title'] = 'tool-$n'
with open(sys.argv[1], 'w') as file: json.dump(record, file)" $R)x"}};
}

class CountingLogins : public StorhTest, public testing::WithParamInterface<RacingTool> {};
INSTANTIATE_TEST_SUITE_P(Promise, CountingLogins, testing::ValuesIn(racing_tools()),
                         testing::PrintToStringParamName());

TEST_P(CountingLogins, NoBlindReverts) {
  const std::string open =
      fmt::format("$store = new DocPerFileStore($root, 'pages'); $id = '{}';", nth_id(0).text());
  run_storh(root,
            open + "$store->put(['title' => 'tool-0', 'logins' => 0] + $store->get($id)->data(), $id);");
  mount();
  Process application("exec " + storh_command(root, open + R"(
    for ($n = 0; $n < 1000; $n++) {
      $store->with_write_lock(function () use ($store, $id) {
        $data = $store->get($id)->data();
        $data['logins']++;
        $store->put($data, $id);
      });
      usleep(1000);
    }
    echo 'done';)"));
  std::size_t saves = 0;
  while (application.running()) do_in_pages(fmt::format("n={}; {}", ++saves, GetParam().script));
  EXPECT_EQ(application.wait().output, "done");
  EXPECT_GT(saves, 5);
  EXPECT_EQ(
      run_storh(root, open + "$data = $store->get($id)->data(); echo $data['logins'], ' ', $data['title'];"),
      fmt::format("1000 tool-{}", saves));
  EXPECT_EQ(errors(), "");
}

/// Many indexed records, of which the application writes every hundredth after a mistake.
class UndoingBesideStorh : public StorhTest {
 protected:
  void fill_store() override {
    std::string rows;
    for (std::uint64_t number = 3; number < count; ++number) rows += page_text(number);
    write_file(work / "rows", rows);
    output_of(program() + " import root pages rows; rm -r root/.storhfs", work.path());
  }

  void application_writes(const std::string& data) const {
    std::string ids;
    for (std::uint64_t number = 0; number < count; number += 100)
      ids += fmt::format("{} => '{}',", number, nth_id(number).text());
    run_storh(root, fmt::format("$store = new DocPerFileStore($root, 'pages'); foreach ([{}] as $n => "
                                "$id) $store->put({}, $id);",
                                ids, data));
  }
  /// How many records are live, are gone by our mistake, and have the application's field.
  [[nodiscard]] std::string counts() const {
    return run_storh(root, R"($store = new DocPerFileStore($root, 'pages');
        foreach (['live', 'wrong'] as $status) echo $store->query()->where('status')->eq($status)->count(), ' ';
        echo $store->query()->where('seen')->eq(true)->count(), $store->verify()['ok'] ? ' ok' : ' broken';)");
  }
  void undo_the_undo() const {
    do_in_pages(
        fmt::format("{0} undo . --op $({0} history . | grep -m1 'storhfs undo' | cut -c-16)", program()));
  }

  const std::uint64_t count = rounds(2000);
};

TEST_F(UndoingBesideStorh, EverythingCanBeUndoneAfterSed) {
  mount();
  do_in_pages(R"(sed -i 's/"status":"live"/"status":"wrong"/' *)");
  application_writes("$store->get($id)->data() + ['seen' => true]");
  do_in_pages(program() + " undo .");
  EXPECT_EQ(counts(), fmt::format("{} 0 {} ok", count, count / 100));
  undo_the_undo();
  EXPECT_EQ(counts(), fmt::format("0 {} {} ok", count, count / 100));
}

TEST_F(UndoingBesideStorh, EverythingCanBeUndoneAfterRm) {
  mount();
  do_in_pages("rm *; sync .");
  application_writes("['slug' => \"again-$n\", 'seen' => true]");
  const Finished undone = in_pages(program() + " undo . | tail -n 1; exit ${PIPESTATUS[0]}");
  EXPECT_EQ(undone.status, 1);
  EXPECT_THAT(undone.output, testing::HasSubstr(fmt::format("{} skipped", count / 100)));
  EXPECT_EQ(counts(), fmt::format("{} 0 {} ok", count - (count / 100), count / 100));
  EXPECT_EQ(stat_path(pages.path_of(nth_id(1))).uid, stat_path(root).uid);
  undo_the_undo();
  EXPECT_EQ(counts(), fmt::format("0 0 {} ok", count / 100));
}

}  // namespace
}  // namespace storhfs::test
