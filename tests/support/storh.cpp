#include "tests/support/storh.h"

namespace storhfs::test {

std::string storh_command(const fs::path& root, const std::string& code) {
  const std::string prelude = R"(
    use Storh\{DocPerFileStore, SegmentedLogStore, LogQueue, Schema, UuidV7};
    spl_autoload_register(fn($class) => require_once getenv('STORH_SRC') . '/src/' . substr($class, 6) . '.php');
    $root = $argv[1];
    if (posix_geteuid() == 0 && @fileowner($root)) {
      // All of it now, since the owner may have no way to the checkout.
      foreach (scandir(getenv('STORH_SRC') . '/src') as $each) {
        if (str_ends_with($each, '.php')) require_once getenv('STORH_SRC') . "/src/$each";
      }
      posix_initgroups('-', filegroup($root)) && posix_setgid(filegroup($root)) && posix_setuid(fileowner($root))
        or throw new Exception("cannot become the owner of $root");
    }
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
