#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "engine/util/mutex.h"
#include "fusefs/vfs/node.h"
#include "fusefs/vfs/types.h"

namespace storhfs {

/// Where a listing goes on after this record.
Cookie cookie_of(const RecordId& id);

/// An open directory: fixed first names, then records in id order, then other names in name order.
///
/// A cookie is made from the entry's name, not from its place. So it means the same to every reader, which
/// the kernel's shared cache of the listing needs, and it still works once the entry is gone.
class Listing : public Handle {
 public:
  struct Name {
    std::string text;
    mode_t type;
    std::uint64_t inode;
  };

  void list(Cookie after, EntrySink& sink) final;
  void work_ahead() final;
  [[nodiscard]] Resources footprint() final;

 protected:
  /// `first` is what follows "." and "..". `names` is what other_names() returns now.
  Listing(Identity self, Identity parent, const std::vector<Name>& first, std::vector<Name> names);

  /// For at_start().
  void set_first_names(const std::vector<Name>& first) REQUIRES(mutex_);

  /// How many ids it keeps a list of.
  [[nodiscard]] virtual std::size_t own_ids() const { return 0; }
  /// Sorted.
  virtual std::vector<Name> other_names() = 0;
  /// In order.
  virtual std::vector<RecordId> ids_after(const std::optional<RecordId>& /*after*/, std::size_t /*most*/) {
    return {};
  }
  virtual std::optional<RecordId> find_by_fingerprint(std::uint64_t /*fingerprint*/) { return std::nullopt; }
  virtual void append_record_name(const RecordId& id, std::string& name) const { id.append_file_name(name); }
  /// Empty to leave the record out.
  virtual std::optional<Entry> record_entry(const RecordId& /*id*/, bool /*with_node*/) {
    return std::nullopt;
  }
  /// record_entry() is likely to be asked next for this many records after `after`.
  virtual void expect(const RecordId& /*after*/, std::size_t /*count*/) {}
  virtual void at_start(bool /*rewound*/) REQUIRES(mutex_) {}
  /// Before the entries of each reply.
  virtual void at_reply() {}
  /// May throw, to end the listing with an error.
  virtual void at_end() {}

  Mutex mutex_;  ///< Held during every call of the virtual functions above.

 private:
  class Reply;

  void take_names(std::vector<Name> names) REQUIRES(mutex_);
  bool list_first(std::size_t from, Reply& reply) REQUIRES(mutex_);
  bool list_records(std::optional<RecordId> after, Reply& reply) REQUIRES(mutex_);
  void list_names(const std::string& after, Reply& reply) REQUIRES(mutex_);
  RecordId record_at(Cookie cookie) REQUIRES(mutex_);
  const std::string& name_at(Cookie cookie) REQUIRES(mutex_);

  bool started_ GUARDED_BY(mutex_) = false;
  bool more_records_ GUARDED_BY(mutex_) = false;
  std::vector<Name> first_ GUARDED_BY(mutex_);
  std::vector<RecordId> last_reply_ GUARDED_BY(mutex_);
  std::vector<Name> names_ GUARDED_BY(mutex_);
  std::unordered_map<Cookie, std::string> names_seen_ GUARDED_BY(mutex_);
};

/// The listing of a directory that has no records.
class NameListing final : public Listing {
 public:
  using Source = std::function<std::vector<Name>()>;

  NameListing(Identity self, Identity parent, Source source)
      : Listing(self, parent, {}, source()), source_(std::move(source)) {}

 private:
  std::vector<Name> other_names() override { return source_(); }

  Source source_;
};

}  // namespace storhfs
