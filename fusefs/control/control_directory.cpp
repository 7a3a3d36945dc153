#include "fusefs/control/control_directory.h"

#include "fusefs/control/errors.h"
#include "fusefs/vfs/generated_file.h"
#include "fusefs/vfs/listing.h"
#include "fusefs/vfs/report_file.h"

#include <algorithm>

namespace storhfs {
namespace {

constexpr std::string_view kRejectedName = "rejected";

}  // namespace

ControlDirectory::ControlDirectory(const Os& os, KernelState& kernel, Identity identity,
                                   std::vector<ControlFile> files, std::vector<ControlNode> others,
                                   Refusals* refusals)
    : os_(os),
      kernel_(kernel),
      identity_(identity),
      files_(std::move(files)),
      others_(std::move(others)),
      rejected_(refusals != nullptr
                    ? std::make_shared<RejectedDirectory>(os, kernel.steady, *refusals, identity,
                                                          identity.child(kRejectedName))
                    : nullptr) {}

Attributes ControlDirectory::attributes() {
  return {identity_.applied_to(made_up_stat(os_, S_IFDIR | 0555)), kUntilInvalidated};
}

std::optional<Entry> ControlDirectory::lookup(const Caller& caller, std::string_view name) {
  if (rejected_ && name == kRejectedName) return uncached_entry(kernel_.nodes, rejected_);
  if (const auto other = std::ranges::find(others_, name, &ControlNode::name); other != others_.end())
    return uncached_entry(kernel_.nodes, other->make(identity_.child(name)));
  const auto file = std::ranges::find(files_, name, &ControlFile::name);
  if (file == files_.end()) return std::nullopt;
  return kernel_.steady.entry_of(
      std::make_shared<ReportFile>(os_, identity_.child(name), caller, file->text(caller),
                                   file->kind == ControlFile::Kind::kLog ? file->text : nullptr));
}

std::unique_ptr<Handle> ControlDirectory::open_directory(const Caller& /*caller*/, Lister /*lister*/) {
  std::vector<Listing::Name> names;
  if (rejected_)
    names.push_back({std::string(kRejectedName), S_IFDIR, identity_.child(kRejectedName).inode()});
  for (const ControlFile& file : files_) {
    if (file.listed == ControlFile::Listed::kYes)
      names.push_back({std::string(file.name), S_IFREG, identity_.child(file.name).inode()});
  }
  std::ranges::sort(names, {}, &Listing::Name::text);
  return std::make_unique<NameListing>(identity_, Identity::root(), [names] { return names; });
}

}  // namespace storhfs
