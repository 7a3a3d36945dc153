#pragma once

#include <string_view>

namespace storhfs {

/// Tells systemd, if it started us as a service of Type=notify, how we are: "READY=1".
void notify_service_manager(std::string_view state);

}  // namespace storhfs
