#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "tests/support/application.h"
#include "tests/support/dice.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

class WithStorh : public StorhTest {};

TEST_F(WithStorh, BothWriteOneIndexedCollectionAtOnce) {
  mount().expect_warning("must be unique");
  Process application("exec " + storh_command(root, R"(
    $store = new DocPerFileStore($root, 'pages');
    $store->put(['slug' => 'taken']);
    echo "started\n";
    for ($n = 0; !file_exists("$root/../stop"); $n++) {
      $id = $store->put(['slug' => "app-$n", 'kind' => 'k' . $n % 3, 'status' => 'live', 'at' => $n % 3])->id();
      if ($n % 3 == 0) $store->delete($id);
      usleep(500);
    }
  )"));
  ASSERT_TRUE(eventually([&] { return !application.output().empty(); }));
  for (std::uint64_t step = 0; step < 120; ++step) {
    ASSERT_EQ(save(shown(nth_id(step % 40)), page_text(step % 40, step < 80 ? step % 3 : 7)), 0);
  }
  EXPECT_EQ(save(shown(nth_id(0)), record_text(nth_id(0), R"({"slug":"taken"})")), EBADMSG);
  do_in_pages("rm $OTHER; sync .");
  write_file(work / "stop", "");
  EXPECT_EQ(application.wait().status, 0) << application.output();
  EXPECT_EQ(run_storh(root, R"(
    $query = (new DocPerFileStore($root, 'pages'))->query();
    foreach ([$query->where('kind')->eq('k7'), $query->where('kind')->eq('k7')->where('status')->eq('live'),
              $query->where('at')->gte(7), $query->where('slug')->eq('page-5'), $query->where('rank')->eq(5)] as $each) {
      echo $each->explain()['plan'], ' ', $each->count(), ' ', count($each->get()), "\n";
    }
  )"),
            "index_scan 39 39\nindex_scan 39 39\nindex_scan 39 39\nindex_scan 1 1\nindex_scan 1 1\n");
}

TEST_F(WithStorh, ARunningApplicationSeesEachSaveAndItsSweepHarmsNone) {
  mount(open_to_application());
  EXPECT_EQ(run_storh(root, "$id = '" + nth_id(0).text() + "'; $path = '" + shown(nth_id(0)).string() + R"(';
    $store = new DocPerFileStore($root, 'pages');
    for ($n = 0; $n < 3; $n++) {
      echo $store->get($id)->data()['kind'];
      file_put_contents($path, str_replace("k$n", 'k' . ($n + 1), file_get_contents($path)));
      $store->repair();
    }
    echo $store->get($id)->data()['kind'];
  )"),
            "k0k1k2k3");
}

TEST_F(WithStorh, ARebuildGivesTheSameBytesForAnyValue) {
  Dice dice(9);
  const Names odd = {"null",
                     "true",
                     "-0.0",
                     "0",
                     "-7",
                     "\"\"",
                     R"("é\u2028/\"")",
                     "{}",
                     '"' + std::string(97, 'x') + '"',
                     "1e22",
                     "9223372036854775808"};
  const auto value = [&]() -> std::string {
    const auto number = std::bit_cast<double>(dice.bits());
    if (dice.one_in(3) || !std::isfinite(number)) return dice.pick(odd);
    if (dice.one_in(2))
      return fmt::format("{}.{}e{}", static_cast<int>(dice.below(2000)) - 1000, dice.below(1000),
                         static_cast<int>(dice.below(30)) - 12);
    return dice.one_in(2) ? fmt::format("{}", number)
                          : std::to_string(static_cast<std::int64_t>(dice.bits()));
  };
  for (std::uint64_t number = 3; number < 600; ++number) {
    pages.put(nth_id(number),
              record_text(nth_id(number),
                          fmt::format(R"({{"at":{0},"kind":{0},"status":{1}}})", value(), dice.pick(odd))));
  }
  EXPECT_EQ(run(program() + " verify " + word(root)).status, 1);
  output_of(program() + " reindex " + word(root) + " pages");
  const auto ours = file_tree(root / "pages/.storh/indexes");
  run_storh(root,
            "$store = new DocPerFileStore($root, 'pages'); $store->indexes()->sync(); $store->reindex();");
  const auto theirs = file_tree(root / "pages/.storh/indexes");
  EXPECT_EQ(ours.size(), theirs.size());
  for (const auto& [path, bytes] : theirs) ASSERT_TRUE(ours.contains(path) && ours.at(path) == bytes) << path;
}

}  // namespace
}  // namespace storhfs::test
