#pragma once

#include <functional>

#include "fusefs/vfs/listing.h"

namespace storhfs {

/// The listing of a directory that has no records.
class NameListing final : public Listing {
 public:
  using Source = std::function<std::vector<Name>()>;

  NameListing(Identity self, Identity parent, Source source)
      : Listing(self, parent, {}, source()), source_(std::move(source)) {}

 private:
  std::vector<Name> other_names() override { return source_(); }

  Source source_;
};

}  // namespace storhfs
