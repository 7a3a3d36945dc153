#include "engine/util/time_text.h"

#include <gtest/gtest.h>

namespace storhfs::test {
namespace {

/// In milliseconds from the epoch, as read at the epoch; or "refused".
std::string time_read_from(std::string_view text) {
  const auto moment = moment_in(text);
  return moment ? std::to_string(moment->time(WallTime()).count()) : "refused";
}

TEST(TimeText, TakesWhatToolsPrint) {
  for (const char* text : {"2026-01-02T13:30",
                           "2026-01-02t13:30:00z",
                           "2026-01-02 13:30",
                           "2026-01-02T15:30+02:00",
                           "2026-01-02T19+05:30",
                           "2026-01-02T08:30:00-05",
                           "2026-01-02 13:30:00 UTC",
                           "2026-01-02 14:30:00 +0100",
                           "20260102T133000Z",
                           "Fri, 02 Jan 2026 14:30:00 +0100",
                           "Fri, 2 Jan 2026 13:30:00 GMT",
                           "Fri Jan 2 05:30:00 2026 -0800",
                           "Fri Jan  2 13:30:00 UTC 2026",
                           "Fri Jan  2 16:30:00 +03 2026",
                           "Fri Jan  2 01:30:00 PM UTC 2026",
                           "Fri 02 Jan 2026 01:30:00 PM UTC",
                           "Fri  2 Jan 13:30:00 GMT 2026",
                           "@1767360600",
                           "1767360600",
                           "1767360600 +0100"})
    EXPECT_EQ(time_read_from(text), "1767360600000") << text;
  for (const char* text : {"2026-01-02T13:30:00,250999999+00:00", "2026-01-02 14:30:00.250000000 +0100",
                           "2026-01-02T13:30:00.25Z", "20260102T133000.250000Z", "1767360600.250123"})
    EXPECT_EQ(time_read_from(text), "1767360600250") << text;
}

TEST(TimeText, TakesDurations) {
  for (const char* text : {"90m", "90min", "1.5h", "1h30m", "5400s", "90 minutes ago",
                           "1 hour, 30 minutes ago", "90.minutes.ago", "0.0625d"})
    EXPECT_EQ(time_read_from(text), "-5400000") << text;
}

TEST(TimeText, RefusesWhatIsWrongOrAmbiguous) {
  for (const char* text :
       {"", "ago", "5", "2026", "20260102", "2026010213", "-2h", "2M", "1,5h", "2 hours hence", "26-01-02",
        "2026-02-30", "2026-01-02T24:00", "2026-01-02T10:61", "2026-01-02T10:30+25:00", "2026-01-02 1030",
        "Fri Jan 2 13:30:00 2026", "Fri Jan  2 13:30:00 XYT 2026", "Mon Jan  2 13:30:00 UTC 2026"})
    EXPECT_EQ(time_read_from(text), "refused") << text;
}

}  // namespace
}  // namespace storhfs::test
