#include "fusefs/control/metric_text.h"

#include <fmt/format.h>

namespace storhfs {
namespace {

std::string seconds_text(Duration time) {
  return fmt::to_string(std::chrono::duration<double>(time).count());
}

}  // namespace

MetricText::MetricText(std::string& text, const Metric& metric) : text_(text), label_name_(metric.label) {
  constexpr std::array kUnits = {"", "_bytes", "_seconds"};
  constexpr std::array kTypes = {"counter", "gauge", "histogram"};
  name_ = fmt::format("storhfs_{}{}{}", metric.name, kUnits[static_cast<std::size_t>(metric.unit)],
                      metric.type == Metric::Type::kCounter ? "_total" : "");
  text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, metric.help,
                       kTypes[static_cast<std::size_t>(metric.type)]);
}

std::string MetricText::labels_of(std::string_view label) const {
  return label.empty() ? "" : fmt::format(R"({}="{}")", label_name_, label);
}

void MetricText::add_line(std::string_view suffix, std::string_view labels, std::string_view value) {
  text_ +=
      fmt::format("{}{}{} {}\n", name_, suffix, labels.empty() ? "" : fmt::format("{{{}}}", labels), value);
}

void MetricText::add(Duration value) { add_line("", "", seconds_text(value)); }

void MetricText::add(const Histogram& histogram, std::string_view label) {
  const std::string labels = labels_of(label);
  std::uint64_t count = 0;
  for (std::size_t bucket = 0; bucket <= Histogram::kBounds.size(); ++bucket) {
    count += histogram.count(bucket);
    const std::string bound =
        bucket < Histogram::kBounds.size() ? seconds_text(Histogram::kBounds[bucket]) : "+Inf";
    add_line("_bucket", fmt::format(R"({}{}le="{}")", labels, labels.empty() ? "" : ",", bound),
             std::to_string(count));
  }
  add_line("_sum", labels, seconds_text(histogram.total()));
  add_line("_count", labels, std::to_string(count));
}

}  // namespace storhfs
