#include "engine/util/time_text.h"

// GCC sees a use without a value in date.h, where a failed stream rules it out.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <date/date.h>
#pragma GCC diagnostic pop
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <ctime>
#include <sstream>
#include <string>

#include "engine/util/text.h"

namespace storhfs {
namespace {

namespace chrono = std::chrono;

struct TimeUnit {
  std::string_view names;
  chrono::milliseconds size;
};

constexpr auto kTimeUnits = std::to_array<TimeUnit>({
    {"ms msec millisecond milliseconds", chrono::milliseconds(1)},
    {"s sec secs second seconds", chrono::seconds(1)},
    {"m min mins minute minutes", chrono::minutes(1)},
    {"h hr hrs hour hours", chrono::hours(1)},
    {"d day days", chrono::days(1)},
    {"w week weeks", chrono::weeks(1)},
    {"month months", chrono::days(30)},
    {"year years", chrono::days(365)},
});

/// One way to write a time.
struct TimeShape {
  /// Its groups are what comes before the zone, the zone, and what comes after.
  const char* pattern;
  /// Of what is left without the zone.
  std::array<const char*, 6> formats;
};

constexpr auto kTimeShapes = std::to_array<TimeShape>({
    // ISO 8601, and stat. No zone means UTC.
    {R"((\d{4}-\d\d-\d\d(?:[T ]\d\d(?::\d\d(?::\d\d(?:\.\d{1,9})?)?)?)?) ?([A-Z]*|[+-][\d:]+)())",
     {"%F", "%FT%H", "%FT%R", "%FT%T", "%F %R", "%F %T"}},
    // The names of versions and snapshots.
    {R"((\d{8}T\d{6}(?:\.\d{1,9})?)([A-Z]*|[+-][\d:]+)())", {"%Y%m%dT%H%M%S"}},
    // Mail and git. Without a zone, these are in some local time.
    {R"((.*\d{4} \d\d:\d\d:\d\d(?: [AP]M)?|.*:\d\d \d{4}) ([A-Z]+|[+-]\d+)())",
     {"%a, %d %b %Y %T", "%a %d %b %Y %T", "%a %d %b %Y %I:%M:%S %p", "%a %b %d %T %Y"}},
    // date.
    {R"((.*:\d\d(?: [AP]M)?) ([A-Z]+|[+-]\d+)( \d{4}))",
     {"%a %b %d %T %Y", "%a %b %d %I:%M:%S %p %Y", "%a %d %b %T %Y"}},
});

/// Compiled at the first use, since most commands read no time.
struct TimePatterns {
  RE2 amount{R"((\d{1,12}(?:\.\d+)?)[ .]?([a-z]+)(?:, | |\.)?)"};
  RE2 offset{R"(([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)"};
  /// A shorter number would more likely be a year or a date. git adds a zone, which changes nothing.
  RE2 epoch{R"((?:@(\d{1,11})|(\d{9,10}))(?:\.(\d+))?(?: [+-]\d{4})?)"};
  RE2 date_and_hour{R"((19|20)\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d)"};
  std::array<RE2, kTimeShapes.size()> shapes{kTimeShapes[0].pattern, kTimeShapes[1].pattern,
                                             kTimeShapes[2].pattern, kTimeShapes[3].pattern};
};

const TimePatterns& time_patterns() {
  static const TimePatterns kPatterns;
  return kPatterns;
}

std::optional<chrono::milliseconds> wall_clock_in(const std::string& text, const char* format) {
  std::istringstream stream(text);
  date::fields<Duration> fields;
  date::from_stream(stream, format, fields);
  if (stream.fail() || stream.peek() != EOF || !fields.ymd.ok() || !fields.tod.in_conventional_range())
    return std::nullopt;
  return date::sys_days(fields.ymd).time_since_epoch() +
         chrono::floor<chrono::milliseconds>(fields.tod.to_duration());
}

/// How far the zone is ahead of UTC when its clocks show `wall_clock`.
std::optional<chrono::seconds> offset_of(const std::string& zone, chrono::milliseconds wall_clock) {
  if (zone.empty() || zone == "Z" || zone == "UTC" || zone == "GMT") return chrono::seconds::zero();
  std::string sign;
  int hours = 0;
  std::string minutes;
  if (RE2::FullMatch(zone, time_patterns().offset, &sign, &hours, &minutes))
    return (sign == "-" ? -1 : 1) * chrono::minutes((60 * hours) + parse_number<int>(minutes).value_or(0));
  // The day before and the day after have both names of a night in which the clocks change.
  for (const chrono::days shift : {chrono::days(-1), chrono::days(1)}) {
    const std::time_t near = chrono::floor<chrono::seconds>(wall_clock + shift).count();
    if (std::tm local{}; ::localtime_r(&near, &local) != nullptr && zone == local.tm_zone)
      return chrono::seconds(local.tm_gmtoff);
  }
  return std::nullopt;
}

std::optional<chrono::milliseconds> date_in(std::string text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_fraction = text[at] == ',' && at + 1 < text.size() && text[at + 1] != ' ';
    text[at] = is_fraction ? '.' : static_cast<char>(std::toupper(static_cast<unsigned char>(text[at])));
  }
  for (std::size_t number = 0; number < kTimeShapes.size(); ++number) {
    std::string before;
    std::string zone;
    std::string after;
    if (!RE2::FullMatch(text, time_patterns().shapes.at(number), &before, &zone, &after)) continue;
    for (const char* format : kTimeShapes.at(number).formats) {
      const auto wall_clock = format != nullptr ? wall_clock_in(before + after, format) : std::nullopt;
      if (!wall_clock) continue;
      if (const auto offset = offset_of(zone, *wall_clock)) return *wall_clock - *offset;
    }
  }
  return std::nullopt;
}

std::optional<chrono::milliseconds> epoch_time_in(const std::string& text) {
  std::string marked;
  std::string bare;
  std::string fraction;
  if (!RE2::FullMatch(text, time_patterns().epoch, &marked, &bare, &fraction) ||
      RE2::FullMatch(text, time_patterns().date_and_hour))
    return std::nullopt;
  fraction.resize(3, '0');
  return chrono::milliseconds(std::stoll(marked + bare + fraction));
}

}  // namespace

std::optional<chrono::microseconds> duration_in(std::string_view text) {
  using Fractional = chrono::duration<long double, std::micro>;
  constexpr Fractional kLongest = chrono::years(100'000);
  Fractional sum{};
  re2::StringPiece rest(text.data(), text.size());
  for (bool is_first = true; is_first || !rest.empty(); is_first = false) {
    double count = 0;
    std::string name;
    if (!RE2::Consume(&rest, time_patterns().amount, &count, &name)) return std::nullopt;
    const auto* unit = std::ranges::find_if(kTimeUnits, [&](const TimeUnit& each) {
      return std::ranges::count(split(each.names, ' '), name) > 0;
    });
    if (unit == kTimeUnits.end()) return std::nullopt;
    sum += count * Fractional(unit->size);
  }
  return chrono::round<chrono::microseconds>(std::min(sum, kLongest));
}

std::optional<Moment> moment_in(std::string_view text) {
  if (const auto age = duration_in(text.substr(0, text.size() - (text.ends_with("ago") ? 3 : 0))))
    return Moment{chrono::floor<chrono::milliseconds>(*age), true};
  auto time = epoch_time_in(std::string(text));
  if (!time) time = date_in(std::string(text));
  return time ? std::optional(Moment{*time}) : std::nullopt;
}

}  // namespace storhfs
