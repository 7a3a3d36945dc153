#pragma once

#include <array>
#include <csignal>

namespace storhfs {

inline constexpr std::array kStopSignals = {SIGINT, SIGTERM, SIGHUP};

sigset_t stop_signal_set();
/// Such as SIGHUP under nohup.
bool is_signal_ignored(int number);

}  // namespace storhfs
