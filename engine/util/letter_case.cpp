#include "engine/util/letter_case.h"

#include <utf8proc.h>
#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>
#include <utility>

#include "engine/util/error.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }

/// Eight bytes at a time. Returns how many it has dealt with: all of the ASCII at the start, but for a few.
std::size_t append_lower_case(std::string& folded, std::string_view text) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  constexpr std::uint64_t kHighBits = 0x80 * kOnes;
  const std::size_t start = folded.size();
  std::size_t done = 0;
  for (std::uint64_t word = 0; done + sizeof word < text.size(); done += sizeof word) {
    std::memcpy(&word, &text[done], sizeof word);
    if ((word & kHighBits) != 0 || !is_ascii(text[done + sizeof word])) break;
  }
  folded += text.substr(0, done);
  for (std::size_t at = start; at < folded.size(); at += sizeof(std::uint64_t)) {
    std::uint64_t word = 0;
    std::memcpy(&word, &folded[at], sizeof word);
    const std::uint64_t capitals =
        (word + ((0x80 - 'A') * kOnes)) & ~(word + ((0x7f - 'Z') * kOnes)) & kHighBits;
    word |= capitals >> 2U;
    std::memcpy(&folded[at], &word, sizeof word);
  }
  return done;
}

/// Both are the end of the text if it is all ASCII.
std::pair<const char*, const char*> first_run_beyond_ascii(std::string_view text) {
  const auto* begin = std::ranges::find_if_not(text, is_ascii);
  const auto* end = std::find_if(begin, text.end(), is_ascii);
  if (begin != end && begin != text.begin()) --begin;  // An accent may belong to the letter before it.
  return {begin, end};
}

void append_mapped(std::string& mapped, std::string_view text, unsigned options) {
  utf8proc_uint8_t* bytes = nullptr;
  // NOLINTBEGIN(cppcoreguidelines-pro-type-reinterpret-cast,clang-analyzer-optin.core.EnumCastOutOfRange)
  const utf8proc_ssize_t size =
      ::utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
                     static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(bytes, std::free);
  if (size < 0) throw Error(EILSEQ, ::utf8proc_errmsg(size));
  mapped.append(reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size));
  // NOLINTEND(cppcoreguidelines-pro-type-reinterpret-cast,clang-analyzer-optin.core.EnumCastOutOfRange)
}

}  // namespace

// Most text is ASCII, for which the library would take fifty times as long as a search does.
std::string case_folded(std::string_view text) {
  std::string folded;
  folded.reserve(text.size());
  while (!text.empty()) {
    text.remove_prefix(append_lower_case(folded, text));
    const auto [other, end] = first_run_beyond_ascii(text);
    const std::size_t start = folded.size();
    folded.append(text.begin(), other);
    for (char& byte : std::span(folded).subspan(start))
      byte = byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
    if (other != end) append_mapped(folded, {other, end}, UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
    text = {end, text.end()};
  }
  return folded;
}

std::string composed(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto [other, end] = first_run_beyond_ascii(text);
    result.append(text.begin(), other);
    if (other != end) append_mapped(result, {other, end}, UTF8PROC_COMPOSE);
    text = {end, text.end()};
  }
  return result;
}

bool has_accents(std::string_view text) {
  if (std::ranges::all_of(text, is_ascii) || valid_utf8_size(text) < text.size()) return false;
  std::string decomposed;
  append_mapped(decomposed, text, UTF8PROC_DECOMPOSE);
  return decomposed != composed(text);
}

bool contains_folded(std::string_view text, std::string_view folded) {
  const std::string all = case_folded(text);
  return ::memmem(all.data(), all.size(), folded.data(), folded.size()) != nullptr;
}

}  // namespace storhfs
