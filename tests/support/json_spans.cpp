#include "tests/support/json_spans.h"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace storhfs::test {
namespace {

void span_must(bool holds, const char* property) {
  if (!holds) throw std::logic_error(std::string("a span must ") + property);
}

bool same_value(JsonValue one, JsonValue other) {
  return one.kind() == other.kind() && one.scalar() == other.scalar() &&
         std::ranges::equal(one.members(), other.members(), {}, &JsonMember::key, &JsonMember::key) &&
         std::ranges::equal(one.values(), other.values(), same_value);
}

/// Parses the span alone, and hands its root to `is_right`.
void check_alone(std::string_view text, Dialect dialect, TextSpan span, const auto& is_right) {
  const JsonTree alone = JsonTree::up_to_error(span.in(text), dialect);
  try {
    alone.require_no_error();
  } catch (const ContentError&) {
    span_must(false, "be JSON");
  }
  span_must(is_right(alone.root()), "parse to the same value");
  span_must(alone.root().span() == TextSpan{0, span.end - span.begin}, "have no byte to spare");
}

void check_spans_below(std::string_view text, Dialect dialect, JsonValue value) {
  check_alone(text, dialect, value.span(), [&](JsonValue alone) { return same_value(alone, value); });
  for (const JsonMember& member : value.members()) {
    check_alone(text, dialect, member.key_span,
                [&](JsonValue alone) { return alone.string() == member.key; });
    span_must(member.key_span.end < member.value.span().begin, "follow its key");
  }
  std::size_t reached = value.span().begin;
  for (const JsonValue child : value.values()) {
    span_must(child.span().begin > reached && child.span().end < value.span().end, "be in order");
    reached = child.span().end;
    check_spans_below(text, dialect, child);
  }
}

}  // namespace

void check_json_spans(std::string_view text, Dialect dialect) {
  const JsonTree whole(text, dialect);
  check_spans_below(text, dialect, whole.root());
  const JsonTree shallow(text, dialect, 1);
  span_must(shallow.root().span() == whole.root().span() &&
                std::ranges::equal(shallow.root().values(), whole.root().values(), {}, &JsonValue::span,
                                   &JsonValue::span),
            "be the same at every depth limit");
}

}  // namespace storhfs::test
