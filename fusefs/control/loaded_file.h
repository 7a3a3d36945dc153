#pragma once

#include "fusefs/tree/volume.h"
#include "fusefs/vfs/types.h"

namespace storhfs {

/// `.storhfs/loaded`, to which an editor writes a record's file name, a newline, and the text that it has
/// loaded. That text alone is then the base of the process's next save of the record. No text takes that
/// back.
class LoadedFile final : public Node {
 public:
  LoadedFile(const Volume& volume, Identity identity) : volume_(volume), identity_(identity) {}

  Attributes attributes() override;
  Attributes set_attributes(const Caller& /*caller*/, const AttributeChange& /*change*/,
                            std::optional<std::uint64_t> /*size*/) override {
    return attributes();
  }
  std::unique_ptr<Handle> open(const Caller& caller, int flags) override;

 private:
  const Volume& volume_;
  Identity identity_;
};

}  // namespace storhfs
