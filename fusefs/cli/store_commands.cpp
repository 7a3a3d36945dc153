// The commands that work on a store without a mount.
#include <fmt/core.h>

#include "engine/base/file_lock.h"
#include "engine/base/text.h"
#include "engine/doc/document_writer.h"
#include "engine/engines.h"
#include "engine/json/encoding.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/preflight.h"
#include "fusefs/cli/usage_error.h"

namespace storhfs {
namespace {

/// COLLECTION as a path from the root; "." is the root itself.
std::string collection_path(const std::string& name) {
  std::string path;
  for (const std::string_view part : split(name, '/')) {
    if (name.starts_with('/') || (part.starts_with('.') && part != ".")) {
      throw UsageError(fmt::format(
          "'{}' is no collection's name; give its path inside ROOT, such as pages or crm/people", name));
    }
    if (part != ".") path = join_path(path, part);
  }
  if (name.empty()) throw UsageError("the collection's name is empty; write . for ROOT itself");
  return path;
}

Engine existing_engine(const Directory& root, const std::string& path) {
  const auto engine = detect_engine(root, path);
  if (!engine)
    throw Error(ENOENT,
                fmt::format("there is no collection {} in this store; check the name", shown_path(path)));
  return *engine;
}

void require_place_for_collection(const Directory& root, const std::string& path) {
  for (std::string_view inner = path; !inner.empty(); inner = parent_path(inner)) {
    const auto outer = detect_engine(root, std::string(parent_path(inner)));
    if (outer && (traits_of(*outer).owns(base_name(inner)) ||
                  (inner != path && traits_of(*outer).has_part(base_name(inner))))) {
      throw Error(EPERM, fmt::format("{} is part of the collection {}; choose another name", inner,
                                     shown_path(parent_path(inner))));
    }
  }
}

std::string read_input(const std::string& name, std::uint64_t limit) {
  const UniqueFd opened(name == "-" ? ::dup(STDIN_FILENO) : ::open(name.c_str(), O_RDONLY | O_CLOEXEC));
  if (!opened) throw Error::from_os(errno, "open", name);
  std::string bytes;
  std::string buffer(65536, '\0');
  while (const ssize_t count = ::read(opened.get(), buffer.data(), buffer.size())) {
    if (count < 0) throw Error::from_os(errno, "read", name);
    bytes.append(buffer, 0, static_cast<std::size_t>(count));
    if (bytes.size() > limit)
      throw Error(EFBIG, fmt::format("{} is larger than the limit of {} bytes", name, limit));
  }
  return bytes;
}

class ObjectCheck final : public JsonVisitor {
 public:
  explicit ObjectCheck(std::string_view text) : text_(text) {}

  void scalar(std::size_t depth, Scalar&& /*value*/, std::size_t offset) override {
    container(depth, false, offset);
  }
  void container(std::size_t depth, bool is_object, std::size_t offset) override {
    if (depth == 0 && !is_object)
      throw ContentError(TextPosition::of(text_, offset), "expected one JSON object: {…}");
  }

