#include "engine/format/schema/pattern.h"

#include <fmt/format.h>
#include <pcre2.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <new>
#include <utility>

#include "engine/format/limits.h"
#include "engine/format/schema/pattern_syntax.h"
#include "engine/json/php_json.h"
#include "engine/util/error.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

template <typename Object>
using Pcre2Ptr = std::unique_ptr<Object, void (*)(Object*)>;

template <typename Object>
Pcre2Ptr<Object> owned(Object* object, void (*release)(Object*)) {
  if (object == nullptr) throw std::bad_alloc();
  return {object, release};
}

PCRE2_SPTR units_of(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.data());  // NOLINT(cppcoreguidelines-pro-type-reinterpret-cast)
}

/// PCRE2 calls it before each item of a pattern.
struct WorkMeter {
  static constexpr std::uint64_t kCharactersPerStep = 8;

  std::uint64_t most_steps;
  std::uint64_t longest_run;
  std::uint64_t class_weight;
  std::uint64_t steps = 0;
  std::size_t position = 0;

  static int count(pcre2_callout_block* block, void* meter) {
    WorkMeter& self = *static_cast<WorkMeter*>(meter);
    const std::size_t now = block->current_position;
    const std::size_t moved = std::max(now, self.position) - std::min(now, self.position);
    self.position = now;
    self.steps += 1 + ((1 + moved + self.longest_run) * self.class_weight / kCharactersPerStep);
    return self.steps > self.most_steps ? PCRE2_ERROR_CALLOUT : 0;
  }
};

/// Null if RE2 cannot run the pattern in so much memory.
std::unique_ptr<RE2> linear_program(const PortablePattern& pattern, std::int64_t memory) {
  if (std::cmp_greater(pattern.properties * format_limits::kPropertyBytes, memory)) return nullptr;
  RE2::Options options(RE2::Quiet);
  options.set_never_capture(true);
  options.set_max_mem(memory);
  auto program = std::make_unique<RE2>(pattern.text, options);
  return program->ok() ? std::move(program) : nullptr;
}

}  // namespace

class Pattern::Backtracking {
 public:
  explicit Backtracking(const PortablePattern& pattern) : class_weight_(1 + (pattern.longest_class / 64)) {
    const auto context = owned(pcre2_compile_context_create(nullptr), pcre2_compile_context_free);
    pcre2_set_compile_extra_options(context.get(), PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
    PCRE2_SIZE offset = 0;
    code_.reset(pcre2_compile(units_of(pattern.text), pattern.text.size(),
                              PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_NO_AUTO_CAPTURE | PCRE2_AUTO_CALLOUT,
                              &error_, &offset, context.get()));
    std::uint32_t lookbehind = 0;
    if (code_) pcre2_pattern_info(code_.get(), PCRE2_INFO_MAXLOOKBEHIND, &lookbehind);
    longest_run_ = std::max<std::uint64_t>(pattern.longest_run, lookbehind);
  }

  [[nodiscard]] bool is_compiled() const { return code_ != nullptr; }
  [[nodiscard]] std::string problem() const {
    std::array<PCRE2_UCHAR, 256> words{};
    const int size = pcre2_get_error_message(error_, words.data(), words.size());
    return {words.begin(), words.begin() + std::max(size, 0)};
  }

  /// Empty if it takes more than `most_steps`, or too much memory.
  std::optional<bool> search(std::string_view subject, std::uint64_t most_steps,
                             std::uint64_t& steps_left) const {
    WorkMeter meter{most_steps, std::min<std::uint64_t>(longest_run_, subject.size()), class_weight_};
    const auto context = owned(pcre2_match_context_create(nullptr), pcre2_match_context_free);
    const auto match = owned(pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
    pcre2_set_callout(context.get(), WorkMeter::count, &meter);
    pcre2_set_match_limit(context.get(), UINT32_MAX);
    pcre2_set_heap_limit(context.get(), format_limits::kBacktrackingKibibytes);
    const int result = pcre2_match(code_.get(), units_of(subject), subject.size(), 0, PCRE2_NO_UTF_CHECK,
                                   match.get(), context.get());
    steps_left -= std::min(meter.steps, most_steps);
    return result >= PCRE2_ERROR_NOMATCH ? std::optional(result >= 0) : std::nullopt;
  }

 private:
  Pcre2Ptr<pcre2_code> code_{nullptr, pcre2_code_free};
  int error_ = 0;
  std::uint64_t longest_run_ = 0;
  std::uint64_t class_weight_;
};

struct Pattern::Programs {
  explicit Programs(const PortablePattern& pattern)
      : backtracking(pattern),
        linear(linear_program(pattern, backtracking.is_compiled() ? format_limits::kSpareProgramBytes
                                                                  : format_limits::kSoleProgramBytes)) {
    if (!backtracking.is_compiled() && !linear) throw Error(EBADMSG, backtracking.problem());
    if (backtracking.is_compiled() && linear && linear->ProgramSize() > format_limits::kLargestSpareProgram)
      linear.reset();
  }

  Backtracking backtracking;
  std::unique_ptr<RE2> linear;
};

Pattern::Pattern(std::string_view text) : text_(text) {
  try {
    programs_ = std::make_shared<Programs>(portable_pattern(text));
  } catch (const Error& error) {
    throw Error(EBADMSG, fmt::format("the \"pattern\" {} cannot be checked safely: {}",
                                     shortened(quote_json(text)), error.what()));
  }
}

std::optional<bool> Pattern::is_found_in(std::string_view subject, std::uint64_t& steps_left) const {
  const std::uint64_t worst = (subject.size() + 1) * size() / format_limits::kInstructionsPerStep;
  const bool may_go_linear = programs_->linear && worst <= steps_left;
  if (programs_->backtracking.is_compiled()) {
    const std::uint64_t most = may_go_linear ? std::min(worst, steps_left - worst) : steps_left;
    if (const auto found = programs_->backtracking.search(subject, most, steps_left)) return found;
  }
  if (!may_go_linear) return std::nullopt;
  steps_left -= worst;
  return RE2::PartialMatch({subject.data(), subject.size()}, *programs_->linear);
}

std::uint64_t Pattern::size() const {
  return programs_->linear ? static_cast<std::uint64_t>(programs_->linear->ProgramSize()) : 0;
}

}  // namespace storhfs
