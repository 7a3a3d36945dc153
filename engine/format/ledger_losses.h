#pragma once

#include <string>
#include <string_view>

namespace storhfs {

/// What a log or a queue does not give back to the application of a record that is saved to it, in words.
/// Mostly empty. The record's format has been checked.
std::string ledger_losses(std::string_view record);

}  // namespace storhfs
