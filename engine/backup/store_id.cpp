#include "engine/backup/store_id.h"

#include <fmt/format.h>

#include "engine/durable/staging.h"
#include "engine/durable/state_directory.h"
#include "engine/util/random.h"

namespace storhfs {
namespace {

constexpr std::string_view kStoreIdName = "id";

std::string id_in(const File& file) { return file.read_start(random_token().size()); }

}  // namespace

std::string random_token() { return fmt::format("{:016x}{:016x}", random_bits(), random_bits()); }

std::string find_store_id(const Directory& root) {
  const auto file = root.find_file(StateDirectory::path_of(kStoreIdName));
  return file ? id_in(*file) : "";
}

std::string make_store_id(DurableTree& tree) {
  return id_in(StateDirectory(tree).file(kStoreIdName, Ownership::of(tree.root()), random_token() + '\n'));
}

void adopt_store_id(DurableTree& tree, const std::string& id) {
  if (find_store_id(tree.root()) == id) return;
  Staging staging(tree, Ownership::of(StateDirectory(tree).directory("")), 1);
  staging.write(StateDirectory::path_of(kStoreIdName), id + '\n');
  staging.carry_out();
}

}  // namespace storhfs
