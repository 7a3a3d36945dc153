#pragma once

#include <string>

#include "engine/store/workspace.h"
#include "engine/util/histogram.h"
#include "fusefs/control/stats.h"
#include "fusefs/save/refusals.h"
#include "fusefs/vfs/lock_wait_log.h"

namespace storhfs {

/// What is said of a metric, once. Its name in the text is storhfs_NAME_UNIT, and then _total for a counter.
struct Metric {
  enum class Type : std::uint8_t { kCounter, kGauge, kHistogram };
  enum class Unit : std::uint8_t { kCount, kBytes, kSeconds };

  std::string_view name;
  Type type;
  Unit unit;
  /// Empty if it has only one series.
  std::string_view label;
  std::string_view help;
};

/// Adds one metric to a text in Prometheus's format. Labels are words of our own, so nothing is escaped.
class MetricText {
 public:
  MetricText(std::string& text, const Metric& metric);

  void add(std::uint64_t value, std::string_view label = {}) {
    add_line("", labels_of(label), std::to_string(value));
  }
  void add(Duration value);
  void add(const Histogram& histogram, std::string_view label = {});

 private:
  [[nodiscard]] std::string labels_of(std::string_view label) const;
  void add_line(std::string_view suffix, std::string_view labels, std::string_view value);

  std::string& text_;
  std::string_view label_name_;
  std::string name_;
};

struct MetricSources {
  StatsSources stats;
  Workspace& workspace;
  Refusals& refusals;
  const LockWaitLog& lock_waits;
};

/// The text of `.storhfs/metrics`. It has no name from the store, since every user of the mount may read it.
std::string metrics_text(const MetricSources& sources);

}  // namespace storhfs
