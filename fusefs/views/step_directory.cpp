#include "fusefs/views/step_directory.h"

#include <fmt/format.h>

#include <algorithm>

#include "fusefs/tree/limits.h"
#include "fusefs/vfs/generated_file.h"
#include "fusefs/vfs/name_listing.h"
#include "fusefs/views/view_directory.h"

namespace storhfs {

namespace {

/// Searching tools, editors, shells' prompts and file managers look for these in every directory.
bool is_probe(std::string_view name) {
  constexpr auto kStarts =
      std::to_array<std::string_view>({".git", ".hg", ".svn", ".bzr", ".jj", ".editorconfig", ".dir-locals",
                                       ".envrc", ".hidden", ".directory", ".DS_Store", "._"});
  return name == "HEAD" || (name.starts_with('.') && name.ends_with("ignore")) ||
         std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); });
}

}  // namespace

std::shared_ptr<Node> step_node(const View& view, const Step& step, std::vector<std::string> arguments) {
  try {
    if (view.depth() > tree_limits::kDeepestView)
      throw Error(ENOENT, fmt::format("a view's path may have {} names at most", tree_limits::kDeepestView));
    if (View inner = view; step.apply(inner, arguments))
      return std::make_shared<ViewDirectory>(std::move(inner));
  } catch (const Error& mistake) {
    if (arguments.empty() || !is_probe(arguments.back())) view.report_mistake(mistake);
    throw;
  }
  return std::make_shared<StepDirectory>(view, step, std::move(arguments));
}

std::shared_ptr<Node> StepDirectory::node_for(std::string_view name) {
  std::vector<std::string> arguments = arguments_;
  arguments.emplace_back(name);
  return step_node(view_.below(name), step_, std::move(arguments));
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
