#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <filesystem>

#include "engine/documents/buckets.h"
#include "engine/documents/document_writer.h"
#include "engine/format/record_data.h"
#include "engine/json/php_json.h"
#include "engine/os/directory.h"
#include "engine/store/directory_writer.h"
#include "engine/store/engines.h"
#include "engine/store/workspace.h"
#include "engine/util/hash.h"
#include "engine/util/text.h"
#include "fusefs/cli/commands.h"

namespace storhfs {
namespace {

/// Choices that look random and are the same on every machine.
class Dice {
 public:
  explicit Dice(std::string_view seed) : state_(strong_hash(seed)) {}

  std::uint64_t roll() { return state_ = strong_hash("roll", state_); }
  template <std::size_t kCount>
  std::string_view pick(const std::array<std::string_view, kCount>& choices) {
    return choices[roll() % kCount];
  }

 private:
  std::uint64_t state_;
};

constexpr auto kDemoWords = std::to_array<std::string_view>(
    {"amber", "brook", "cedar", "delta", "ember", "fjord", "grove", "harbour", "island", "juniper", "kelp",
     "lantern", "meadow", "north", "orchard", "pebble"});

constexpr std::chrono::seconds kDemoStart{1'767'225'600};  // 2026-01-01

/// As a CMS keeps it: many lines of HTML, which the record has as one line full of escapes.
std::string demo_html() {
  std::string html = "<h1>Welcome to the tea house</h1>\n";
  for (const std::string_view word : kDemoWords) {
    html += fmt::format(
        "<section id=\"{0}\">\n"
        "  <h2>Our {0} tea</h2>\n"
        "  <p class=\"lead\">Picked by hand, and packed in the café. <a href=\"/shop/{0}\">Order "
        "some</a>.</p>\n"
        "</section>\n",
        word);
  }
  return html + "<footer>Open every day</footer>";
}

std::string demo_page(std::uint64_t number, std::int64_t created, Dice& dice) {
  std::string body(dice.pick(kDemoWords));
  for (const std::size_t size = 40 + (dice.roll() % 360); body.size() < size;)
    (body += ' ') += dice.pick(kDemoWords);
  const auto kind = dice.pick(std::to_array<std::string_view>({"page", "post", "note"}));
  const auto status = dice.pick(std::to_array<std::string_view>({"live", "live", "draft"}));
  return fmt::format(
      R"({{"slug":"{}","kind":"{}","status":"{}","publishedAt":{},"title":"Page {}","body":{}}})",
      number == 0 ? "home" : fmt::format("page-{}", number), kind, status, created, number,
      quote_json(number == 0 ? demo_html() : body));
}

std::string demo_product(std::uint64_t number, std::int64_t /*created*/, Dice& dice) {
  const auto name = dice.pick(kDemoWords);
  return fmt::format(R"({{"sku":"SKU-{:03}","name":"{} tea","price":{}.5}})", number, name,
                     2 + (dice.roll() % 20));
}

constexpr auto kDemoNames = std::to_array<std::string_view>(
    {"Anna Müller", "Émile Martin", "Jo Smith", "Karl MÜLLER", "Mei Chen", "Sam Okafor"});

constexpr std::string_view kDemoSchema = R"({
  "type": "object",
  "required": ["name", "email", "address"],
  "properties": {
    "name": {"type": "string", "minLength": 1},
    "email": {"type": "string", "pattern": "^[^@]+@[^@]+$"},
    "tier": {"enum": ["basic", "gold"]},
    "credit": {"type": "number", "minimum": 0},
    "address": {"type": "object", "required": ["city"], "properties": {"city": {"type": "string"}}},
    "tags": {"type": "array", "items": {"type": "string"}}
  }
})";

std::string demo_person(std::uint64_t number, std::int64_t /*created*/, Dice& dice) {
  return fmt::format(
      R"({{"name":"{}","email":"person{}@example.com","tier":"{}","credit":{}.0,"address":{{"city":"{}","street":"{} lane"}},"tags":{}}})",
      kDemoNames.at(number), number, number % 3 == 0 ? "gold" : "basic", 35 + (5 * number),
      number % 2 == 0 ? "Berlin" : "Lyon", dice.pick(kDemoWords),
      number < 2 ? R"(["newsletter","trade"])" : "[]");
}

void make_directories(const Directory& root, const std::string& path) {
  if (path.empty()) return;
  make_directories(root, std::string(parent_path(path)));
  std::ignore = root.make_directory(path, ACCESSPERMS);
}

void make_documents(const Directory& root, const DocumentPaths& paths, std::uint64_t count,
                    std::string (*make_data)(std::uint64_t, std::int64_t, Dice&)) {
  make_directories(root, join_path(paths.private_directory(), "writers"));
  Dice dice(paths.collection());
  BucketSet made;
  for (std::uint64_t number = 0; number < count; ++number) {
    const auto created = kDemoStart + std::chrono::seconds(number * 7);
    const std::uint64_t random_high = dice.roll();
    const RecordId id = RecordId::make(WallTime(created), random_high, dice.roll());
    if (!made[id.bucket().number()]) make_directories(root, paths.bucket(id.bucket()));
    made.set(id.bucket().number());
    root.open_file(paths.record(id), O_WRONLY | O_CREAT | O_EXCL, DEFFILEMODE)
        .write_at(0, record_line(id, make_data(number, created.count(), dice)));
  }
}

std::string demo_event(std::uint64_t number, Dice& dice) {
  return fmt::format(R"({{"type":"{}","page":"page-{}"}})",
                     dice.pick(std::to_array<std::string_view>({"view", "view", "edit"})), number);
}

std::string demo_job(std::uint64_t number, Dice& dice) {
  return fmt::format(R"({{"task":"{}","page":"page-{}"}})",
                     dice.pick(std::to_array<std::string_view>({"render", "notify"})), number);
}

void make_ledger(Workspace& workspace, const Site& site, std::uint64_t count,
                 std::string (*make_data)(std::uint64_t, Dice&)) {
  make_directories(workspace.root(), site.collection);
  const auto writer = traits_of(site.engine).make_writer(workspace, site, {});
  writer->describe(Caller(), {site.engine, {}});
  Dice dice(join_path(site.collection, site.state));
  std::vector<Mutation> mutations;
  for (std::uint64_t number = 1; number <= count; ++number) {
    const std::uint64_t random_high = dice.roll();
    const RecordId id =
        RecordId::make(WallTime(kDemoStart + std::chrono::minutes(number)), random_high, dice.roll());
    mutations.push_back({id, Put{record_line(id, make_data(number, dice))}});
  }
  commit_all(*writer, Caller(), mutations);
}

/// Fills an empty directory with made-up collections. The same count gives the same records.
void make_demo_store(const Directory& root, std::uint64_t pages) {
  make_documents(root, DocumentPaths("pages"), pages, demo_page);
  make_documents(root, DocumentPaths("shop/products"), 12, demo_product);
  make_documents(root, DocumentPaths("people"), kDemoNames.size(), demo_person);
  Workspace workspace(root);
  workspace.history().follow({.age = {}});  // The demo stands for what an application wrote.
  make_ledger(workspace, {Engine::kLog, "events"}, 50, demo_event);
  make_ledger(workspace, {Engine::kQueue, "jobs", "pending"}, 5, demo_job);
  make_ledger(workspace, {Engine::kQueue, "jobs", "processing"}, 1, demo_job);
  make_ledger(workspace, {Engine::kQueue, "jobs", "done"}, 2, demo_job);
  DirectoryWriter(workspace, "people", {})
      .describe(Caller(), {Engine::kDocuments, {{"email", true}}, std::string(kDemoSchema)}, {});
  DocumentWriter(workspace.tree(), "pages")
      .describe(Caller(),
                {Engine::kDocuments, {{"kind"}, {"publishedAt", false, true}, {"slug", true}, {"status"}}});
}

}  // namespace

int run_demo(const Arguments& arguments) {
  constexpr std::uint64_t kMostPages = 10'000'000;
  const auto in_range = [&](std::string_view text) {
    return parse_count(text) <= kMostPages ? parse_count(text) : std::nullopt;
  };
  const std::uint64_t pages =
      arguments.parsed("records", in_range, fmt::format("a number from 0 to {}", kMostPages)).value_or(200);
  const std::string& path = arguments.operands()[0];
  std::error_code error;
  std::filesystem::create_directories(path, error);
  const bool empty = !error && std::filesystem::is_empty(path, error);
  if (error) throw Error::from_os(error.value(), "create", path);
  if (!empty) throw Error(ENOTEMPTY, path + " is not empty; give a new or empty directory");

  Os os;
  make_demo_store(Directory::open_root(os, path), pages);
  fmt::print("Made a demo store in {}, with {} records in pages.\n", path, pages);
  return 0;
}

}  // namespace storhfs
