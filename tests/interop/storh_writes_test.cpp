#include "tests/support/application.h"
#include "tests/support/race.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

class StorhWrites : public MountTest {
 protected:
  void SetUp() override {
    MountTest::SetUp();
    REQUIRE_STORH();
    hand_to_application(root);
  }
};

TEST_F(StorhWrites, ReadsRacingPutAreWhole) {
  const std::vector ids = {nth_id(0), nth_id(1)};
  for (const RecordId& id : ids) pages.put(id, versioned_record(id, 0));
  mount();
  const Process writer("exec " +
                       storh_command(root, "$ids = ['" + ids[0].text() + "', '" + ids[1].text() + R"('];
    $store = new DocPerFileStore($root, 'pages');
    for ($v = 1; ; $v++) $store->put(['v' => $v, 'fill' => str_repeat(chr(97 + $v % 26), $v * 7919 % 9000)], $ids[$v % 2]);
  )"));
  EXPECT_THAT(racing_reads(mnt / "pages", ids, rounds(100'000)), testing::IsEmpty());
}

TEST_F(StorhWrites, ANewCollectionShowsAsStorhStreamsIt) {
  mount();
  list_names(mnt);
  const std::string streamed = run_storh(root, R"(
    $store = new DocPerFileStore($root, 'crm/people');
    $store->indexes()->define_field('email', unique: true)->sync();
    for ($n = 0; $n < 200; $n++) {
      $id = $store->put(['email' => "p$n@example.com"], $n % 9 ? null : strtoupper(UuidV7::generate()))->id();
      if ($n % 7 == 0) $store->delete($id);
    }
    foreach ((new DocPerFileStore($root, 'crm/people'))->stream() as $record) echo $record->id(), ".jsonc\n";
  )");
  EXPECT_EQ(output_of("ls -U crm/people", mnt), streamed);
  EXPECT_EQ(read_file(mnt / "crm/people/.collection.json"),
            "{\"engine\":\"doc\",\"indexes\":[{\"field\":\"email\",\"unique\":true,\"range\":false}]}\n");
}

}  // namespace
}  // namespace storhfs::test
