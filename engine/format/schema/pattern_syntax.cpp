#include "engine/format/schema/pattern_syntax.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <utility>
#include <vector>

#include "engine/util/error.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

// The insides of classes.
constexpr std::string_view kAnyCharacter = R"(\x{0}-\x{10FFFF})";
constexpr std::string_view kLineBreaks = R"(\n\r\x{2028}\x{2029})";
constexpr std::string_view kEcmaSpace =
    R"(\t-\r \x{A0}\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}\x{FEFF})";
constexpr std::string_view kNoEcmaSpace =
    R"(\x{0}-\x{8}\x{E}-\x{1F}!-\x{9F}\x{A1}-\x{167F}\x{1681}-\x{1FFF}\x{200B}-\x{2027}\x{202A}-\x{202E})"
    R"(\x{2030}-\x{205E}\x{2060}-\x{2FFF}\x{3001}-\x{FEFE}\x{FF00}-\x{10FFFF})";

/// The engines know a general category only by its short name.
constexpr std::string_view kCategoryNames =
    " Letter=L Cased_Letter=LC Uppercase_Letter=Lu Lowercase_Letter=Ll Titlecase_Letter=Lt Modifier_Letter=Lm"
    " Other_Letter=Lo Mark=M Combining_Mark=M Nonspacing_Mark=Mn Spacing_Mark=Mc Enclosing_Mark=Me Number=N"
    " Decimal_Number=Nd digit=Nd Letter_Number=Nl Other_Number=No Punctuation=P punct=P"
    " Connector_Punctuation=Pc Dash_Punctuation=Pd Open_Punctuation=Ps Close_Punctuation=Pe"
    " Initial_Punctuation=Pi Final_Punctuation=Pf Other_Punctuation=Po Symbol=S Math_Symbol=Sm"
    " Currency_Symbol=Sc Modifier_Symbol=Sk Other_Symbol=So Separator=Z Space_Separator=Zs Line_Separator=Zl"
    " Paragraph_Separator=Zp Other=C Control=Cc cntrl=Cc Format=Cf Surrogate=Cs Private_Use=Co "
    "Unassigned=Cn ";

std::string_view short_property_name(std::string_view name) {
  const std::size_t found = kCategoryNames.find(fmt::format(" {}=", name));
  if (found == std::string_view::npos) return name;
  const std::string_view rest = kCategoryNames.substr(found + name.size() + 2);
  return rest.substr(0, rest.find(' '));
}

/// The longer pieces of a pattern.
struct PatternTokens {
  RE2 quantifier{R"(((?:[*+?]|\{(\d{1,9})(?:,\d*)?\})\??))"};
  RE2 group{R"((\((?:\?(?:[:=!]|<[=!]))?))"};
  RE2 named_group{R"(\(\?P?<[^=!>][^>]*>)"};
  RE2 flags{R"((\(\?([imsU]*)(?:-([imsU]+))?[:)]))"};
  RE2 quotation{R"((?s)\\Q(.*?)(?:\\E|$))"};
  RE2 surrogates{R"(\\u([dD][89abAB][[:xdigit:]]{2})\\u([dD][c-fC-F][[:xdigit:]]{2}))"};
  RE2 code{R"(\\(?:u([[:xdigit:]]{4})|x([[:xdigit:]]{2})|[ux]\{0*([[:xdigit:]]{1,6})\}))"};
  RE2 octal{R"(\\(0[0-7]{0,2}))"};
  RE2 control{R"(\\c([A-Za-z]))"};
  RE2 property{R"(\\([pP])(?:\{(?:General_Category=|gc=)?([^}]*)\}|([A-Z])))"};
  RE2 posix_class{R"((\[:\^?[a-z]+:\]))"};
  RE2 character{R"((?s)(.))"};
};

class PatternTranslator {
 public:
  explicit PatternTranslator(std::string_view ecma) : rest_(ecma.data(), ecma.size()) {}

  PortablePattern run() {
    for (bool may_repeat = false; !rest_.empty();) {
      std::string quantifier;
      std::string least;
      if (!take(tokens().quantifier, &quantifier, &least)) {
        const std::string piece = next_piece();
        may_repeat = !piece.starts_with('(');
        result_.text += piece;
        continue;
      }
      if (!std::exchange(may_repeat, false)) throw Error(EBADMSG, quantifier + " has nothing to repeat");
      result_.longest_run = std::max(result_.longest_run, parse_number<std::size_t>(least).value_or(0));
      result_.text += quantifier;
    }
    return std::move(result_);
  }

 private:
  /// What can stand in a class.
  struct Atom {
    std::string text;
    bool is_set = false;
  };

  static const PatternTokens& tokens() {
    static const PatternTokens kTokens;
    return kTokens;
  }

  template <typename... Parts>
  bool take(const RE2& token, Parts*... parts) {
    return RE2::Consume(&rest_, token, parts...);
  }
  bool skip(std::string_view text) {
    const bool found = std::string_view(rest_.data(), rest_.size()).starts_with(text);
    if (found) rest_.remove_prefix(text.size());
    return found;
  }

