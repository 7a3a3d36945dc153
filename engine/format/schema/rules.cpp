#include "engine/format/schema/rules.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cerrno>

#include "engine/json/php_json.h"
#include "engine/util/error.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

/// JavaScript spells a character `\u00e9`, and RE2 `\x{00e9}`.
std::string in_re2_syntax(std::string_view text) {
  std::string translated;
  while (!text.empty()) {
    const bool is_character = text.starts_with("\\u") && text.size() >= 6;
    const std::string_view piece =
        text.substr(0, is_character ? 6 : 1 + static_cast<std::size_t>(text[0] == '\\'));
    translated += is_character ? fmt::format("\\x{{{}}}", piece.substr(2)) : std::string(piece);
    text.remove_prefix(piece.size());
  }
  return translated;
}

RE2::Options quiet_options() {
  RE2::Options options(RE2::Quiet);
  options.set_never_capture(true);
  options.set_max_mem(std::int64_t{2} << 20U);
  return options;
}

}  // namespace

struct Pattern::Program {
  explicit Program(std::string_view text) : expression(in_re2_syntax(text), quiet_options()) {}

  RE2 expression;
};

Pattern::Pattern(std::string_view text) : text_(text), program_(std::make_shared<Program>(text)) {
  if (!program_->expression.ok())
    throw Error(EBADMSG, fmt::format("the \"pattern\" {} cannot be checked safely: {}",
                                     shortened(quote_json(text)), shortened(program_->expression.error())));
}

bool Pattern::is_found_in(std::string_view subject) const {
  return RE2::PartialMatch({subject.data(), subject.size()}, program_->expression);
}

std::uint64_t Pattern::size() const { return static_cast<std::uint64_t>(program_->expression.ProgramSize()); }

}  // namespace storhfs
