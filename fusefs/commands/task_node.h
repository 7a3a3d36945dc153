#pragma once

#include "fusefs/commands/services.h"

namespace storhfs {

/// `.storhfs/ask` or `.storhfs/change`. Each open of it runs one task, and charges it to its user. See
/// wire.h.
class TaskNode final : public Node {
 public:
  enum class Access : std::uint8_t { kReading, kChanging };
  struct Offer {
    std::string_view version;
    std::vector<Service> services;
  };

  TaskNode(TaskServices services, const Offer& offer, Identity identity, Access access)
      : services_(std::move(services)), offer_(offer), identity_(identity), access_(access) {}

  Attributes attributes() override;
  std::unique_ptr<Handle> open(const Caller& caller, int flags) override;
  std::unique_ptr<Handle> open_directory(const Caller& caller, Lister /*lister*/) override {
    return open(caller, O_RDONLY);
  }
  std::optional<Entry> lookup(const Caller& /*caller*/, std::string_view /*name*/) override {
    return std::nullopt;
  }

 private:
  TaskServices services_;
  const Offer& offer_;
  Identity identity_;
  Access access_;
};

}  // namespace storhfs
