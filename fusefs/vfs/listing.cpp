#include "fusefs/vfs/listing.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "engine/util/error.h"

namespace storhfs {
namespace {

// Small cookies count the first names. The others carry a tag and a hash.
constexpr std::uint64_t kRecordTag = std::uint64_t{1} << 62U;
constexpr std::uint64_t kNameTag = std::uint64_t{1} << 61U;

Cookie cookie_of(const std::string& name) { return Cookie{kNameTag | strong_hash(name) >> 3U}; }

Error unknown_cookie() { return {ESTALE, "a listing was resumed at a position that is not known"}; }

}  // namespace

Cookie cookie_of(const RecordId& id) { return Cookie{kRecordTag | id.fingerprint()}; }

class Listing::Reply {
 public:
  explicit Reply(EntrySink& sink) : sink_(&sink) {}

  [[nodiscard]] EntrySink& sink() const { return *sink_; }
  [[nodiscard]] bool empty() const { return empty_; }

  void add(const std::string& name, const Entry& entry, Cookie next) {
    sink_->add(name, entry, next);
    empty_ = false;
  }

  bool add_if_room(const Name& name, Cookie next) {
    if (!sink_->has_room_for(name.text)) return false;
    add(name.text,
        {.attributes = {.stat = {.inode = name.inode, .mode = static_cast<std::uint16_t>(name.type)}}}, next);
    return true;
  }

 private:
  EntrySink* sink_;
  bool empty_ = true;
};

Listing::Listing(Identity self, Identity parent, const std::vector<Name>& first, std::vector<Name> names)
    : first_({{".", S_IFDIR, self.inode()}, {"..", S_IFDIR, parent.inode()}}) {
  set_first_names(first);
  take_names(std::move(names));
}

void Listing::set_first_names(const std::vector<Name>& first) {
  first_.resize(2);
  first_.insert(first_.end(), first.begin(), first.end());
}

void Listing::take_names(std::vector<Name> names) {
  names_ = std::move(names);
  for (const Name& name : names_) names_seen_.try_emplace(cookie_of(name.text), name.text);
}

void Listing::list(Cookie after, EntrySink& sink) {
  const Lock lock(mutex_);
  const auto bits = static_cast<std::uint64_t>(after);
  if (after == Cookie::kStart) {
    at_start(started_);
    take_names(other_names());
  }
  started_ = true;

  at_reply();
  Reply reply(sink);
  if ((bits & kRecordTag) != 0) {
    if (list_records(record_at(after), reply)) list_names({}, reply);
  } else if ((bits & kNameTag) != 0) {
    list_names(name_at(after), reply);
  } else if (list_first(bits, reply) && list_records(std::nullopt, reply)) {
    list_names({}, reply);
  }
  if (reply.empty()) at_end();
}

Resources Listing::footprint() {
  const Lock lock(mutex_);
  std::uint64_t bytes = own_ids() * sizeof(RecordId);
  for (const Name& name : names_) bytes += sizeof name + name.text.size();
  return {.memory = bytes};
}

void Listing::work_ahead() {
  const Lock lock(mutex_);
  if (std::exchange(more_records_, false) && !last_reply_.empty())
    expect(last_reply_.back(), last_reply_.size());
}

bool Listing::list_first(std::size_t from, Reply& reply) {
  for (std::size_t number = from; number < first_.size(); ++number) {
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): any number is a cookie
    if (!reply.add_if_room(first_[number], Cookie{number + 1})) return false;
  }
  return true;
}

bool Listing::list_records(std::optional<RecordId> after, Reply& reply) {
  constexpr std::size_t kPage = 64;
  // Reading the same place again, as at the end, must not need a search.
  last_reply_.clear();
  if (after) last_reply_.push_back(*after);
  std::string name;
  for (auto page = ids_after(after, kPage); !page.empty(); page = ids_after(page.back(), kPage)) {
    for (const RecordId& id : page) {
      name.clear();
      append_record_name(id, name);
      more_records_ = !reply.sink().has_room_for(name);
      if (more_records_) return false;
      if (const auto entry = record_entry(id, reply.sink().wants_nodes())) {
        reply.add(name, *entry, cookie_of(id));
        last_reply_.push_back(id);
      }
    }
  }
  return true;
}

void Listing::list_names(const std::string& after, Reply& reply) {
  for (auto at = std::ranges::upper_bound(names_, after, {}, &Name::text); at != names_.end(); ++at) {
    if (!reply.add_if_room(*at, cookie_of(at->text))) return;
  }
}

RecordId Listing::record_at(Cookie cookie) {
  for (std::size_t number = last_reply_.size(); number-- > 0;) {
    if (cookie_of(last_reply_[number]) == cookie) return last_reply_[number];
  }
  const auto found = find_by_fingerprint(static_cast<std::uint64_t>(cookie) & ~kRecordTag);
  if (!found) throw unknown_cookie();
  return *found;
}

const std::string& Listing::name_at(Cookie cookie) {
  if (!names_seen_.contains(cookie)) take_names(other_names());
  const auto found = names_seen_.find(cookie);
  if (found == names_seen_.end()) throw unknown_cookie();
  return found->second;
}

}  // namespace storhfs
