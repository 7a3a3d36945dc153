// A failure, and a crash, at every OS call of each kind of change.
#include <gmock/gmock.h>

#include "engine/documents/document_writer.h"
#include "tests/support/crash_os.h"
#include "tests/support/indexed_store.h"
#include "tests/support/storh.h"

namespace storhfs::test {
namespace {

using testing::IsEmpty;

/// Record 0's bytes, or "" if it is not there.
using RecordBytes = std::string;

struct Scenario {
  std::string name;
  RecordBytes before;
  RecordBytes after;
  std::function<void(DocumentWriter&)> change;
};

std::ostream& operator<<(std::ostream& out, const Scenario& scenario) { return out << scenario.name; }

std::vector<Scenario> scenarios() {
  const auto setting = [](const RecordBytes& version) {
    return [version](DocumentWriter& writer) {
      commit_one(writer, Caller(),
                 version.empty() ? Mutation{nth_id(0), Remove{}} : Mutation{nth_id(0), Put{version}});
    };
  };
  const RecordBytes moved =
      record_text(nth_id(0), R"({"slug":"moved","kind":"k1","status":"live","at":1,"rank":77})");
  return {{"Edit", page_text(0), moved, setting(moved)},
          {"Insert", "", moved, setting(moved)},
          {"Delete", page_text(0), "", setting("")},
          {"ChangeIndexes", page_text(0), page_text(0), [](DocumentWriter& writer) {
             writer.describe(Caller(), {Engine::kDocuments, {{"at"}, {"kind", false, true}}});
           }}};
}

struct OpenStore {
  OpenStore(Os& os, const fs::path& path, const std::string& collection = "pages")
      : root(Directory::open_root(os, path)), writer(tree, collection) {}

  Directory root;
  DurableTree tree{root};
  DocumentWriter writer;
};

class InjectedFault : public testing::TestWithParam<Scenario> {
 protected:
  InjectedFault() {
    make_indexed_pages(work / "start", 2);
    OpenStore store(quick, work / "start");
    if (GetParam().before.empty()) commit_one(store.writer, Caller(), {nth_id(0), Remove{}});
    if (GetParam().before.empty()) fs::remove(record_in(work / "start").parent_path());
  }

  static fs::path record_in(const fs::path& root) { return OutsideWriter(root / "pages").path_of(nth_id(0)); }
  static RecordBytes version_in(const fs::path& root) {
    return fs::exists(record_in(root)) ? read_file(record_in(root)) : "";
  }

  fs::path fresh_store() {
    fs::path root = work / std::to_string(++copies);
    fs::copy(work / "start", root, fs::copy_options::recursive);
    return root;
  }

  /// Starts again, as a mount does.
  void expect_healed(const fs::path& root, const testing::Matcher<RecordBytes>& version) {
    OpenStore store(quick, root);
    if (!Journal::collections(store.root, [](const Error& error) { FAIL() << error.what(); }).empty())
      store.writer.recover(Caller());
    EXPECT_THAT(version_in(root), version);
    EXPECT_THAT(store_problems(root, "pages", false), IsEmpty());
    for (const auto& [path, bytes] : file_tree(root / "pages/data"))
      EXPECT_TRUE(path.ends_with(".jsonc")) << path;
  }

  /// Each with whether the change had been acknowledged.
  std::vector<std::pair<fs::path, bool>> crashed_stores() {
    const fs::path root = fresh_store();
    CrashOs os(root);
    Dice dice(7);
    std::map<DiskImage, bool> images;
    OpenStore store(os, root);
    os.before_call = [&](OsCall what, int /*fd*/) {
      // Between two calls that change nothing, a crash leaves the same.
      if (what < OsCall::kWrite) return 0;
      for (const DiskImage& image : os.crash_images(dice)) images.emplace(image, false);
      return 0;
    };
    GetParam().change(store.writer);
    os.before_call = nullptr;
    for (const DiskImage& image : os.crash_images(dice)) images[image] = true;
    std::vector<std::pair<fs::path, bool>> stores;
    for (const auto& [image, acknowledged] : images) {
      write_image(image, stores.emplace_back(work / std::to_string(++copies), acknowledged).first);
    }
    return stores;
  }

  static testing::Matcher<RecordBytes> outcome(bool acknowledged) {
    return testing::AnyOf(GetParam().after, acknowledged ? GetParam().after : GetParam().before);
  }

  TempDir work;
  UnsyncedOs quick;
  int copies = 0;
};

INSTANTIATE_TEST_SUITE_P(Promise, InjectedFault, testing::ValuesIn(scenarios()),
                         [](const auto& scenario) { return scenario.param.name; });

TEST_P(InjectedFault, CrashesHeal) {
  const auto stores = crashed_stores();
  ASSERT_GT(stores.size(), 10);
  for (const auto& [root, acknowledged] : stores) {
    expect_healed(root, outcome(acknowledged));
    ASSERT_FALSE(HasFailure()) << testing::PrintToString(file_tree(root));
  }
}

TEST_P(InjectedFault, RecoveryKeepsWhatStorhWroteAfterTheCrash) {
  REQUIRE_STORH();
  const auto stores = crashed_stores();
  const auto in_each = [&](const std::string& code) {
    std::string roots;
    for (const auto& [root, acknowledged] : stores) roots += "'" + root.string() + "',";
    return run_storh("/", "foreach ([" + roots +
                              "] as $root) { $store = new DocPerFileStore($root, 'pages'); " + code + " }");
  };
  in_each("$store->put(['slug' => 'later', 'kind' => 'k2', 'status' => 'live', 'at' => 2], '" +
          nth_id(0).text() + "');");
  for (const auto& [root, acknowledged] : stores) expect_healed(root, testing::HasSubstr("later"));
  EXPECT_EQ(in_each(R"($all = $store->query()->where('at')->gte(0);
                       if (!$store->verify()['ok'] || $all->count() != 2 || count($all->get()) != 2) echo $root, "\n";)"),
            "");
}

TEST_P(InjectedFault, AFailureAtAnyCallIsReportedAndHarmless) {
  Dice dice(8);
  for (int failing = 0;; ++failing) {
    const fs::path root = fresh_store();
    CrashOs os(root);
    OpenStore store(os, root);
    int calls = 0;
    // Once, or as a disk that has died: from then on.
    os.before_call = [&](OsCall /*what*/, int /*fd*/) {
      const int call = calls++;
      return call == failing || (call > failing && failing % 2 == 1) ? EIO : 0;
    };
    const int error = errno_of([&] { GetParam().change(store.writer); });
    os.before_call = nullptr;
    if (calls <= failing) break;
    EXPECT_THAT(error, testing::AnyOf(0, EIO));
    EXPECT_THAT(version_in(root), outcome(error == 0));

    // Saving again works, and is as durable as if nothing had happened.
    GetParam().change(store.writer);
    EXPECT_THAT(store_problems(root, "pages", false), IsEmpty());
    write_image(*os.crash_images(dice).begin(), work / "cut");
    expect_healed(work / "cut", outcome(true));
    fs::remove_all(work / "cut");
    ASSERT_FALSE(HasFailure()) << "at call " << failing;
  }
}

}  // namespace
}  // namespace storhfs::test
