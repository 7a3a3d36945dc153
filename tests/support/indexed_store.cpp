#include "tests/support/indexed_store.h"

#include <fmt/format.h>

#include "engine/collection/collection_writer.h"
#include "engine/documents/document_writer.h"
#include "engine/durable/durable_tree.h"
#include "engine/format/detection.h"
#include "engine/store/engines.h"
#include "tests/support/storh.h"

namespace storhfs::test {

IndexDefinitions every_index() {
  return {{"at", false, true}, {"kind"}, {"rank", true, true}, {"slug", true}, {"status"}};
}

std::string page_text(std::uint64_t number, std::uint64_t variant) {
  return record_text(nth_id(number),
                     fmt::format(R"({{"slug":"page-{0}","kind":"k{1}","status":"live","at":{1},"rank":{0}}})",
                                 number, variant));
}

void make_indexed_pages(const fs::path& root, std::uint64_t count) {
  const OutsideWriter pages(root / "pages");
  for (std::uint64_t number = 0; number < count; ++number) pages.put(nth_id(number), page_text(number));
  Os os;
  const Directory directory = Directory::open_root(os, root);
  DurableTree tree(directory);
  DocumentWriter(tree, "pages").describe(Caller(), {Engine::kDocuments, every_index()});
}

Names store_problems(const fs::path& root, const std::string& collection, bool ask_storh) {
  Os os;
  const Directory directory = Directory::open_root(os, root);
  const Engine engine = detect_engine(directory, collection).value_or(Engine::kDocuments);
  Names problems = traits_of(engine).verify(Caller(), directory, {engine, collection}).problems;
  if (!ask_storh || environment("STORH_SRC").empty()) return problems;
  for (const std::string& line :
       split_lines(run_storh(root, "foreach ((new " + storh_class(engine) + "($root, '" + collection +
                                       R"('))->verify()['errors'] as $error) echo $error, "\n";)"))) {
    problems.push_back("storh: " + line);
  }
  return problems;
}

std::map<std::string, std::string> file_tree(const fs::path& directory) {
  std::map<std::string, std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(directory)) {
    if (entry.is_regular_file()) files[entry.path().lexically_relative(directory)] = read_file(entry.path());
  }
  return files;
}

}  // namespace storhfs::test
