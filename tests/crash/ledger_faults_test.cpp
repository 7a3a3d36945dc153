// A failure, and a crash, at every OS call of each change to a log or a queue.
#include <gmock/gmock.h>
#include "engine/collection/collection_writer.h"
#include "engine/durable/journal.h"
#include "engine/ledger/ledger.h"
#include "engine/store/engines.h"
#include "engine/store/workspace.h"
#include "tests/support/crash_os.h"
#include "tests/support/indexed_store.h"
#include "tests/support/outside_ledger.h"
#include "tests/support/process.h"

namespace storhfs::test {
namespace {

struct LedgerChange {
  std::string name;
  Site site;
  std::function<void(CollectionWriter&)> change;
  /// Record 0's state and data.
  std::string after;
};

std::ostream& operator<<(std::ostream& out, const LedgerChange& change) { return out << change.name; }

std::vector<LedgerChange> ledger_changes() {
  const auto saving = [](const std::string& data) {
    return [data](CollectionWriter& writer) {
      commit_one(writer, Caller(), {nth_id(0), Put{record_text(nth_id(0), data)}});
    };
  };
  const auto removing = [](CollectionWriter& writer) { commit_one(writer, Caller(), {nth_id(0), Remove{}}); };
  const auto claiming = [](CollectionWriter& writer) {
    if (writer.stat(nth_id(0))) {
      commit_one(writer, Caller(), {nth_id(0), MoveToState{"processing"}});
    } else {
      writer.recover(Caller());
    }
  };
  const std::string large = R"({"a":")" + std::string(400, 'x') + "\"}";
  const Site log{Engine::kLog, "c"};
  const Site pending{Engine::kQueue, "c", "pending"};
  return {{"Put", log, saving("[]"), "0[]"},
          {"PutAndRoll", log, saving(large), "0" + large},
          {"Delete", log, removing, ""},
          {"Enqueue", pending, saving(R"({"b":2})"), R"(0{"b":2})"},
          {"Claim", pending, claiming, R"(1{"a":1})"},
          {"Drop", pending, removing, ""}};
}

/// As InjectedFault, for logs and queues. Each starts with a torn tail to cut.
class LedgerFault : public testing::TestWithParam<LedgerChange> {
 protected:
  struct Opened {
    Opened(Os& os, const fs::path& path) : root(Directory::open_root(os, path)) {}

    std::string state() {
      const auto ledger = workspace.ledgers().of(GetParam().site);
      ledger->catch_up();
      const auto found = ledger->find(nth_id(0));
      if (!found) return "";
      const std::string text = ledger->open(found->state, nth_id(0))->read_all();
      return std::to_string(found->state) + text.substr(52, text.size() - 54);
    }

    Directory root;
    Workspace workspace{root};
    std::unique_ptr<CollectionWriter> writer =
        traits_of(GetParam().site.engine).make_writer(workspace, GetParam().site, {400});
  };

  fs::path fresh_store() {
    fs::path root = work / std::to_string(++copies);
    if (GetParam().site.engine == Engine::kLog) {
      const OutsideLog log(root / "c");
      log.put(nth_id(0));
      append_file(log.active(), "99\t0");
    } else {
      queue_event(root / "c", "enqueue", nth_id(0), R"(,"payload":{"a":1})");
      append_file(root / "c/queue.log", "99\t0");
    }
    return root;
  }

  static testing::Matcher<std::string> outcome(bool acknowledged) {
    return testing::AnyOf(GetParam().after, acknowledged ? GetParam().after : R"(0{"a":1})");
  }

  void expect_healed(const DiskImage& image, bool acknowledged) {
    const fs::path root = work / "cut";
    fs::remove_all(root);
    write_image(image, root);
    UnsyncedOs os;
    Opened store(os, root);
    const bool journaled =
        !Journal::collections(store.root, [](const Error& error) { FAIL() << error.what(); }).empty();
    if (journaled) store.writer->recover(Caller());
    EXPECT_THAT(store.state(), outcome(acknowledged));
    EXPECT_THAT(store_problems(root, "c", false), testing::IsEmpty());
    for (const auto& [path, bytes] : journaled ? file_tree(root / "c") : DiskImage()) {
      EXPECT_FALSE(path.ends_with(".new")) << path;
      EXPECT_TRUE(bytes.empty() || bytes.ends_with('\n') || bytes.ends_with('}')) << path;
    }
  }

  TempDir work;
  int copies = 0;
};

INSTANTIATE_TEST_SUITE_P(Promise, LedgerFault, testing::ValuesIn(ledger_changes()),
                         [](const auto& change) { return change.param.name; });

TEST_P(LedgerFault, CrashesHeal) {
  const fs::path root = fresh_store();
  CrashOs os(root);
  Dice dice(7);
  std::map<DiskImage, bool> images;
  Opened store(os, root);
  os.before_call = [&](OsCall what, int /*fd*/) {
    if (what < OsCall::kWrite) return 0;
    for (const DiskImage& image : os.crash_images(dice)) images.emplace(image, false);
    return 0;
  };
  GetParam().change(*store.writer);
  os.before_call = nullptr;
  for (const DiskImage& image : os.crash_images(dice)) images[image] = true;
  ASSERT_GT(images.size(), 5);
  for (const auto& [image, acknowledged] : images) {
    expect_healed(image, acknowledged);
    ASSERT_FALSE(HasFailure()) << testing::PrintToString(image);
  }
}

TEST_P(LedgerFault, AFailureAtAnyCallIsReportedAndHarmless) {
  Dice dice(8);
  for (int failing = 0;; ++failing) {
    const fs::path root = fresh_store();
    CrashOs os(root);
    Opened store(os, root);
    int calls = 0;
    os.before_call = [&](OsCall /*what*/, int /*fd*/) {
      const int call = calls++;
      return call == failing || (call > failing && failing % 2 == 1) ? ENOSPC : 0;
    };
    const int error = errno_of([&] { GetParam().change(*store.writer); });
    os.before_call = nullptr;
    if (calls <= failing) break;
    EXPECT_THAT(store.state(), outcome(error == 0));

    GetParam().change(*store.writer);
    expect_healed(*os.crash_images(dice).begin(), true);
    ASSERT_FALSE(HasFailure()) << "at call " << failing;
  }
}

}  // namespace
}  // namespace storhfs::test
