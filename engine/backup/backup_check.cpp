#include "engine/backup/backup_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/collection/unique_claim.h"
#include "engine/documents/document_transaction.h"
#include "engine/format/layout.h"
#include "engine/format/record_parser.h"
#include "engine/format/schema/schema.h"
#include "engine/json/encoding.h"
#include "engine/os/thread.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

class CollectionCheck : Pinned {
 public:
  CollectionCheck(const Caller& caller, const BackupTree& tree, const std::string& path, Dialect dialect)
      : caller_(caller), tree_(tree), dialect_(dialect), checked_{path} {
    try {
      const auto file =
          tree.directories().at(path).has_description ? tree.read(path, std::nullopt) : std::nullopt;
      const Description description = file ? Description::parse(to_plain_utf8(file->bytes)) : Description();
      checked_.engine = description.engine;
      std::ranges::copy_if(description.indexes, std::back_inserter(unique_), &IndexDefinition::unique);
      if (description.schema) schema_.emplace(*description.schema);
    } catch (const Error& error) {
      problems().push_back(reason_with_file(join_path(path, kDescriptionName), error));
    }
  }

  CheckedCollection run() && {
    const EngineLayout& engine = layout_of(checked_.engine);
    if (engine.has_jobs() && !tree_.directories().at(checked_.path).ids.empty())
      problems().push_back(fmt::format("{} has jobs that are in no state", shown_path(checked_.path)));
    if (!engine.has_jobs()) check_directory(checked_.path, true);
    for (const std::string_view state : engine.states)
      check_directory(join_path(checked_.path, state), state != engine.states.back());
    return std::move(checked_);
  }

 private:
  struct Found {
    std::string problem;
    std::vector<UniqueClaim> claims;
  };

  std::vector<std::string>& problems() { return checked_.report.problems; }

  [[nodiscard]] Found check_record(const std::string& directory, const RecordId& id, bool has_data) const {
    const std::string path = join_path(directory, id.file_name());
    Found found;
    try {
      const auto image = tree_.read(directory, id);
      if (!image) throw Error(ENOENT, "it was removed during the check");
      const std::string text = to_plain_utf8(image->bytes);
      const Fields fields = parse_record(text, id, dialect_, unique_);
      for (const IndexDefinition& index : unique_) {
        if (auto claim = unique_claim(checked_.path, index, text, fields))
          found.claims.push_back(std::move(*claim));
      }
      if (schema_ && has_data) found.problem = schema_problem(*schema_, path, text);
    } catch (const Error& error) {
      found.problem = reason_with_file(path, error);
    }
    return found;
  }

  void check_directory(const std::string& directory, bool has_data) {
    constexpr std::size_t kBatch = 4096;
    const auto listed = tree_.directories().find(directory);
    if (listed == tree_.directories().end()) return;
    const std::span<const RecordId> all = listed->second.ids;
    checked_.report.records += all.size();
    for (std::size_t done = 0; done < all.size(); done += kBatch) {
      caller_.stop_if_interrupted();
      caller_.progress("checking", done, all.size());
      const auto ids = all.subspan(done, std::min(kBatch, all.size() - done));
      std::vector<Found> found(ids.size());
      in_parallel(threads_for(ids.size(), tree_.os().threads()), ids.size(),
                  [&](std::size_t number, std::size_t /*thread*/) {
                    found[number] = check_record(directory, ids[number], has_data);
                  });
      for (std::size_t number = 0; number < ids.size(); ++number) note(directory, ids[number], found[number]);
    }
  }

  void note(const std::string& directory, const RecordId& id, const Found& found) {
    if (!found.problem.empty()) problems().push_back(found.problem);
    try {
      for (const UniqueClaim& claim : found.claims) claimed_.claim(id, claim);
    } catch (const Error& error) {
      problems().push_back(reason_with_file(join_path(directory, id.file_name()), error));
    }
  }

  const Caller& caller_;
  const BackupTree& tree_;
  Dialect dialect_;
  CheckedCollection checked_;
  IndexDefinitions unique_;
  std::optional<Schema> schema_;
  ClaimedValues claimed_;
};

bool holds_path(const Manifest& manifest, const std::string& inside) {
  return manifest.directories.contains(inside) || manifest.is_left_over(inside);
}

}  // namespace

