#include "fusefs/views/step_directory.h"

#include <fmt/format.h>
#include <algorithm>
#include "fusefs/vfs/generated_file.h"
#include "fusefs/vfs/name_listing.h"
#include "fusefs/views/view_directory.h"

namespace storhfs {

std::shared_ptr<Node> StepDirectory::node_for(std::string_view name) {
  constexpr std::size_t kDeepest = 128;
  View inner = view_.below(name);
  std::vector<std::string> arguments = arguments_;
  arguments.emplace_back(name);
  try {
    if (inner.depth() > kDeepest)
      throw Error(ENOENT, fmt::format("a view's path may have {} names at most", kDeepest));
    if (step_.apply(inner.query(), arguments)) return std::make_shared<ViewDirectory>(std::move(inner));
  } catch (const Error& mistake) {
    view_.below(name).report_mistake(mistake);
    throw;
  }
  return std::make_shared<StepDirectory>(view_.below(name), step_, std::move(arguments));
}

std::optional<Entry> StepDirectory::lookup(const Caller& /*caller*/, std::string_view name) {
  return lasting_entry(view_.volume().kernel.nodes,
                       children_.find_or_make(name, [&] { return node_for(name); }));
}

std::unique_ptr<Handle> StepDirectory::open_directory(const Caller& caller) {
  std::vector<std::string> offers;
  if (step_.offer != nullptr) offers = step_.offer(view_, caller, arguments_);
  std::ranges::sort(offers);
  offers.erase(std::ranges::unique(offers).begin(), offers.end());
  std::vector<Listing::Name> names;
  names.reserve(offers.size());
  for (const std::string& name : offers)
    names.push_back({name, S_IFDIR, view_.identity().child(name).inode()});
  return std::make_unique<NameListing>(view_.identity(), view_.parent_identity(),
                                       [names = std::move(names)] { return names; });
}

}  // namespace storhfs
