#pragma once

namespace storhfs {

/// Keeps each thread's heap from holding on to the most memory that it ever used. Call it before any thread
/// starts.
void limit_idle_memory();

/// Returns to the system the free memory between what is in use, too. It takes a while.
void give_back_free_memory();

}  // namespace storhfs
