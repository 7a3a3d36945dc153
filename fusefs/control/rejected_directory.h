#pragma once

#include "fusefs/tree/context.h"
#include "fusefs/vfs/identity.h"

namespace storhfs {

/// `.storhfs/rejected/`: the bytes of refused saves. Each caller sees those of records that they may read.
class RejectedDirectory final : public Node {
 public:
  RejectedDirectory(Context& context, Identity parent, Identity identity)
      : context_(context), parent_(parent), identity_(identity) {}

  Attributes attributes() override;
  std::optional<Entry> lookup(const Caller& caller, std::string_view name) override;
  std::unique_ptr<Handle> open_directory(const Caller& caller) override;
  void remove_file(const Caller& caller, std::string_view name) override;

 private:
  Context& context_;
  Identity parent_;
  Identity identity_;
};

}  // namespace storhfs
