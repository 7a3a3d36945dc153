#include "tests/support/whole_store.h"

#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

std::string with_our_commands(const std::string& script) {
  return "PATH=$(dirname " + program() + "):" + word(source_dir() / "mount-scripts") + ":$PATH\n" +
         "export RESTIC_PASSWORD=test RESTIC_CACHE_DIR=$PWD/cache BORG_BASE_DIR=$PWD/cache "
         "RCLONE_CONFIG=/dev/null\n" +
         script;
}

constexpr std::string_view kAsStorhSeesIt = R"(
  foreach (["pages", "crm/people"] as $name) {
    $store = new Storh\DocPerFileStore($root, $name);
    echo json_encode([$store->verify()["ok"], $store->indexes()->definitions()]), "\n";
    foreach ($store->stream() as $record) echo $record->id(), json_encode($record->data()), "\n";
  }
  $log = new Storh\SegmentedLogStore($root, "events");
  foreach ($log->stream() as $record) $events[$record->id()] = $record->data();
  ksort($events);
  echo json_encode($events), "\n";
  foreach (["jobs", ".hidden"] as $name) echo json_encode((new Storh\LogQueue($root, $name))->counts()), "\n";
)";

}  // namespace

void WholeStoreTest::SetUp() {
  EditingTest::SetUp();
  if (IsSkipped()) return;
  mount("-o unlink_delay=0");
  for (std::uint64_t number = 3; number < kPages; ++number)
    ASSERT_EQ(save(shown(nth_id(number)), page_text(number)), 0);
  shell(R"(
    rows() { seq "$1" | sed 's/.*/{"n":&}/'; }
    rows 5 | storhfs import root crm/people
    rows 6 | storhfs import root events --engine log
    rows 2 | storhfs import root metrics/partitions/2026-01 --engine log
    rows 7 | storhfs import root jobs --engine queue
    rows 3 | storhfs import root .hidden --engine queue
    mkdir mnt/empty mnt/plain
    echo '{"engine":"doc"}' >mnt/empty/.collection.json
    storhfs schema mnt/crm/people --apply
    storhfs schema mnt/events --apply
    cd mnt/jobs/pending; set -- *; mv "$1" "$2" ../processing/; mv "$3" "$4" ../done/)");
}

Finished WholeStoreTest::attempt(const std::string& script) const {
  return run(with_our_commands(prelude() + script), work.path());
}

std::string WholeStoreTest::shell(const std::string& script) const {
  return output_of(with_our_commands(prelude() + script), work.path());
}

void WholeStoreTest::expect_same_store(const fs::path& copy, const fs::path& copy_mount) const {
  const Finished compared = attempt("sync " + word(copy_mount) + "; diff -r mnt " + word(copy_mount) +
                                    "; storhfs verify " + word(copy));
  EXPECT_EQ(compared.status, 0) << compared.output;
  EXPECT_EQ(file_tree(copy / "pages/.storh/indexes/entries/eq"),
            file_tree(root / "pages/.storh/indexes/entries/eq"));
  EXPECT_THAT(list_names(copy / "jobs"), testing::ElementsAre("queue.lock", "queue.log"));
  EXPECT_TRUE(fs::exists(copy / ".hidden/queue.log"));
  EXPECT_FALSE(fs::exists(copy / "events/data"));
  if (!environment("STORH_SRC").empty()) {
    EXPECT_EQ(run_storh(copy, std::string(kAsStorhSeesIt)), run_storh(root, std::string(kAsStorhSeesIt)));
  }
}

}  // namespace storhfs::test