 private:
  std::string_view text_;
};

void put_object(CollectionWriter& writer, const RecordId& id, std::string data) {
  // Comments after the object go after the record.
  const std::size_t end = to_strict_json(data, Dialect::kNew).rfind('}') + 1;
  data.insert(end, 1, '}');
  data.resize(data.find_last_not_of(" \t\r\n") + 1);
  const std::string start = fmt::format(R"({{"id":"{}","data":)", id.text());
  try {
    commit_one(writer, Caller(), {.id = id, .bytes = start + data + '\n'});
  } catch (const ContentError& error) {
    TextPosition position = error.position();
    if (position.line == 1) position.column -= std::min(position.column - 1, start.size());
    throw ContentError(position, error.problem());
  }
}

/// The lock would stop the application, so it is taken only to make sure of a problem: a write in progress
/// looks like one.
Verdict verify_live(const Directory& root, const std::string& path, const EngineTraits& traits) {
  Verdict verdict = traits.verify(root, {traits.engine, path});
  const std::string lock_path = join_path(path, traits.lock_file);
  if (verdict.problems.empty() || !root.stat_of(lock_path)) return verdict;
  const FileLock lock(Caller(), [&] { return root.open_file(lock_path, O_RDONLY); });
  return traits.verify(root, {traits.engine, path});
}

bool verify_and_report(const Directory& root, const std::string& path) {
  const EngineTraits& traits = traits_of(existing_engine(root, path));
  const std::string name = printable(shown_path(path));
  Verdict verdict;
  try {
    verdict = verify_live(root, path, traits);
  } catch (const Error& error) {
    verdict.problems.emplace_back(error.what());
  }
  for (const std::string& problem : verdict.problems) fmt::print("{}\n", printable(problem));
  const std::size_t problems = verdict.problems.size();
  fmt::print("{}: {}, {}\n", name, problems == 0 ? "ok" : counted(problems, "problem"),
             counted(verdict.records, "record"));
  return problems == 0;
}

}  // namespace

int run_id(const Arguments& /*arguments*/) {
  fmt::print("{}\n", RecordId::generate(Os().wall_time()).text());
  return 0;
}

int run_put(const Arguments& arguments) {
  const auto& operands = arguments.operands();
  const std::string path = collection_path(operands[1]);
  Os os;
  const Directory root = Directory::open_root(os, checked_root(operands[0]));
  require_place_for_collection(root, path);
  Workspace workspace(root);
  Site site = find_site(root, path).value_or(Site{Engine::kDocuments, path});
  const EngineTraits& traits = traits_of(site.engine);
  if (!site.shelf()) site.part = traits.parts.front();
  const std::string input = operands.size() > 2 ? operands[2] : "-";
  const RecordId id = RecordId::generate(os.wall_time());
  try {
    std::string data = to_plain_utf8(read_input(input, WriteOptions().max_record_size));
    ObjectCheck check(data);
    walk_jsonc(data, Dialect::kNew, check);
    std::string above = site.collection;
    while (!root.stat_of(above)) above.resize(parent_path(above).size());
    workspace.tree().directory(site.collection, Ownership::of(root.open_directory(above).stat()));
    put_object(*traits.make_writer(workspace, site, {}), id, std::move(data));
  } catch (const ContentError& error) {
    throw Error(error.code(), reason_with_file(input == "-" ? "standard input" : input, error));
  }
  fmt::print("{}\n", id.text());
  return 0;
}

int run_verify(const Arguments& arguments) {
  const auto& operands = arguments.operands();
  Os os;
  const Directory root = Directory::open_root(os, checked_root(operands[0]));
  std::vector<std::string> paths;
  if (operands.size() > 1) {
    paths.push_back(collection_path(operands[1]));
  } else {
    paths = find_collections(root);
  }
  if (paths.empty()) fmt::print("{} has no collections\n", printable(operands[0]));
  bool sound = true;
  for (const std::string& path : paths) sound = verify_and_report(root, path) && sound;
  return sound ? 0 : kExitFailure;
}

int run_reindex(const Arguments& arguments) {
  const std::string path = collection_path(arguments.operands()[1]);
  Os os;
  const Directory root = Directory::open_root(os, checked_root(arguments.operands()[0]));
  if (const Engine engine = existing_engine(root, path); engine != Engine::kDocuments) {
    throw Error(EPERM, fmt::format("{} is a {}; only document collections have indexes", shown_path(path),
                                   traits_of(engine).name));
  }
  DurableTree tree(root);
  const IndexImage image = DocumentWriter(tree, path).reindex(Caller());
  fmt::print("{}: indexed {} of {}\n", printable(shown_path(path)),
             counted(image.definitions.size(), "field"), counted(image.records, "record"));
  return 0;
}

}  // namespace storhfs
