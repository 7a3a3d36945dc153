#include "engine/store/engines.h"

#include <algorithm>

#include "engine/documents/document_collection.h"
#include "engine/documents/document_freezer.h"
#include "engine/documents/document_upkeep.h"
#include "engine/documents/document_writer.h"
#include "engine/format/log_format.h"
#include "engine/format/queue_format.h"
#include "engine/ledger/ledger_collection.h"
#include "engine/ledger/ledger_freezer.h"
#include "engine/ledger/ledger_upkeep.h"
#include "engine/ledger/log/log_writer.h"
#include "engine/ledger/queue/queue_writer.h"
#include "engine/store/workspace.h"

namespace storhfs {
namespace {

constexpr EngineTraits kDocumentTraits = {
    .engine = Engine::kDocuments,
    .open = [](Workspace&, const Source& source, const Site& site,
               std::shared_ptr<WatchSet> watches) -> std::shared_ptr<Collection> {
      return std::make_shared<DocumentCollection>(source, site, std::move(watches));
    },
    .make_writer = [](Workspace& workspace, const Site& site,
                      const WriterOptions&) -> std::unique_ptr<CollectionWriter> {
      return std::make_unique<DocumentWriter>(workspace.tree(), site.collection, &workspace.history());
    },
    .verify = verify_documents,
    .measure = measure_documents,
    .make_freezer = [](Workspace& workspace, const Site& site,
                       DirectoryMirror& top) { return make_document_freezer(workspace.root(), site, top); },
    .reindex =
        [](const Caller& caller, Workspace& workspace, const Site& site) {
          return DocumentWriter(workspace.tree(), site.collection).reindex(caller);
        }};

template <typename Format, typename Writer>
constexpr EngineTraits ledger_traits(Engine engine) {
  return {.engine = engine,
          .open = [](Workspace& workspace, const Source& source, const Site& site,
                     std::shared_ptr<WatchSet> watches) -> std::shared_ptr<Collection> {
            return std::make_shared<LedgerCollection>(source, site, workspace.ledgers().of(site),
                                                      std::move(watches));
          },
          .make_writer = [](Workspace& workspace, const Site& site,
                            const WriterOptions& options) -> std::unique_ptr<CollectionWriter> {
            return std::make_unique<Writer>(workspace.tree(), &workspace.history(), site,
                                            workspace.ledgers().of(site), options);
          },
          .verify =
              [](const Caller& caller, const Directory& root, const Site& site) {
                Format format(root, site.collection);
                return verify_ledger(caller, root, format);
              },
          .measure =
              [](const Caller&, const Directory& root, const Site& site) {
                Format format(root, site.collection);
                return measure_ledger(root, format, site.layout().states);
              },
          .make_freezer =
              [](Workspace& workspace, const Site& site, DirectoryMirror& top) {
                return make_ledger_freezer(workspace.ledgers(), site, top);
              },
          .make_format = [](const Directory& root, const std::string& path) -> std::unique_ptr<LedgerFormat> {
            return std::make_unique<Format>(root, path);
          }};
}

constexpr std::array kEngines = {kDocumentTraits, ledger_traits<LogFormat, LogWriter>(Engine::kLog),
                                 ledger_traits<QueueFormat, QueueWriter>(Engine::kQueue)};

}  // namespace

const EngineTraits& traits_of(Engine engine) {
  return *std::ranges::find(kEngines, engine, &EngineTraits::engine);
}

}  // namespace storhfs
