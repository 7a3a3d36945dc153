#include "fusefs/control/loaded_file.h"

#include <algorithm>
#include <climits>

#include "fusefs/vfs/generated_file.h"

namespace storhfs {
namespace {

class LoadedHandle final : public Handle {
 public:
  explicit LoadedHandle(Saves& saves) : saves_(saves), bytes_(saves.draft_budget()) {}

  void write(const Caller& /*caller*/, std::uint64_t offset, std::string_view bytes) override {
    const Lock lock(mutex_);
    try {
      require_record_size(offset + bytes.size(), saves_.options().max_record_size + NAME_MAX);
      bytes_.write(offset, bytes);
    } catch (const Error&) {
      bytes_.resize(0);  // Half of a field's text would pass for the whole.
      throw;
    }
  }

  void flush(const Caller& caller, LockOwner /*closer*/) override {
    const Lock lock(mutex_);
    if (bytes_.size() == 0) return;
    bytes_.with_all([&](std::string_view all) {
      const std::string_view name = all.substr(0, all.find('\n'));
      const auto id = id_in_any_presentation(name);
      if (!id)
        throw Error(EINVAL, "the first line written to .storhfs/loaded must be the name of a record's file");
      const std::string text(all.substr(std::min(name.size() + 1, all.size())));
      saves_.authors().holdings.loaded(caller, *id,
                                       text.empty() ? nullptr : std::make_shared<Content>(FileStat(), text));
    });
  }

 private:
  Saves& saves_;
  Mutex mutex_;
  DraftBytes bytes_ GUARDED_BY(mutex_);
};

}  // namespace

Attributes LoadedFile::attributes() {
  return {identity_.applied_to(made_up_stat(volume_.store.os(), S_IFREG | 0222))};
}

std::unique_ptr<Handle> LoadedFile::open(const Caller& /*caller*/, int /*flags*/) {
  return std::make_unique<LoadedHandle>(volume_.writable());
}

}  // namespace storhfs
