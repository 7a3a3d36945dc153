// The core against a model, with an outside writer. Events and invalidations are delayed at random, so the
// promises are checked in the gaps as well as once everything has arrived.
#include <gmock/gmock.h>

#include <list>

#include "tests/support/dice.h"
#include "tests/support/fake_kernel.h"
#include "tests/support/outside_writer.h"
#include "tests/support/process.h"

namespace storhfs::test {
namespace {

class ReaderModel {
 public:
  explicit ReaderModel(std::uint64_t seed)
      : dice_(seed),
        writer_(work_ / "root/a/b"),
        owned_kernel_(std::make_unique<FakeKernel>(
            work_ / "root", WatchOptions{.mode = seed % 2 == 0 ? WatchMode::kInotify : WatchMode::kPoll},
            FilesystemOptions{.cache = {.shards = 2, .bytes = seed % 3 == 0 ? 4096U : 1U << 20U}})) {}

  void step() {
    using Step = void (ReaderModel::*)();
    constexpr auto kSteps = std::to_array<Step>(
        {&ReaderModel::put, &ReaderModel::put, &ReaderModel::put, &ReaderModel::remove, &ReaderModel::open,
         &ReaderModel::open, &ReaderModel::close, &ReaderModel::start_listing, &ReaderModel::go_on_listing,
         &ReaderModel::go_on_listing, &ReaderModel::go_on_listing, &ReaderModel::disturb});
    (this->*dice_.pick(kSteps))();
  }

  void finish() {
    check_settled();
    while (!files_.empty()) close();
    while (!listings_.empty()) go_on_listing();
    kernel_.shrink();
    EXPECT_EQ(kernel_.volume().kernel.nodes.size(), 1);
    EXPECT_EQ(kernel_.volume().kernel.handles.size(), 0);
  }

 private:
  struct Reader {
    FakeKernel::OpenFile file;
    std::string bytes;
  };
  struct Lister {
    FakeKernel::OpenFile directory;
    std::set<std::string> must_have;
    std::vector<FakeKernel::Listed> seen;
  };
  static constexpr std::uint64_t kIds = 40;

  static fs::path path_of(const RecordId& id) { return "a/b/" + id.file_name(); }
  RecordId some_id() { return nth_id(dice_.below(kIds)); }

  void put_record(const RecordId& id) { writer_.put(id, records_[id] = versioned_record(id, ++version_)); }
  void put() { put_record(some_id()); }

  void remove() {
    const RecordId id = some_id();
    writer_.remove(id);
    records_.erase(id);
    for (Lister& lister : listings_) lister.must_have.erase(id.file_name());
  }

  void open() {
    const RecordId id = some_id();
    if (!records_.contains(id)) {
      if (errno_of([&] { kernel_.close(kernel_.open(path_of(id))); }) != ENOENT)
        ADD_FAILURE() << "opened a removed record";
      return;
    }
    std::set<std::string> allowed = {records_[id]};
    kernel_.before_open = [&] {
      if (dice_.one_in(2)) put_record(id);
      allowed.insert(records_[id]);
    };
    const auto file = kernel_.open(path_of(id));
    kernel_.before_open = nullptr;
    files_.push_back({file, kernel_.read(file)});
    EXPECT_TRUE(allowed.contains(files_.back().bytes));
  }

  void close() {
    if (files_.empty()) return;
    const Reader& reader = files_.front();
    EXPECT_EQ(kernel_.read(reader.file), reader.bytes);
    EXPECT_EQ(kernel_.fstat(reader.file.node).size, reader.bytes.size());
    kernel_.close(reader.file);
    files_.pop_front();
  }

  void start_listing() {
    if (listings_.size() == 3) return;
    listings_.push_back({kernel_.open_directory("a/b"), {}, {}});
    for (const auto& [id, bytes] : records_) listings_.back().must_have.insert(id.file_name());
  }

  void go_on_listing() {
    if (listings_.empty()) return;
    listings_.splice(listings_.begin(), listings_, std::prev(listings_.end()));
    Lister& lister = listings_.front();
    if (dice_.one_in(8)) lister.seen.resize(dice_.below(lister.seen.size() + 1));  // seekdir or rewinddir
    const auto page = kernel_.list(
        lister.directory, lister.seen.empty() ? Cookie::kStart : lister.seen.back().next, 1 + dice_.below(9));
    lister.seen.insert(lister.seen.end(), page.begin(), page.end());
    if (!page.empty()) return;
    Names names;
    for (const auto& entry : lister.seen) names.push_back(entry.name);
    EXPECT_EQ(std::ranges::adjacent_find(names, std::greater_equal()), names.end())
        << "out of order, or twice";
    EXPECT_TRUE(std::ranges::includes(names, lister.must_have));
    kernel_.close(lister.directory);
    listings_.pop_front();
  }

  void disturb() {
    switch (dice_.below(6)) {
      case 0:
        kernel_.handle_events();
        break;
      case 1:
        kernel_.apply_invalidations();
        break;
      case 2:
        kernel_.shrink([&] { return dice_.one_in(4); });
        break;
      case 3:
        kernel_.pass_time(std::chrono::seconds(3));
        break;
      case 4:
        kernel_.volume().store.watcher().renew_all();
        break;
      default:
        check_settled();
        break;
    }
  }

  void check_settled() {
    kernel_.settle();
    for (std::uint64_t number = 0; number < kIds; ++number) {
      const RecordId id = nth_id(number);
      if (!records_.contains(id)) {
        EXPECT_EQ(errno_of([&] { kernel_.stat(path_of(id)); }), ENOENT);
        continue;
      }
      const FileStat stat = kernel_.stat(path_of(id));
      EXPECT_EQ(stat.size, records_[id].size());
      EXPECT_EQ(stat.inode, inodes_.try_emplace(id, stat.inode).first->second);
    }
    const Names names = kernel_.list_whole("a/b");
    EXPECT_EQ(names, writer_.expected_listing());
  }

  Dice dice_;
  TempDir work_;
  OutsideWriter writer_;
  std::unique_ptr<FakeKernel> owned_kernel_;
  FakeKernel& kernel_ = *owned_kernel_;
  std::uint64_t version_ = 0;
  std::map<RecordId, std::string> records_;
  std::map<RecordId, std::uint64_t> inodes_;
  std::list<Reader> files_;
  std::list<Lister> listings_;
};

class ReaderModelTest : public testing::TestWithParam<std::uint64_t> {};
INSTANTIATE_TEST_SUITE_P(Seeds, ReaderModelTest, testing::Range<std::uint64_t>(0, 6));

TEST_P(ReaderModelTest, KeepsItsPromisesAndEndsWithNoNodes) {
  ReaderModel model(GetParam());
  for (int step = 0; step < 3000 && !HasFailure(); ++step) model.step();
  model.finish();
}

}  // namespace
}  // namespace storhfs::test
