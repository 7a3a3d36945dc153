#pragma once

#include <cstddef>
#include <cstdint>

namespace storhfs::format_limits {

/// Each pair of indexes may get a compound one, so the files of a save grow with the square of this.
inline constexpr std::size_t kMostIndexes = 100;

/// Finding out what a directory is must take a bounded time. So it looks this deep,
inline constexpr unsigned kLevelsSearched = 3;
/// and into this many directories,
inline constexpr std::size_t kMostDirectoriesSearched = 1000;
/// and takes a ledger that is larger than this for one with records.
inline constexpr std::uint64_t kQuickReplayBytes = std::uint64_t{256} << 10U;

/// A manifest is read whole into memory. The refusal names this size.
inline constexpr std::uint64_t kLargestLogManifest = std::uint64_t{256} << 20U;

/// In one message. The others are counted.
inline constexpr std::size_t kMostFieldsNamed = 10;

/// A deeper record goes to the slow parser, since the fast path recurses.
inline constexpr std::size_t kDeepestScanned = 128;
/// So does a larger one, since simdjson takes many times the size.
inline constexpr std::size_t kLargestScanned = std::size_t{4} << 20U;

/// An inferred schema is for a person to read, so it describes only this many levels,
inline constexpr std::size_t kDeepestShape = 8;
/// and this many fields of an object.
inline constexpr std::size_t kMostInferredFields = 200;

/// This bounds a compiled schema's memory.
inline constexpr std::size_t kMostSchemaParts = 20'000;
/// For all of a schema's patterns together. It bounds their memory, and the time of a match.
inline constexpr std::uint64_t kMostPatternInstructions = 200'000;
/// A pattern counts as at least this many, since each has a cache of its own.
inline constexpr std::uint64_t kLeastPatternInstructions = 1000;
/// RE2's memory for a pattern that PCRE2 cannot run,
inline constexpr std::int64_t kSoleProgramBytes = 2 << 20U;
/// and for one that it can.
inline constexpr std::int64_t kSpareProgramBytes = 512 << 10U;
/// What RE2 takes for `\p{L}`.
inline constexpr std::size_t kPropertyBytes = 14 << 10U;
/// With more instructions than this, RE2's worst case is too costly to fall back on.
inline constexpr int kLargestSpareProgram = 4000;
/// RE2 runs so many, each on one byte, in the time of a step.
inline constexpr std::uint64_t kInstructionsPerStep = 4;
/// For the places that one search may go back to.
inline constexpr std::uint32_t kBacktrackingKibibytes = 32 << 10U;

/// The steps that a check may take however small the record is. A schema can ask for exponentially many.
inline constexpr std::uint64_t kFreeSchemaSteps = 4'000'000;
/// Enough for several keywords on each element of an array of digits,
inline constexpr std::uint64_t kSchemaStepsPerByte = 16;
/// but no check takes more than a few seconds.
inline constexpr std::uint64_t kMostSchemaSteps = 256'000'000;
/// The check recurses, and must not overflow the stack.
inline constexpr std::size_t kDeepestSchemaCheck = 1600;
/// A violation quotes this much of a value.
inline constexpr std::size_t kLongestQuotedValue = 60;

/// A blank record has this many levels at most, since a schema may require itself,
inline constexpr std::size_t kDeepestBlank = 8;
/// and takes no longer value than this from the schema.
inline constexpr std::size_t kLongestBlankValue = 4096;

}  // namespace storhfs::format_limits
