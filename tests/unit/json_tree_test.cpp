#include "engine/json/json_tree.h"

#include <gmock/gmock.h>

#include <array>
#include <limits>

#include "engine/bulk/import/import_row.h"
#include "engine/documents/index/index_manifest.h"
#include "engine/format/description.h"
#include "tests/support/dice.h"
#include "tests/support/json_spans.h"

namespace storhfs::test {
namespace {

/// The text of each key and value, in the order in which they start.
void collect_pieces(std::string_view text, JsonValue value, std::vector<std::string>& pieces) {
  pieces.emplace_back(value.span().in(text));
  for (const JsonMember& member : value.members()) {
    pieces.emplace_back(member.key_span.in(text));
    collect_pieces(text, member.value, pieces);
  }
  if (!value.is_array()) return;
  for (const JsonValue element : value.values()) collect_pieces(text, element, pieces);
}

std::vector<std::string> pieces_of(std::string_view text, Dialect dialect, std::size_t depth = kMostNesting) {
  const JsonTree tree(text, dialect, depth);
  std::vector<std::string> pieces;
  collect_pieces(text, tree.root(), pieces);
  return pieces;
}

/// Writes a random document, and notes the text of each key and value as it does.
class RandomDocument {
 public:
  RandomDocument(Dice& dice, Dialect dialect) : dice_(&dice), dialect_(dialect) { add_value(0); }

  std::string text;
  std::vector<std::string> pieces;

 private:
  void add_space() {
    static constexpr std::array kSpaces = {"", " ", "\r\n\t", "/**/", "/**//**/", "/* ],\" */", "// é}\n"};
    text += kSpaces.at(dice_->below(dialect_ == Dialect::kLine ? 3 : kSpaces.size()));
  }

  std::string some_string() {
    static constexpr std::array kStrings = {R"("")", R"("a")", R"("\u0061")", R"("/**/")", R"("é\"]\\")"};
    return dice_->pick(kStrings);
  }

  std::string some_scalar() {
    std::vector<std::string> scalars = {"null", "true", "false", "0", "-12", "35.0", "1E+2", some_string()};
    if (dialect_ == Dialect::kStored || dialect_ == Dialect::kLine) scalars.emplace_back("-1e999");
    if (dialect_ == Dialect::kStored) scalars.emplace_back("1e/**/9/**//**/99");
    if (dialect_ == Dialect::kStored || dialect_ == Dialect::kExported) scalars.emplace_back("1/**/2");
    return dice_->pick(scalars);
  }

  void add_container(std::size_t depth, bool is_object) {
    text += is_object ? '{' : '[';
    for (std::uint64_t left = dice_->below(4); left > 0; --left) {
      if (is_object) {
        add_space();
        text += pieces.emplace_back(some_string());
        add_space();
        text += ':';
      }
      add_value(depth + 1);
      if (left > 1 || (dialect_ != Dialect::kLine && dice_->one_in(2))) text += ',';
    }
    add_space();
    text += is_object ? '}' : ']';
  }

  void add_value(std::size_t depth) {
    add_space();
    const std::size_t begin = text.size();
    const std::size_t number = pieces.size();
    pieces.emplace_back();
    if (dice_->below(4) < depth || dice_->one_in(8)) {
      text += some_scalar();
    } else {
      add_container(depth, dice_->one_in(2));
    }
    pieces[number] = text.substr(begin);
    add_space();
  }

