#pragma once

#include "fusefs/commands/task.h"

namespace storhfs {

/// `.storhfs/ask` or `.storhfs/change`. Each open of it runs one task. See task_wire.h.
class TaskNode final : public Node {
 public:
  enum class Access : std::uint8_t { kReading, kChanging };

  TaskNode(const TaskServices& services, Identity identity, Access access)
      : services_(services), identity_(identity), access_(access) {}

  Attributes attributes() override;
  std::unique_ptr<Handle> open(const Caller& caller, int flags) override;
  std::unique_ptr<Handle> open_directory(const Caller& caller) override;
  std::optional<Entry> lookup(const Caller& /*caller*/, std::string_view /*name*/) override {
    return std::nullopt;
  }

 private:
  TaskServices services_;
  Identity identity_;
  Access access_;
};

}  // namespace storhfs
