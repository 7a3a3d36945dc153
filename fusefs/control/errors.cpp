#include "fusefs/control/errors.h"

#include <map>

#include "engine/util/text.h"
#include "fusefs/vfs/generated_file.h"
#include "fusefs/vfs/listing.h"

namespace storhfs {

std::string errors_text(const Caller& caller, std::initializer_list<const Findings*> findings,
                        Refusals& refusals) {
  constexpr std::size_t kTimeSize = 20;  // Each line starts with its time.
  std::string all;
  for (const Findings* each : findings) all += each->text(caller);
  all += refusals.errors_text(caller);
  std::multimap<std::string_view, std::string_view> by_time;
  for (const std::string_view line : split(all, '\n')) by_time.emplace(line.substr(0, kTimeSize), line);
  std::string text;
  for (const auto& [time, line] : by_time) (text += line) += '\n';
  return text;
}

Attributes RejectedDirectory::attributes() {
  return {identity_.applied_to(made_up_stat(os_, S_IFDIR | 0755)), kUntilInvalidated};
}

std::optional<Entry> RejectedDirectory::lookup(const Caller& caller, std::string_view name) {
  auto content = refusals_.open(caller, name);
  if (!content) return std::nullopt;
  return nodes_.entry_of(std::make_shared<GeneratedFile>(identity_.child(name), std::move(content)));
}

std::unique_ptr<Handle> RejectedDirectory::open_directory(const Caller& caller, Lister /*lister*/) {
  std::vector<Listing::Name> names;
  for (const std::string& name : refusals_.names(caller))
    names.push_back({name, S_IFREG, identity_.child(name).inode()});
  return std::make_unique<NameListing>(identity_, parent_, [names] { return names; });
}

void RejectedDirectory::remove_file(const Caller& /*caller*/, std::string_view name) {
  refusals_.remove(std::string(name));
}

}  // namespace storhfs
