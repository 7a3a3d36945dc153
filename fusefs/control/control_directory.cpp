#include "fusefs/control/control_directory.h"

#include <map>
#include "engine/util/text.h"
#include "fusefs/control/rejected_directory.h"
#include "fusefs/control/stats.h"
#include "fusefs/control/status.h"
#include "fusefs/vfs/generated_file.h"
#include "fusefs/vfs/name_listing.h"

namespace storhfs {
namespace {

constexpr std::string_view kErrorsName = "errors";
constexpr std::string_view kRejectedName = "rejected";
constexpr std::string_view kStatsName = "stats";

/// In order of time, with which each line starts.
std::string errors_text(Context& context, const Caller& caller) {
  constexpr std::size_t kTimeSize = 20;
  const std::string all = context.store.workspace().findings().text(caller) +
                          context.view_mistakes.text(caller) + context.refusals.errors_text(caller);
  std::multimap<std::string_view, std::string_view> by_time;
  for (const std::string_view line : split(all, '\n')) by_time.emplace(line.substr(0, kTimeSize), line);
  std::string text;
  for (const auto& [time, line] : by_time) (text += line) += '\n';
  return text;
}

}  // namespace

ControlDirectory::ControlDirectory(Context& context, Identity identity)
    : context_(context),
      identity_(identity),
      rejected_(std::make_shared<RejectedDirectory>(context, identity, identity.child(kRejectedName))) {}

Attributes ControlDirectory::attributes() {
  return {identity_.applied_to(made_up_stat(context_.store.os(), S_IFDIR | 0555)), kUntilInvalidated};
}

std::optional<Entry> ControlDirectory::lookup(const Caller& caller, std::string_view name) {
  if (name == kRejectedName) return uncached_entry(context_.nodes, rejected_);
  std::string text;
  if (name == kStatsName) {
    text = stats_json(context_);
  } else if (name == kErrorsName) {
    text = errors_text(context_, caller);
  } else if (name == "root") {  // These two are for our own commands, and not listed.
    text = context_.store.path() + '\n';
  } else if (name == "status") {
    text = status_json(context_, caller);
  } else {
    return std::nullopt;
  }
  auto content =
      std::make_shared<Content>(made_up_stat(context_.store.os(), S_IFREG | 0444), std::move(text));
  return uncached_entry(context_.nodes,
                        std::make_shared<GeneratedFile>(identity_.child(name), std::move(content)));
}

std::unique_ptr<Handle> ControlDirectory::open_directory(const Caller& /*caller*/) {
  return std::make_unique<NameListing>(identity_, Identity::root(), [identity = identity_] {
    std::vector<Listing::Name> names;
    for (const std::string_view name : {kErrorsName, kRejectedName, kStatsName}) {
      names.push_back({std::string(name), name == kRejectedName ? mode_t{S_IFDIR} : mode_t{S_IFREG},
                       identity.child(name).inode()});
    }
    return names;
  });
}

}  // namespace storhfs