std::optional<Manifest> find_manifest(Os& os, const std::string& path) {
  namespace fs = std::filesystem;
  const fs::path real = fs::canonical(path);
  std::string inside;
  for (fs::path top = fs::is_directory(real) ? real : real.parent_path();; top = top.parent_path()) {
    // Anyone may have put a file in such a directory as /tmp.
    if (!inside.empty() && (fs::status(top).permissions() & fs::perms::sticky_bit) != fs::perms::none) break;
    if (std::error_code closed; fs::exists(top / kManifestName, closed)) {
      const std::string name = top / kManifestName;
      const File file = Directory::open_root(os, top).open_file(std::string(kManifestName), O_RDONLY);
      const Manifest manifest = Manifest::parse(file.read_start(file.stat().size), name);
      if (holds_path(manifest, inside) || !manifest.is_finished) return manifest.part(inside);
      break;
    }
    if (!top.has_relative_path()) break;
    inside = join_path(top.filename().string(), inside);
  }
  return std::nullopt;
}

std::vector<std::string> shortfalls(const Manifest& manifest, const BackupTree& tree) {
  std::vector<std::string> lines;
  for (const auto& [path, wanted] : manifest.directories) {
    const auto found = tree.directories().find(path);
    const BackupTree::Listed none{};
    const BackupTree::Listed& listed = found != tree.directories().end() ? found->second : none;
    if (listed.ids.size() < wanted.records)
      lines.push_back(fmt::format("{} has {} of the {} that were backed up", shown_path(path),
                                  listed.ids.size(), counted(wanted.records, "record")));
    const bool is_state = wanted.engine && layout_of(*wanted.engine).has_jobs() &&
                          (path.empty() ? manifest.directories.size() == 1
                                        : layout_of(*wanted.engine).has_state(base_name(path)));
    if (wanted.engine && !is_state && !wanted.is_partial && !listed.has_description)
      lines.push_back(join_path(path, kDescriptionName) + " is missing");
  }
  for (const std::string& path : manifest.corrupt) {
    if (!tree.has_record(path)) lines.push_back(path + " is missing, since it was corrupt in the store");
  }
  return lines;
}

std::vector<std::string> later_states_of_jobs(const BackupTree& tree) {
  std::vector<std::string> paths;
  for (const auto& [queue, listed] : tree.directories()) {
    std::vector<RecordId> earlier;
    for (const std::string_view state : listed.has_description
                                            ? std::span<const std::string_view>(layout::kJobStates)
                                            : std::span<const std::string_view>()) {
      const auto jobs = tree.directories().find(join_path(queue, state));
      // With a description, it is a collection that only has such a name.
      if (jobs == tree.directories().end() || jobs->second.has_description) continue;
      for (const RecordId& id : jobs->second.ids) {
        if (std::ranges::binary_search(earlier, id)) paths.push_back(join_path(jobs->first, id.file_name()));
      }
      earlier = merged_ids(earlier, jobs->second.ids);
    }
  }
  return paths;
}

std::vector<CheckedCollection> check_backup(const Caller& caller, const BackupTree& tree,
                                            const Manifest* manifest) {
  // As a restore judges them. Without a manifest, they may have been written by hand.
  const Dialect dialect = manifest != nullptr ? Dialect::kStored : Dialect::kNew;
  std::vector<CheckedCollection> all;
  std::map<std::string, std::size_t, std::less<>> collection_of;
  for (const auto& [path, listed] : tree.directories()) {
    if (collection_of.contains(path) || (!listed.has_description && listed.ids.empty())) continue;
    const CheckedCollection& checked = all.emplace_back(CollectionCheck(caller, tree, path, dialect).run());
    collection_of[path] = all.size() - 1;
    for (const std::string_view state : layout_of(checked.engine).states)
      collection_of[join_path(path, state)] = all.size() - 1;
  }
  for (const std::string& path : later_states_of_jobs(tree)) {
    if (const auto queue = collection_of.find(parent_path(path)); queue != collection_of.end())
      all[queue->second].report.problems.push_back(path + ": the job is in two states");
  }
  for (const auto& [path, number] : collection_of) {
    const auto listed = tree.directories().find(path);
    if (manifest == nullptr || !manifest->is_finished || listed == tree.directories().end()) continue;
    const auto wanted = manifest->directories.find(path);
    const std::uint64_t expected = wanted != manifest->directories.end() ? wanted->second.records : 0;
    if (listed->second.ids.size() > expected && !manifest->directories.empty())
      all[number].report.problems.push_back(fmt::format("{} has {}, and {} were backed up", shown_path(path),
                                                        counted(listed->second.ids.size(), "record"),
                                                        expected));
  }
  return all;
}

}  // namespace storhfs
