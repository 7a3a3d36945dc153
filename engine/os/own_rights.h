#pragma once

#include <unistd.h>

#include "engine/os/directory.h"
#include "engine/os/ownership.h"

namespace storhfs {

// A record is *private* if it shuts out a reader whom a new record of its collection would let in.

/// Whether `file` denies `rights` to anyone who has them on `usual`. The two owners do not count.
bool shuts_out_more(const Ownership& file, const Ownership& usual, unsigned rights = R_OK);

/// What a new record gets in the collection at `path`.
Ownership usual_record_ownership(const Directory& root, const std::string& path);

/// What a record with `own` takes along, between collections whose new records get `from` and `to`. Nothing
/// unless it is private.
AttributeChange rights_taken_along(const Ownership& own, const Ownership& from, const Ownership& to);

/// The change that gives a file exactly this.
AttributeChange change_to(const Ownership& owner);
/// What `change` makes of it.
Ownership changed_by(Ownership owner, const AttributeChange& change);

}  // namespace storhfs
