#include "tests/support/storh.h"

namespace storhfs::test {

std::string storh_command(const fs::path& root, const std::string& code) {
  const std::string prelude = R"(
    use Storh\{DocPerFileStore, SegmentedLogStore, LogQueue, Schema, UuidV7};
    spl_autoload_register(fn($class) => require getenv('STORH_SRC') . '/src/' . substr($class, 6) . '.php');
    $root = $argv[1];
  )";
  return "php -d display_errors=stderr -r " + word(prelude + code) + " -- " + word(root);
}

std::string run_storh(const fs::path& root, const std::string& code) {
  return output_of(storh_command(root, code));
}

std::string storh_class(Engine engine) {
  if (engine == Engine::kDocuments) return "DocPerFileStore";
  return engine == Engine::kLog ? "SegmentedLogStore" : "LogQueue";
}

}  // namespace storhfs::test
