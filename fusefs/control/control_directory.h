#pragma once

#include "fusefs/save/refusals.h"
#include "fusefs/vfs/kernel_state.h"
#include "fusefs/vfs/types.h"

#include <functional>

namespace storhfs {

/// A file in `.storhfs/`, whose text is made at each lookup.
struct ControlFile {
  enum class Listed : std::uint8_t { kYes, kNo };
  enum class Kind : std::uint8_t { kState, kLog };

  std::string_view name;
  Listed listed;
  std::function<std::string(const Caller&)> text;
  Kind kind = Kind::kState;
};

/// An unlisted name in `.storhfs/` whose node another layer makes.
struct ControlNode {
  std::string_view name;
  std::function<std::shared_ptr<Node>(Identity)> make;
};

/// `.storhfs/` in the mount: what the daemon has to say.
class ControlDirectory final : public Node {
 public:
  /// Without `refusals` it has no `rejected/`.
  ControlDirectory(const Os& os, KernelState& kernel, Identity identity, std::vector<ControlFile> files,
                   std::vector<ControlNode> others, Refusals* refusals);

  Attributes attributes() override;
  std::optional<Entry> lookup(const Caller& caller, std::string_view name) override;
  std::unique_ptr<Handle> open_directory(const Caller& caller, Lister lister) override;

 private:
  const Os& os_;
  KernelState& kernel_;
  Identity identity_;
  std::vector<ControlFile> files_;
  std::vector<ControlNode> others_;
  std::shared_ptr<Node> rejected_;
};

}  // namespace storhfs
