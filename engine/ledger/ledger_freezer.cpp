#include "engine/ledger/ledger_freezer.h"

#include <set>

#include "engine/format/layout.h"
#include "engine/format/schema/schema.h"
#include "engine/ledger/kept_times.h"
#include "engine/ledger/ledger.h"
#include "engine/ledger/limits.h"
#include "engine/snapshot/directory_mirror.h"
#include "engine/util/error.h"

namespace storhfs {
namespace {

class LedgerFreezer final : public Freezer {
 public:
  LedgerFreezer(Ledgers& ledgers, const Site& site, DirectoryMirror& top)
      : ledgers_(ledgers), site_(site), live_(ledgers.of(site)), top_(top) {
    const std::string directory = live_->format().files_directory();
    if (directory != site.collection) segments_.emplace(top.below(base_name(directory)));
    const auto files = current_files();
    const auto last = files && segments_ ? ledgers.root().stat_of(files->back().path) : std::nullopt;
    if (last && ledgers.root().os().wall_time() - last->mtime < ledger_limits::kQuietAfter)
      ledgers.keep(site)->catch_up();
  }

  void catch_up(const Caller& /*caller*/) override {
    link_schema();
    const std::string defining(base_name(live_->format().defining_file()));
    if (!segments_) {
      top_.follow(defining);
      return;
    }
    top_.link_files([&](std::string_view name) { return name == defining; });
    const LedgerFiles files = current_files();
    const bool changed = segments_->changed();
    if (!files) return;
    segments_->follow(std::string(base_name(files->back().path)));
    if (std::exchange(linked_, files) == files && !changed) return;
    std::set<std::string_view> sealed;
    for (const LedgerFile& file : *files) sealed.insert(base_name(file.path));
    sealed.erase(base_name(files->back().path));
    segments_->link_files([&](std::string_view name) { return sealed.contains(name); });
  }

  void finish() override {
    if (private_) private_->finish();
    if (!segments_) return;  // A queue's lines have times of their own.
    segments_->finish();
    if (live_->is_loaded()) keep_times(top_.to(), *ledgers_.format_in(top_.to(), site_), *live_);
  }

 private:
  void link_schema() {
    if (!private_ && ledgers_.root().stat_of(schema_path(site_.collection)))
      private_.emplace(top_.below(layout::kPrivate));
    if (private_ && private_->changed())
      private_->link_files([](std::string_view name) { return name == base_name(layout::kSchema); });
  }

  /// Null if the manifest is gone or refused. The snapshot then shows the same damage as the mount.
  [[nodiscard]] LedgerFiles current_files() const {
    return unless_it_fails_with({EIO, ENOENT, ESTALE}, [&] { return live_->format().files(); });
  }

  const Ledgers& ledgers_;
  Site site_;
  std::shared_ptr<Ledger> live_;
  DirectoryMirror& top_;
  std::optional<DirectoryMirror> segments_;
  std::optional<DirectoryMirror> private_;
  LedgerFiles linked_;
};

}  // namespace

std::unique_ptr<Freezer> make_ledger_freezer(Ledgers& ledgers, const Site& site, DirectoryMirror& top) {
  return std::make_unique<LedgerFreezer>(ledgers, site, top);
}

}  // namespace storhfs
