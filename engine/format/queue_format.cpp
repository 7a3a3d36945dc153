#include "engine/format/queue_format.h"

#include <fmt/format.h>

#include "engine/format/envelope.h"
#include "engine/format/layout.h"
#include "engine/format/ledger_format.h"
#include "engine/format/record_data.h"
#include "engine/util/path.h"

namespace storhfs {

std::string JobEvents::line(std::string_view op, std::string_view member, std::string_view value) const {
  return frame_line(fmt::format(R"({{"op":"{}","id":"{}"{}{},"ts":{}}})", op, id_.text(), member, value,
                                to_timespec(time_).tv_sec));
}

QueueFormat::QueueFormat(const Directory& /*root*/, const std::string& path)
    : files_(std::make_shared<std::vector<LedgerFile>>(1, LedgerFile{join_path(path, layout::kQueueLog)})) {}

std::string QueueFormat::files_directory() const { return std::string(parent_path(defining_file())); }

std::optional<LineEffect> QueueFormat::parse(std::string_view json) const {
  const auto event = Envelope::parse(json, "payload");
  const auto id = event ? RecordId::parse(event->id) : std::nullopt;
  if (!event || !id) return std::nullopt;
  const auto time = event->time ? std::optional(to_wall_time({*event->time, 0})) : std::nullopt;
  const std::string& op = event->op;
  if (op == "enqueue") return LineEffect{id, LineEffect::always(kPending), event->data, time};
  if (op == "claim") return LineEffect{id, {kProcessing, kProcessing, kDone, kGone}, std::nullopt, time};
  if (op == "requeue") return LineEffect{id, {kPending, kPending, kDone, kGone}, std::nullopt, time};
  if (op == "complete")
    return LineEffect{id, LineEffect::always(event->done ? kDone : kGone), kEmptyData, time};
  if (op == "purge") return LineEffect{id, {kPending, kProcessing, kGone, kGone}, kEmptyData, time};
  return std::nullopt;
}

}  // namespace storhfs
