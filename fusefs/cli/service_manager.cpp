#include "fusefs/cli/service_manager.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <cstddef>
#include <cstdlib>
#include "engine/util/unique_fd.h"

namespace storhfs {

void notify_service_manager(std::string_view state) {
  const char* value = ::secure_getenv("NOTIFY_SOCKET");
  const std::string_view path = value != nullptr ? value : "";
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() < 2 || path.size() >= sizeof address.sun_path) return;
  path.copy(&address.sun_path[0], path.size());
  if (path[0] == '@') address.sun_path[0] = '\0';
  const UniqueFd socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (!socket) return;
  ::sendto(socket.get(), state.data(), state.size(), MSG_NOSIGNAL,
           reinterpret_cast<const sockaddr*>(&address),
           static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()));
}

}  // namespace storhfs
