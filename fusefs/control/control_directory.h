#pragma once

#include "fusefs/tree/context.h"
#include "fusefs/vfs/identity.h"

namespace storhfs {

/// `.storhfs/` in the mount: what the daemon has to say.
class ControlDirectory final : public Node {
 public:
  ControlDirectory(Context& context, Identity identity);

  Attributes attributes() override;
  std::optional<Entry> lookup(const Caller& caller, std::string_view name) override;
  std::unique_ptr<Handle> open_directory(const Caller& caller) override;

 private:
  Context& context_;
  Identity identity_;
  std::shared_ptr<Node> rejected_;
};

}  // namespace storhfs
