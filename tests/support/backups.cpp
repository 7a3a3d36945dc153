#include "tests/support/backups.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "tests/support/outside_ledger.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

/// Claiming changes the queue, so it is given a copy.
constexpr std::string_view kInStorhsOrder = R"(
  foreach (["pages", "crm/people"] as $name) {
    $store = new Storh\DocPerFileStore($root, $name);
    echo json_encode([$store->verify()["ok"], $store->indexes()->definitions()]), "\n";
    foreach ($store->stream() as $record) echo $record->id(), json_encode($record->data()), "\n";
  }
  foreach ((new Storh\SegmentedLogStore($root, "events"))->stream() as $record)
    echo $record->id(), json_encode($record->data()), "\n";
  $jobs = new Storh\LogQueue($root, "jobs");
  echo json_encode($jobs->counts()), "\n";
  while ($job = $jobs->claim()) echo $job->id(), json_encode($job->data()), "\n";
)";

/// Of the records in `shown`, by the last line that put each there.
Names order_in(const std::vector<fs::path>& files, const fs::path& shown) {
  Names order;
  for (const fs::path& file : files) {
    for (const std::string& line : fs::exists(file) ? framed_payloads(file) : Names()) {
      const std::string id = nlohmann::json::parse(line).at("id");
      std::erase(order, id);
      if (fs::exists(shown / (id + ".jsonc"))) order.push_back(id);
    }
  }
  return order;
}

std::vector<fs::path> segments_of(const fs::path& log) {
  const auto manifest = nlohmann::json::parse(read_file(log / "manifest.jsonc"));
  std::vector<fs::path> files;
  for (const auto& segment : manifest.at("sealed"))
    files.push_back(log / "segments" / segment.at("file").get<std::string>());
  files.push_back(log / "segments" / manifest.at("active").at("file").get<std::string>());
  return files;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, Reach reach) {
  return out << (reach == Reach::kLocal ? "Local" : "Remote");
}

void BackupTest::SetUp() {
  WholeStoreTest::SetUp();
  if (IsSkipped()) return;
  fs::create_directory(dest.parent_path());
  write_file(work / "bin/ssh", "#!/bin/sh\nshift; unset DIE_AFTER; exec sh -c \"$*\"\n");
  write_file(work / "bin/rsync", R"(#!/bin/bash
    [[ $1 == --server ]] || echo "$*" >>$WORK/calls
    [[ $* != *--delete-missing-args* ]] || exit 2  # As in one of Debian's releases.
    [[ -v DIE_AFTER && $1 == -a ]] || exec /usr/bin/rsync "$@"
    /usr/bin/rsync "$DIE_AFTER" "$@"; kill -9 $PPID)");
  output_of("chmod +x bin/*", work.path());
}

Finished BackupTest::with_dest(const std::string& script) const {
  return attempt(fmt::format("PATH=$WORK/bin:$PATH {}\n{}",
                             GetParam() == Reach::kLocal
                                 ? "DEST=disk/dest RSH="
                                 : "DEST=stand-in:$WORK/disk/dest RSH=--rsh=$WORK/bin/ssh",
                             script));
}

std::string BackupTest::contents_of(const fs::path& store) const {
  const fs::path copy = work / "looked-at";
  const fs::path shown = work / "looked-at.mnt";
  shell(fmt::format("rm -rf looked-at; rsync -aA --exclude=/.storhfs {}/ looked-at", word(store)));
  std::string text;
  {
    const Mount mounted_copy(copy, shown, "-o ro");
    text = output_of(R"(find . -printf '%p %M %u:%g\n' | sort; grep -r '' . | sort)", shown);
    text += output_of("stat -c '%n %a' pages/data", copy);
    text += fmt::format("{}\n{}\n", order_in(segments_of(copy / "events"), shown / "events"),
                        order_in({copy / "jobs/queue.log"}, shown / "jobs/pending"));
  }
  return environment("STORH_SRC").empty() ? text : text + run_storh(copy, std::string(kInStorhsOrder));
}

void BackupTest::expect_restores_exactly() const {
  EXPECT_THAT(with_dest("storhfs verify $DEST $RSH"), ends_with(0));
  ASSERT_THAT(restore(), ends_with(0));
  EXPECT_EQ(contents_of(work / "restored"), contents_of(root));
}

testing::Matcher<Finished> ends_with(int status, const std::string& says) {
  return testing::ResultOf(
      [](const Finished& finished) { return fmt::format("status {}: {}", finished.status, finished.output); },
      testing::AllOf(testing::StartsWith(fmt::format("status {}:", status)), testing::HasSubstr(says)));
}

}  // namespace storhfs::test
