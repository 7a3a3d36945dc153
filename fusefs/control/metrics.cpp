#include "fusefs/control/metrics.h"

#include <fmt/format.h>

#include "engine/history/expiry.h"

namespace storhfs {
namespace {

std::string seconds_text(Duration time) {
  return fmt::to_string(std::chrono::duration<double>(time).count());
}

/// What the metrics are read from. Counts that take a lock are fetched once.
struct Readings : MetricSources {
  CacheCounts cache;
  WatchCounts watches;
  std::vector<LockWaitLog::Wait> waits;
};

void add_request_errors(const Readings& now, MetricText& out) {
  constexpr auto kNamed = std::to_array<std::pair<std::size_t, std::string_view>>({{EACCES, "EACCES"},
                                                                                   {EBADMSG, "EBADMSG"},
                                                                                   {EBUSY, "EBUSY"},
                                                                                   {EDQUOT, "EDQUOT"},
                                                                                   {EFBIG, "EFBIG"},
                                                                                   {EINTR, "EINTR"},
                                                                                   {EIO, "EIO"},
                                                                                   {EMFILE, "EMFILE"},
                                                                                   {ENOENT, "ENOENT"},
                                                                                   {ENOMEM, "ENOMEM"},
                                                                                   {ENOSPC, "ENOSPC"},
                                                                                   {EPERM, "EPERM"},
                                                                                   {EROFS, "EROFS"},
                                                                                   {ESTALE, "ESTALE"}});
  std::uint64_t others = 0;
  for (std::size_t code = 0; code < RequestCounts::kErrnos; ++code) {
    const auto* named = std::ranges::find(kNamed, code, [](const auto& row) { return row.first; });
    if (named != kNamed.end()) {
      out.add(now.stats.requests.failures(code), named->second);
    } else {
      others += now.stats.requests.failures(code);
    }
  }
  out.add(others, "other");
}

void add_history_size(const Readings& now, MetricText& out) {
  try {
    out.add(history_size(now.workspace.root()));
  } catch (const Error&) {
    return;  // A daemon that may only read the store cannot list it. The other metrics still hold.
  }
}

struct MetricRow {
  Metric metric;
  void (*read)(const Readings& now, MetricText& out);
};

using enum Metric::Type;
using enum Metric::Unit;

// clang-format off
constexpr auto kMetrics = std::to_array<MetricRow>({
    {{"requests", kCounter, kCount, "kind", "Requests that the kernel has sent."},
     [](const Readings& now, MetricText& out) {
       const RequestCounts& requests = now.stats.requests;
       for (std::size_t kind = 0; kind < requests.kinds().size(); ++kind)
         out.add(requests.count(kind), requests.kinds()[kind]);
     }},
    {{"request_duration", kHistogram, kSeconds, "kind", "How long requests took, with their waits for locks."},
     [](const Readings& now, MetricText& out) {
       const RequestCounts& requests = now.stats.requests;
       for (std::size_t kind = 0; kind < requests.kinds().size(); ++kind)
         out.add(requests.times(kind), requests.kinds()[kind]);
     }},
    {{"request_errors", kCounter, kCount, "errno", "Requests that failed."}, add_request_errors},
    {{"saves", kCounter, kCount, "outcome", "Saves of records, by what became of them."},
     [](const Readings& now, MetricText& out) {
       const SaveCounts& saves = now.workspace.save_counts();
       out.add(saves.stored, "stored");
       out.add(saves.merged, "merged");
       out.add(saves.unchanged, "unchanged");
       out.add(now.refusals.added(), "refused");
     }},
    {{"kept_refusals", kGauge, kCount, "", "Files in .storhfs/rejected."},
     [](const Readings& now, MetricText& out) { out.add(now.refusals.names(Caller()).size()); }},
    {{"lock_wait_duration", kHistogram, kSeconds, "", "How long the ended waits for a busy lock took."},
     [](const Readings& now, MetricText& out) { out.add(now.lock_waits.ended()); }},
    {{"lock_waiters", kGauge, kCount, "", "Requests that wait for a lock now."},
     [](const Readings& now, MetricText& out) { out.add(now.waits.size()); }},
    {{"longest_lock_wait", kGauge, kSeconds, "", "How long the first of those who wait now has waited."},
     [](const Readings& now, MetricText& out) {
       out.add(now.waits.empty() ? Duration::zero() : now.workspace.root().os().now() - now.waits.front().since);
     }},
    {{"cache_lookups", kCounter, kCount, "result", "Lookups in the metadata cache."},
     [](const Readings& now, MetricText& out) {
       out.add(now.cache.hits, "hit");
       out.add(now.cache.misses, "miss");
     }},
    {{"cache_evictions", kCounter, kCount, "", "Entries that the metadata cache has dropped to make room."},
     [](const Readings& now, MetricText& out) { out.add(now.cache.evictions); }},
    {{"cache_used", kGauge, kBytes, "cache", "What each cache holds."},
     [](const Readings& now, MetricText& out) {
       out.add(now.cache.bytes, "metadata");
       out.add(now.stats.kernel.contents.bytes(), "contents");
 out.add(now.stats.view_cache.used(), "views");
     }},
    {{"cache_limit", kGauge, kBytes, "cache", "What each cache may hold."},
     [](const Readings& now, MetricText& out) {
       out.add(now.stats.metadata_options.bytes, "metadata");
       out.add(now.stats.metadata_options.bytes, "contents");
 out.add(now.stats.view_cache.limit(), "views");
     }},
    {{"nodes", kGauge, kCount, "", "Files and directories that the kernel knows."},
     [](const Readings& now, MetricText& out) { out.add(now.stats.kernel.nodes.size()); }},
    {{"handles", kGauge, kCount, "", "Files and directories that are open."},
     [](const Readings& now, MetricText& out) { out.add(now.stats.kernel.handles.size()); }},
    {{"history_used", kGauge, kBytes, "", "The size of the history on disk."}, add_history_size},
    {{"history_limit", kGauge, kBytes, "", "The size above which the oldest history is removed."},
     [](const Readings& now, MetricText& out) { out.add(now.workspace.history().settings().size); }},
    {{"watched_paths", kGauge, kCount, "method", "Paths in the store whose changes are followed."},
     [](const Readings& now, MetricText& out) {
       out.add(now.watches.watched, "inotify");
       out.add(now.watches.polled, "poll");
     }},
    {{"watch_overflows", kCounter, kCount, "", "Times that inotify lost events, and the store was read again."},
     [](const Readings& now, MetricText& out) { out.add(now.watches.overflows); }},
});
// clang-format on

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

std::string metrics_text(const MetricSources& sources) {
  Readings now{sources, {}, sources.stats.watcher.counts(), sources.lock_waits.current()};
  for (const CacheCounts& counts : sources.stats.metadata.counts_by_shard()) now.cache += counts;
  std::string text;
  for (const MetricRow& row : kMetrics) {
    MetricText out(text, row.metric);
    row.read(now, out);
  }
  return text;
}

}  // namespace storhfs
