#pragma once

#include "engine/collection/findings.h"
#include "fusefs/save/refusals.h"
#include "fusefs/vfs/steady_nodes.h"
#include "fusefs/vfs/types.h"

namespace storhfs {

/// The text of `.storhfs/errors`, in order of time.
std::string errors_text(const Caller& caller, std::initializer_list<const Findings*> findings,
                        Refusals& refusals);

/// `.storhfs/rejected/`: the bytes of refused saves. Each caller sees those of records that they may read.
class RejectedDirectory final : public Node {
 public:
  RejectedDirectory(const Os& os, SteadyNodes& nodes, Refusals& refusals, Identity parent, Identity identity)
      : os_(os), nodes_(nodes), refusals_(refusals), parent_(parent), identity_(identity) {}

  Attributes attributes() override;
  std::optional<Entry> lookup(const Caller& caller, std::string_view name) override;
  std::unique_ptr<Handle> open_directory(const Caller& caller, Lister lister) override;
  void remove_file(const Caller& caller, std::string_view name) override;

 private:
  const Os& os_;
  SteadyNodes& nodes_;
  Refusals& refusals_;
  Identity parent_;
  Identity identity_;
};

}  // namespace storhfs
