#pragma once

#include <array>
#include <string_view>

// The names that storh gives to things in a collection's directory.
namespace storhfs::layout {

inline constexpr std::string_view kData = "data";
inline constexpr std::string_view kPrivate = ".storh";
inline constexpr std::string_view kWriters = ".storh/writers";
inline constexpr std::string_view kWriteLock = ".storh/write.lock";
inline constexpr std::string_view kQuarantine = ".storh/corrupt";
inline constexpr std::string_view kIndexes = ".storh/indexes";
/// Ours. storh reads nothing in its directory but what it has put there.
inline constexpr std::string_view kSchema = ".storh/storhfs-schema.jsonc";
inline constexpr std::string_view kManifest = "manifest.jsonc";
inline constexpr std::string_view kSegments = "segments";
inline constexpr std::string_view kSegmentSuffix = ".ndjson";
inline constexpr std::string_view kPartitions = "partitions";
inline constexpr std::string_view kLogLock = "collection.lock";
inline constexpr std::string_view kQueueLog = "queue.log";
inline constexpr std::string_view kQueueLock = "queue.lock";
/// Not on disk.
inline constexpr std::array<std::string_view, 3> kJobStates = {"pending", "processing", "done"};

}  // namespace storhfs::layout
