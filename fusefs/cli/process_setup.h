#pragma once

namespace storhfs {

/// For the daemon, and for the commands that work on a store.
void prepare_for_store_work();

}  // namespace storhfs
