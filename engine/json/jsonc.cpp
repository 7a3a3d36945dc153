#include "engine/json/jsonc.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "engine/json/json_tokens.h"

namespace storhfs {
namespace {

constexpr std::string_view kTrimmed(" \t\r\n\v\0", 6);  // What storh drops around a document.

bool is_json_space(char byte) { return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n'; }

bool overflows(std::string_view number) {
  const bool may = number.size() > 300 || number.find_first_of("eE") != std::string_view::npos;
  return may && std::isinf(std::strtod(std::string(number).c_str(), nullptr));
}

/// PHP reads such a number as INF, which no index can hold. An empty array is not indexed either.
void hide_infinities(std::string& json) {
  for (std::size_t at = 0; at < json.size();) {
    std::size_t end = at + 1;
    if (json[at] == '"') {
      end = end_of_string(json, at);
    } else if (json[at] == '-' || (json[at] >= '0' && json[at] <= '9')) {
      end = std::min(json.find_first_not_of("0123456789+-.eE", at), json.size());
      if (overflows(std::string_view(json).substr(at, end - at))) {
        json.replace(at, end - at, "[]" + std::string(end - at - 2, ' '));
      }
    }
    at = end;
  }
}

std::string make_strict(std::string_view text, Dialect dialect, std::vector<std::size_t>* dropped) {
  std::string json;
  if (dialect == Dialect::kLine) {
    hide_infinities(json = text);
    return json;
  }
  json.reserve(text.size());
  std::size_t comma = std::string::npos;  // The last comma, if only space has followed it.
  for (std::size_t at = 0; at < text.size();) {
    const char byte = text[at];
    if (const std::size_t end = byte == '/' ? end_of_comment(text, at) : at; end != at) {
      if (dialect == Dialect::kNew || text.substr(at, end - at) != kDroppedComment) {
        json.append(end - at, ' ');
      } else if (dropped != nullptr) {
        dropped->push_back(json.size());
      }
      at = end;
      continue;
    }
    if ((byte == '}' || byte == ']') && comma != std::string::npos) json[comma] = ' ';
    if (!is_json_space(byte)) comma = byte == ',' ? json.size() : std::string::npos;
    if (byte == '"') {
      const std::size_t end = end_of_string(text, at);
      json += text.substr(at, end - at);
      at = end;
    } else {
      json += byte;
      ++at;
    }
  }
  const std::size_t first = std::min(json.find_first_not_of(kTrimmed), json.size());
  std::fill_n(json.begin(), first, ' ');
  if (const std::size_t last = json.find_last_not_of(kTrimmed);
      last != std::string::npos && json[last] == '}') {
    json.replace(last + 1, std::string::npos, json.size() - last - 1, ' ');
  }
  if (dialect == Dialect::kStored) hide_infinities(json);
  return json;
}

}  // namespace

std::string to_strict_json(std::string_view text, Dialect dialect) {
  return make_strict(text, dialect, nullptr);
}

std::vector<std::size_t> dropped_comments(std::string_view text, Dialect dialect) {
  std::vector<std::size_t> dropped;
  if (dialect != Dialect::kNew && text.find(kDroppedComment) != std::string_view::npos)
    make_strict(text, dialect, &dropped);
  return dropped;
}

}  // namespace storhfs
