#pragma once

#include <unistd.h>

#include <cerrno>
#include <utility>

namespace storhfs {

class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    reset(std::exchange(other.fd_, -1));
    return *this;
  }
  UniqueFd(const UniqueFd&) = delete;
  UniqueFd& operator=(const UniqueFd&) = delete;
  ~UniqueFd() { reset(); }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

  /// Keeps errno, since a function that returns a failure closes its descriptors on the way out.
  void reset(int fd = -1) {
    const int cause = errno;
    if (fd_ >= 0) ::close(fd_);
    errno = cause;
    fd_ = fd;
  }

 private:
  int fd_ = -1;
};

}  // namespace storhfs
