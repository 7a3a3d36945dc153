#include <dirent.h>
#include <fcntl.h>
#include <sys/statvfs.h>

#include <csignal>
#include <thread>

#include "engine/util/unique_fd.h"
#include "tests/support/mount.h"
#include "tests/support/race.h"

namespace storhfs::test {
namespace {

/// getdents through a small buffer, so that a listing can be stopped anywhere.
class SlowListing {
 public:
  explicit SlowListing(const fs::path& path)
      : fd_(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {}

  Names take(std::size_t count = SIZE_MAX) {
    Names names;
    while (names.size() < count) {
      dirent64 entry{};
      const ssize_t size = ::getdents64(fd_.get(), &entry, 64);  // Room for one record.
      EXPECT_GE(size, 0);
      if (size <= 0) break;
      seek(entry.d_off);
      const std::string name(std::data(entry.d_name));
      if (name != "." && name != "..") names.push_back(name);
    }
    return names;
  }
  [[nodiscard]] off_t tell() const { return ::lseek(fd_.get(), 0, SEEK_CUR); }
  void seek(off_t offset) const { ::lseek(fd_.get(), offset, SEEK_SET); }

 private:
  UniqueFd fd_;
};

Names tail_of(const Names& names, std::ptrdiff_t from) { return {names.begin() + from, names.end()}; }

class ReadingPromise : public MountTest, public testing::WithParamInterface<std::string> {
 protected:
  Mount& mount_watching() { return mount("-o poll_interval=0.02,watch=" + GetParam()); }
  [[nodiscard]] bool shows_size(const RecordId& id, std::uint64_t size) const {
    return eventually([&] { return fs::file_size(shown(id)) == size; });
  }
};

INSTANTIATE_TEST_SUITE_P(Watch, ReadingPromise, testing::Values("inotify", "poll"),
                         [](const auto& mode) { return mode.param; });

TEST_P(ReadingPromise, WholeVersions) {
  const std::vector ids = {nth_id(0), nth_id(1), nth_id(2)};
  for (const RecordId& id : ids) pages.put(id, versioned_record(id, 0));
  mount_watching();
  const std::jthread writer([&](const std::stop_token& stop) {
    for (std::uint64_t version = 1; !stop.stop_requested(); ++version) {
      pages.put(ids[version % 3], versioned_record(ids[version % 3], version));
    }
  });
  EXPECT_THAT(racing_reads(mnt / "pages", ids, rounds(6000)), testing::IsEmpty());
}

TEST_P(ReadingPromise, WholeVersionsOutliveAReplaceAndADelete) {
  const RecordId id = nth_id(0);
  const std::string large = record_text(id, "[\"" + std::string(3U << 20U, 'x') + "\"]");
  pages.put(id, large);
  mount_watching();
  const UniqueFd file(::open(shown(id).c_str(), O_RDONLY | O_CLOEXEC));
  pages.put(id, "short");
  ASSERT_TRUE(shows_size(id, 5));
  pages.remove(id);
  ASSERT_TRUE(eventually([&] { return !fs::exists(shown(id)); }));
  std::string bytes(large.size() + 1, '\0');
  bytes.resize(static_cast<std::size_t>(::read(file.get(), bytes.data(), bytes.size())));
  EXPECT_TRUE(bytes == large);
  EXPECT_TRUE(read_file("/proc/self/fd/" + std::to_string(file.get())) == large) << "as through /dev/stdin";
}

TEST_P(ReadingPromise, SoundListings) {
  pages.fill(600);
  mount_watching();
  const Names before = pages.expected_listing();
  SlowListing listing(mnt / "pages");
  ASSERT_EQ(listing.take(101).back(), before[100]);
  const off_t bookmark = listing.tell();
  listing.take(300);
  for (std::uint64_t number = 50; number < 450; ++number) pages.remove(nth_id(number));
  EXPECT_EQ(list_names(mnt / "pages"), pages.expected_listing());
  EXPECT_EQ(listing.take(), tail_of(before, 451));
  listing.seek(bookmark);
  EXPECT_THAT(listing.take(), testing::IsSupersetOf(tail_of(before, 451)));
  listing.seek(0);
  EXPECT_EQ(listing.take(), pages.expected_listing());
}

TEST_P(ReadingPromise, SoundListingsForAReaderThatStartsDuringAnothers) {
  pages.fill(600);
  pages.remove(nth_id(200));
  mount_watching();
  SlowListing early(mnt / "pages");
  early.take(400);
  pages.put(nth_id(200));
  SlowListing late(mnt / "pages");
  late.take(10);
  early.take();
  EXPECT_EQ(late.take(), tail_of(pages.expected_listing(), 10));
}

TEST_P(ReadingPromise, SoundListingsUnderChurn) {
  pages.fill(500);
  const Names steady = pages.expected_listing();
  mount_watching();
  const std::jthread writer([&](const std::stop_token& stop) {
    for (std::uint64_t step = 0; !stop.stop_requested(); ++step) {
      pages.put(nth_id(step % 500));
      pages.put(nth_id(1000 + step));
      pages.remove(nth_id(1000 + step - std::min<std::uint64_t>(step, 20)));
    }
  });
  for (int round = 0; round < 20; ++round) {
    const Names names = list_names(mnt / "pages");
    ASSERT_EQ(std::ranges::adjacent_find(names, std::greater_equal()), names.end());
    ASSERT_TRUE(std::ranges::includes(names, steady));
  }
}

TEST_P(ReadingPromise, Live) {
  pages.fill(3);
  EXPECT_EQ(mount_watching().watch_mode(), GetParam());
  output_of("ls -lR", mnt);
  pages.put(nth_id(0), "replaced");
  pages.remove(nth_id(1));
  pages.put(nth_id(9));
  EXPECT_EQ(read_file(shown(nth_id(0))), "replaced");
  EXPECT_EQ(list_names(mnt / "pages"), pages.expected_listing());
  EXPECT_TRUE(shows_size(nth_id(0), 8));
  EXPECT_TRUE(eventually([&] { return !fs::exists(shown(nth_id(1))); }));

  fs::create_directories(root / "crm/people");
  EXPECT_EQ(list_names(mnt), Names({"crm", "pages"}));
  EXPECT_EQ(list_names(mnt / "crm/people"), Names());
  const OutsideWriter people(root / "crm/people");
  people.put(nth_id(4));
  EXPECT_EQ(list_names(mnt / "crm/people"), people.expected_listing());
  fs::remove_all(root / "crm");
  EXPECT_TRUE(eventually([&] { return !fs::exists(mnt / "crm"); }));
}

TEST_P(ReadingPromise, LiveWhenADirectoryIsSwapped) {
  pages.fill(40);
  mount_watching();
  const fs::path bucket = fs::relative(pages.path_of(nth_id(0)).parent_path(), work.path());
  std::uint64_t size = 1;
  for (const fs::path& swapped :
       {bucket, fs::path("root/pages/data"), fs::path("root/pages"), fs::path("root")}) {
    output_of("ls -lR", mnt);
    output_of("cp -a " + word(swapped) + " new; mv " + word(swapped) + " old; mv new " + word(swapped),
              work.path());
    for (int round = 0; round < 2; ++round) {  // The second change is seen only by a renewed watch.
      pages.put(nth_id(0), std::string(++size, 'x'));
      ASSERT_TRUE(shows_size(nth_id(0), size)) << swapped;
    }
    pages.put(nth_id(100 + size));
    EXPECT_EQ(list_names(mnt / "pages"), pages.expected_listing()) << swapped;
    fs::remove_all(work / "old");
  }
}

TEST_P(ReadingPromise, SteadyIdentity) {
  pages.fill(300);
  OutsideWriter(root / "twin").fill(300);
  mount_watching();
  const std::string inodes = output_of("find . -printf '%i %p\\n'", mnt);
  EXPECT_EQ(output_of("find . -printf '%i\\n' | sort | uniq -d", mnt), "");
  pages.put(nth_id(0), "saved");
  ASSERT_TRUE(shows_size(nth_id(0), 5));
  EXPECT_EQ(output_of("find . -size +0 -printf '%i %p\\n'", mnt), inodes);
  mount_watching();
  EXPECT_EQ(output_of("find . -printf '%i %p\\n'", mnt), inodes);
}

TEST_P(ReadingPromise, SteadyIdentityOfDirectoryTimesAndDiskUse) {
  pages.fill(50);
  mount_watching();
  WallTime before = stat_path(mnt / "pages").mtime;
  for (std::uint64_t number = 0; number < 6; ++number) {
    if (number % 2 == 0) {
      pages.remove(nth_id(number));
    } else {
      pages.put(nth_id(number - 1));
    }
    list_names(mnt / "pages");
    EXPECT_GT(stat_path(mnt / "pages").mtime, std::exchange(before, stat_path(mnt / "pages").mtime));
  }
  const std::string du = "du -sk pages --exclude=.storh --exclude=.collection.json";
  EXPECT_EQ(output_of(du, mnt), output_of(du, root));
  EXPECT_EQ(fs::space(mnt).capacity, fs::space(root).capacity);
}

TEST_F(MountTest, LiveAfterAnInotifyOverflow) {
  pages.fill(3);
  Mount& mounted = mount();
  output_of("ls -lR", mnt);
  const auto queue_limit = std::stoul(read_file("/proc/sys/fs/inotify/max_queued_events"));
  if (queue_limit > 2'000'000) GTEST_SKIP() << "inotify's queue is too long to overflow";
  mounted.daemon().signal(SIGSTOP);
  const fs::path bucket = pages.path_of(nth_id(0)).parent_path();
  write_file(bucket / "a", "");
  for (std::size_t events = 0; events < 2 * queue_limit; events += 4) {
    fs::rename(bucket / "a", bucket / "b");
    fs::rename(bucket / "b", bucket / "a");
  }
  pages.put(nth_id(1), "lost");
  pages.remove(nth_id(2));
  pages.put(nth_id(7));
  mounted.daemon().signal(SIGCONT);
  EXPECT_TRUE(
      eventually([&] { return fs::file_size(shown(nth_id(1))) == 4 && !fs::exists(shown(nth_id(2))); }));
  EXPECT_EQ(list_names(mnt / "pages"), pages.expected_listing());
  EXPECT_GE(mounted.counter("/watch/overflows"), 1);
}

TEST_F(MountTest, LiveForAChmodAndARewriteInPlace) {
  pages.fill(1);
  mount();
  output_of("ls -lR; cat pages/*", mnt);
  write_file(pages.path_of(nth_id(0)), "in place");
  fs::permissions(pages.path_of(nth_id(0)), fs::perms(0600));
  EXPECT_EQ(read_file(shown(nth_id(0))), "in place");
  EXPECT_TRUE(eventually([&] { return stat_path(shown(nth_id(0))).permissions() == 0600; }));
}

}  // namespace
}  // namespace storhfs::test