  Dice* dice_;
  Dialect dialect_;
};

std::string refusal_from(const auto& parse) {
  try {
    parse();
    return "";
  } catch (const ContentError& error) {
    return error.what();
  }
}

TEST(JsonTree, KnowsKindsAndScalars) {
  const JsonTree tree(R"([null,true,1,1.0,"\u00e9",[],{},-1e999])", Dialect::kStored);
  std::vector<JsonKind> kinds;
  std::vector<std::optional<Scalar>> scalars;
  for (const JsonValue value : tree.root().values()) {
    kinds.push_back(value.kind());
    scalars.push_back(value.scalar());
  }
  using enum JsonKind;
  EXPECT_EQ(kinds, (std::vector{kNull, kBoolean, kNumber, kNumber, kString, kArray, kObject, kNumber}));
  const std::vector<std::optional<Scalar>> expected = {nullptr,
                                                       true,
                                                       std::int64_t{1},
                                                       1.0,
                                                       std::string("é"),
                                                       {},
                                                       {},
                                                       -std::numeric_limits<double>::infinity()};
  EXPECT_TRUE(scalars == expected);
}

TEST(JsonTree, KeepsRepeatedKeysAndFindsTheLast) {
  const JsonTree tree(R"({"a":1,"b":{"c":2},"\u0061":3})", Dialect::kNew);
  std::string keys;
  for (const JsonMember& member : tree.root().members()) keys += member.key;
  EXPECT_EQ(keys, "aba");
  EXPECT_EQ(tree.root().find("a").value_or(tree.root()).span(), (TextSpan{28, 29}));
  EXPECT_FALSE(tree.root().find("c"));
}

TEST(JsonTree, FoldsButChecksWhatIsBelowTheDepthLimit) {
  const std::string text = R"({"a":[1,[2]],"b":3})";
  EXPECT_EQ(pieces_of(text, Dialect::kNew, 0), std::vector{text});
  EXPECT_EQ(pieces_of(text, Dialect::kNew, 1),
            (std::vector<std::string>{text, R"("a")", "[1,[2]]", R"("b")", "3"}));
  const JsonTree tree(text, Dialect::kNew, 1);
  EXPECT_FALSE(tree.root().is_folded());
  EXPECT_TRUE(tree.root().find("a").value_or(tree.root()).is_folded());
  EXPECT_THROW(pieces_of("[[1 2]]", Dialect::kNew, 0), ContentError);
}

TEST(JsonTree, NestsAsDeepAsTheWalk) {
  const std::string deepest = std::string(kMostNesting, '[') + "1" + std::string(kMostNesting, ']');
  EXPECT_EQ(pieces_of(deepest, Dialect::kNew).back(), "1");
  EXPECT_EQ(refusal_from([&] { pieces_of("[" + deepest + "]", Dialect::kNew); }),
            "1:512: nested more than 511 levels deep");
}

TEST(JsonTree, HoldsWhatCameBeforeAnError) {
  const JsonTree tree = JsonTree::up_to_error(R"({"a":[1],"b")", Dialect::kNew);
  EXPECT_EQ(tree.root().find("a").value_or(tree.root()).span(), (TextSpan{5, 8}));
  EXPECT_EQ(tree.root().find("b").value_or(tree.root()).kind(), JsonKind::kMissing);
  EXPECT_THROW(tree.require_no_error(), ContentError);
  const JsonTree empty = JsonTree::up_to_error("", Dialect::kNew);
  EXPECT_EQ(empty.root().kind(), JsonKind::kMissing);
}

TEST(JsonTree, SpansOfSeededDocumentsAreExact) {
  Dice dice(11);
  for (const Dialect dialect : {Dialect::kNew, Dialect::kStored, Dialect::kExported, Dialect::kLine}) {
    for (int round = 0; round < 300; ++round) {
      const RandomDocument document(dice, dialect);
      ASSERT_EQ(pieces_of(document.text, dialect), document.pieces) << document.text;
      ASSERT_NO_THROW(check_json_spans(document.text, dialect)) << document.text;
    }
  }
}

TEST(JsonTreeReaders, ReportTheFirstMistakeInTheText) {
  using testing::StartsWith;
  EXPECT_THAT(refusal_from([] { ImportRow::parse("["); }), StartsWith("1:1: expected one JSON object"));
  EXPECT_THAT(refusal_from([] { ImportRow::parse("x"); }), StartsWith("1:1: expected a value"));
  EXPECT_THAT(refusal_from([] { Description::parse(R"({"indices")"); }), StartsWith("1:2: unknown key"));
  EXPECT_THAT(refusal_from([] { Description::parse(R"({"engine":)"); }), StartsWith("1:11: the file ends"));
  EXPECT_THAT(refusal_from([] { Description::parse(R"({"indexes":[{})"); }),
              StartsWith("1:15: the file ends"));
}

TEST(JsonTreeReaders, AManifestPassesOverWhatIsNoDefinition) {
  EXPECT_TRUE(parse_index_manifest(R"({"fields":[{"field":"old"}],"fields":[1,["field"],{"field":2},
      {"field":"b","range":true},{"field":"a","unique":1},{"field":"b","unique":true}]})") ==
              (IndexDefinitions{{"a"}, {"b", true, false}}));
}

}  // namespace
}  // namespace storhfs::test