  std::string next_piece() {
    if (rest_[0] == '(') return group_start();
    if (skip("[")) return class_rest();
    if (skip("."))
      return dot_takes_all_.back() ? fmt::format("[{}]", kAnyCharacter) : fmt::format("[^{}]", kLineBreaks);
    if (rest_[0] == ')' && dot_takes_all_.size() > 1) dot_takes_all_.pop_back();
    for (const char* same : {")", "|", "^", "$", "\\b", "\\B", "\\A", "\\z"}) {
      if (skip(same)) return same;
    }
    if (std::string quoted; rest_[0] == '\\' && take(tokens().quotation, &quoted))
      return RE2::QuoteMeta(quoted);
    const Atom atom = next_atom();
    return atom.is_set ? '[' + atom.text + ']' : atom.text;
  }

  std::string group_start() {
    std::string start = "(?:";
    std::string on;
    std::string off;
    if (!take(tokens().named_group) && !take(tokens().flags, &start, &on, &off)) take(tokens().group, &start);
    const bool takes_all =
        (dot_takes_all_.back() || on.find('s') != std::string::npos) && off.find('s') == std::string::npos;
    if (start.ends_with(')')) dot_takes_all_.pop_back();
    dot_takes_all_.push_back(takes_all);
    // Whatever follows then, it cannot begin one of PCRE2's own constructs.
    return start == "(" ? "(?:" : start;
  }

  std::string class_rest() {
    bool is_negated = skip("^");
    std::string inside;
    while (!skip("]")) {
      if (rest_.empty()) throw Error(EBADMSG, "a [ has no ]");
      const Atom first = class_atom();
      inside += first.text;
      if (rest_.size() < 2 || rest_[1] == ']' || !skip("-")) continue;
      const Atom last = class_atom();
      (inside += first.is_set || last.is_set ? "\\-" : "-") += last.text;
    }
    if (inside.empty()) {
      inside = kAnyCharacter;
      is_negated = !is_negated;
    }
    result_.longest_class = std::max(result_.longest_class, inside.size());
    return fmt::format("[{}{}]", is_negated ? "^" : "", inside);
  }

  Atom class_atom() {
    if (std::string name; rest_[0] == '[' && take(tokens().posix_class, &name)) return {name, true};
    return skip("\\b") ? of_code('\b') : next_atom();
  }

  Atom next_atom() {
    if (rest_[0] != '\\') return literal();
    std::string one;
    std::string two;
    std::string three;
    if (take(tokens().surrogates, &one, &two))
      return of_code(0x10000 + ((hex(one) & 0x3ffU) << 10U) + (hex(two) & 0x3ffU));
    if (take(tokens().code, &one, &two, &three)) return of_code(hex(one + two + three));
    if (take(tokens().octal, &one)) return of_code(std::stoul(one, nullptr, 8));
    if (take(tokens().control, &one)) return of_code(static_cast<unsigned char>(one[0]) % 32U);
    if (take(tokens().property, &one, &two, &three)) {
      ++result_.properties;
      if (two == "Assigned") return {one == "p" ? "\\P{Cn}" : "\\p{Cn}", true};
      return {fmt::format("\\{}{{{}}}", one, short_property_name(two + three)), true};
    }
    rest_.remove_prefix(1);
    return rest_.empty() || std::isalnum(static_cast<unsigned char>(rest_[0])) == 0 ? literal()
                                                                                    : letter_escape();
  }

  Atom letter_escape() {
    const char letter = rest_[0];
    rest_.remove_prefix(1);
    if (letter == 's' || letter == 'S') return {std::string(letter == 's' ? kEcmaSpace : kNoEcmaSpace), true};
    // PCRE2 loses the characters above 255 of a \D or \W in some classes.
    if (letter == 'D') return {R"(\x{0}-/:-\x{10FFFF})", true};
    if (letter == 'W') return {R"(\x{0}-/:-@\[-\^`\{-\x{10FFFF})", true};
    if (letter == 'd' || letter == 'w') return {{'\\', letter}, true};
    if (const auto place = std::string_view("a_tnvfr").find(letter); place != std::string_view::npos)
      return of_code('\a' + place);
    const bool refers_back = letter == 'k' || (letter >= '1' && letter <= '9');
    throw Error(EBADMSG, refers_back ? "it has a backreference" : fmt::format("\\{} is no escape", letter));
  }

  Atom literal() {
    std::string character;
    if (!take(tokens().character, &character)) throw Error(EBADMSG, "it ends with a \\");
    return {RE2::QuoteMeta(character)};
  }

  static Atom of_code(std::size_t code) { return {fmt::format("\\x{{{:X}}}", code)}; }
  static std::size_t hex(const std::string& digits) { return std::stoul(digits, nullptr, 16); }

  re2::StringPiece rest_;
  /// The flag `s`, for each group that is open.
  std::vector<bool> dot_takes_all_ = {false};
  PortablePattern result_;
};

}  // namespace

PortablePattern portable_pattern(std::string_view ecma) { return PatternTranslator(ecma).run(); }

}  // namespace storhfs
