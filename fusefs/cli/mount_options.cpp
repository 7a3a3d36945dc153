#include "fusefs/cli/mount_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <type_traits>

#include "engine/util/text.h"
#include "engine/util/time.h"
#include "engine/util/time_text.h"
#include "fusefs/cli/arguments.h"

namespace storhfs {
namespace {

// The values of options. Each is empty if the text is not one.

/// Bytes, with an optional K, M or G.
std::optional<std::uint64_t> parse_size(std::string_view text) {
  std::size_t shift = 0;
  if (const auto unit = std::string_view("KMGkmg").find(text.empty() ? '\0' : text.back());
      unit != std::string_view::npos) {
    shift = 10 * ((unit % 3) + 1);
    text.remove_suffix(1);
  }
  const auto count = parse_count(text);
  if (!count || *count > std::numeric_limits<std::uint64_t>::max() >> shift) return std::nullopt;
  return *count << shift;
}

/// Up to a year. A number without a unit is seconds.
std::optional<Duration> parse_seconds(std::string_view text) {
  const auto bare = parse_number<double>(text);
  const auto time = duration_in(bare ? fmt::format("{:f}s", *bare) : std::string(text));
  return time && *time <= std::chrono::days(365) ? std::optional<Duration>(*time) : std::nullopt;
}

/// Up to a hundred years. Only 0 needs no unit.
std::optional<std::chrono::seconds> parse_age(std::string_view text) {
  const auto age = duration_in(text == "0" ? "0s" : text);
  if (!age || *age > std::chrono::years(100)) return std::nullopt;
  return std::chrono::ceil<std::chrono::seconds>(*age);
}

using Text = std::string_view;
using Row = const MountOption&;

template <typename Target, typename Value>
bool store_if(Target& target, const std::optional<Value>& value) {
  if constexpr (std::is_same_v<Target, std::optional<Value>>) {
    if (value) target = value;
  } else {
    if (value) target = *value;
  }
  return value.has_value();
}

template <typename Value>
std::optional<Value> within(std::optional<Value> value, Value least, Value most) {
  return value && *value >= least && *value <= most ? value : std::nullopt;
}

/// The option's choices are in the order of the enum's values.
template <typename Enum>
std::optional<Enum> one_of(Row option, Text value) {
  const auto words = split(option.choices, ' ');
  const auto found = std::ranges::find(words, value);
  if (found == words.end()) return std::nullopt;
  return static_cast<Enum>(found - words.begin());
}

bool pass_on(MountOptions& options, Row option, Text value) {
  options.session.mount_flags.push_back(value.empty() ? std::string(option.name)
                                                      : fmt::format("{}={}", option.name, value));
  return true;
}

bool set_read_only(MountOptions& options, Row option, Text value) {
  options.filesystem.access = option.name == "ro" ? MountAccess::kReadOnly : MountAccess::kReadWrite;
  return pass_on(options, option, value);
}

bool accept_only(MountOptions& /*options*/, Row /*option*/, Text /*value*/) { return true; }

constexpr auto kMountOptions = std::to_array<MountOption>({
    {"ro", "", "mount read-only", set_read_only},
    {"allow_other", "", "let other users in; the kernel checks their permissions", pass_on},
    {"allow_root", "", "let root in", pass_on},
    {"acl", "", "have the kernel go by ACLs too, and show every one to ls",
     [](MountOptions& options, Row, Text) {
       options.session.acl_checks = AclChecks::kAlsoTheKernels;
       return true;
     }},
    {"auto_unmount", "", "unmount if the daemon dies, rather than fail every access", pass_on},
    {"nonempty", "", "mount over a directory that is not empty",
     [](MountOptions& options, Row, Text) { return options.nonempty = true; }},
    {"pretty", "", "show every record indented, for git and diff",
     [](MountOptions& options, Row, Text) {
       options.filesystem.presentation = Presentation::pretty();
       return true;
     }},
    {"cache_shards", "N", "shards of the metadata cache: a power of two up to 4096 (16)",
     [](MountOptions& options, Row, Text value) {
       auto& shards = options.filesystem.cache.shards;
       return store_if(shards, within<std::uint64_t>(parse_count(value), 1, 4096)) &&
              std::has_single_bit(shards);
     }},
    {"cache_size", "SIZE", "bytes for records' attributes, and as many for their text, with K, M or G (64M)",
     [](MountOptions& options, Row, Text value) {
       return store_if(options.filesystem.cache.bytes, parse_size(value));
     }},
    {"cache_policy", "NAME", "lru or s3fifo (s3fifo)",
     [](MountOptions& options, Row, Text value) {
       return store_if(options.filesystem.cache.policy, parse_cache_policy(value));
     }, "lru s3fifo"},
    {"cache_ttl", "SECONDS", "seconds for which attributes are trusted (no limit with inotify)",
     [](MountOptions& options, Row, Text value) {
       return store_if(options.filesystem.cache_ttl, parse_seconds(value));
     }},
    {"view_cache_size", "SIZE", "bytes for what views have read (64M)",
     [](MountOptions& options, Row, Text value) {
       return store_if(options.filesystem.view_cache_bytes, parse_size(value));
     }},
    {"watch", "MODE", "auto, inotify or poll (auto)",
     [](MountOptions& options, Row option, Text value) {
       return store_if(options.watch.mode, one_of<WatchMode>(option, value));
     }, "auto inotify poll"},
    {"poll_interval", "SECONDS", "seconds between polls, at least 0.001 (1)",
     [](MountOptions& options, Row, Text value) {
       return store_if(options.watch.poll_interval,
                       within<Duration>(parse_seconds(value), std::chrono::milliseconds(1), Duration::max()));
     }},
    {"unlink_delay", "SECONDS", "seconds before a removed record leaves the store; 0 for at once (1)",
     [](MountOptions& options, Row, Text value) {
       return store_if(options.filesystem.write.unlink_delay, parse_seconds(value));
     }},
    {"commit", "MODE", "strict, or batch to commit a restore in groups (strict)",
     [](MountOptions& options, Row option, Text value) {
       return store_if(options.filesystem.write.commit, one_of<CommitMode>(option, value));
     }, "strict batch"},
    {"conflict", "MODE", "merge, refuse or overwrite, if a record has changed since it was read (merge)",
     [](MountOptions& options, Row option, Text value) {
       return store_if(options.filesystem.write.conflict, one_of<ConflictRule>(option, value));
     }, "merge refuse overwrite"},
    {"history", "TIME", "how long changes can be undone, such as 36h or 1.5d; 0 records nothing (7d)",
     [](MountOptions& options, Row, Text value) {
       return store_if(options.filesystem.write.history.age, parse_age(value));
     }},
    {"history_size", "SIZE", "bytes for the history, at least 4K; the largest share shrinks first (1G)",
     [](MountOptions& options, Row, Text value) {
       return store_if(options.filesystem.write.history.size, within<std::uint64_t>(parse_size(value), 4096, INT64_MAX));
     }},
    {"zero_open", "", "with ro: opens cost nothing, but a read that races a replace may fail",
     [](MountOptions& options, Row, Text) { return options.filesystem.zero_open = true; }},
    {"max_record_size", "SIZE", "the most bytes that a save may have, up to 1G (64M)",
     [](MountOptions& options, Row, Text value) {
       return store_if(options.filesystem.write.max_record_size,
                       within<std::uint64_t>(parse_size(value), 1, 1U << 30U));
     }},
    {"max_segment_bytes", "SIZE", "the size at which a log's segment is sealed, at least 256 (1M)",
     [](MountOptions& options, Row, Text value) {
       return store_if(options.filesystem.write.writer.max_segment_bytes,
                       within<std::uint64_t>(parse_size(value), 256, INT64_MAX));
     }},
    {"log_level", "LEVEL", "trace, debug, info, warn, error, critical or off (info)",
     [](MountOptions& options, Row option, Text value) {
       return store_if(options.log_level,
                       one_of<LogLevel>(option, value == "warning" ? "warn" : value));
     }, "trace debug info warn error critical off"},
    {"log_file", "PATH", "a file to append the log to (the terminal, or syslog in the background)",
     [](MountOptions& options, Row, Text value) {
       options.log_file = value;
       return true;
     }, "@files"},
    {"max_threads", "N", "most threads that answer requests, 1 to 1024 (128)",
     [](MountOptions& options, Row, Text value) {
       return store_if(options.session.most_threads, within<std::uint64_t>(parse_count(value), 1, 1024));
     }},
    {"fsname", "NAME", "the source that mount and df show (ROOT)", pass_on},
    {"debug", "", "the same as -d",
     [](MountOptions& options, Row, Text) {
       options.log_level = LogLevel::kDebug;
       return options.foreground = options.session.debug = true;
     }},
    {"rw", "", "", set_read_only},
    {"exec", "", "", pass_on},
    {"noexec", "", "", pass_on},
    // libfuse no longer knows this one after 3.14.
    {"atime", "", "",
     [](MountOptions& options, Row, Text) {
       std::erase(options.session.mount_flags, "noatime");
       return true;
     }},
    {"noatime", "", "", pass_on},
    {"sync", "", "", pass_on},
    {"async", "", "", pass_on},
    {"dirsync", "", "", pass_on},
    {"context", "LABEL", "", pass_on},
    // Always on, never on, or without meaning here; mount(8) and its helpers add them unasked.
    {"defaults", "", "", accept_only},
    {"default_permissions", "", "",
     [](MountOptions& options, Row, Text) { return options.asks_for_permission_checks = true; }},
    {"nosuid", "", "", accept_only},
    {"nodev", "", "", accept_only},
    {"suid", "", "", accept_only},
    {"dev", "", "", accept_only},
    {"relatime", "", "", accept_only},
    {"nodiratime", "", "", accept_only},
    {"nofail", "", "", accept_only},
    {"_netdev", "", "", accept_only},
    {"auto", "", "", accept_only},
    {"noauto", "", "", accept_only},
    {"user", "", "", accept_only},
    {"nouser", "", "", accept_only},
    {"users", "", "", accept_only},
});

void apply_one(MountOptions& options, Text item) {
  if (item.starts_with("x-") || item.starts_with("X-") || item.starts_with("comment=") ||
      item.starts_with("user="))
    return;  // Notes in fstab, for other programs.
  if (item == "remount")
    throw UsageError(
        "a storhfs mount cannot be remounted; unmount it, and mount it again with the new options");
  const auto equals = item.find('=');
  const Text name = item.substr(0, equals);
  const Text value = equals == Text::npos ? Text() : item.substr(equals + 1);
  const auto* option = std::ranges::find(kMountOptions, name, &MountOption::name);
  if (option == kMountOptions.end()) {
    throw UsageError(fmt::format("unknown option '{}'; storhfs --help lists the options", name));
  }
  if (option->value.empty() && equals != Text::npos) {
    throw UsageError(fmt::format("the option {0} takes no value; write -o {0}", name));
  }
  if ((!option->value.empty() && value.empty()) || !option->apply(options, *option, value)) {
    throw UsageError(
        fmt::format("invalid value '{}' for {}={}; give {}", value, name, option->value, option->help));
  }
}

}  // namespace

std::optional<std::string> MountOptions::flag_for_others() const {
  for (const std::string& flag : session.mount_flags) {
    if (flag.starts_with("allow_")) return flag;
  }
  return std::nullopt;
}

std::span<const MountOption> mount_option_table() { return kMountOptions; }

void apply_mount_options(MountOptions& options, std::string_view list) {
  std::string item;
  for (std::size_t at = 0; at <= list.size(); ++at) {
    if (at == list.size() || list[at] == ',') {
      if (!item.empty()) apply_one(options, item);
      item.clear();
    } else {
      if (list[at] == '\\' && at + 1 < list.size()) ++at;
      item += list[at];
    }
  }
}

}  // namespace storhfs
