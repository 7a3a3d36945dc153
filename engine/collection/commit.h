#pragma once

#include "engine/collection/collection_writer.h"
#include "engine/history/recording.h"

namespace storhfs {

/// One call of CollectionWriter::commit(). Here every change is checked, merged and recorded.
class CollectionWriter::Commit : Pinned {
 public:
  Commit(CollectionWriter& writer, std::span<const Mutation> mutations, AfterRefusal after_refusal)
      : writer_(writer), mutations_(mutations), after_refusal_(after_refusal), items_(mutations.size()) {}

  [[nodiscard]] std::vector<Outcome> run(const Caller& caller, Transaction* ahead);
  [[nodiscard]] std::unique_ptr<Transaction> prestage(const Caller& caller);

 private:
  enum class Stage : std::uint8_t { kPreparing, kChanging };

  /// What is known of one mutation so far.
  struct Item {
    Outcome outcome;
    /// A put's bytes as the engine stores them, if those differ.
    std::optional<std::string> form;
    /// The same, if the stored version has gone into them: through a merge, or a presentation.
    std::optional<std::string> combined;
    std::string warning;

    [[nodiscard]] bool has_failed() const {
      return std::holds_alternative<Refused>(outcome) || std::holds_alternative<Conflict>(outcome);
    }
  };

  [[nodiscard]] std::size_t failures() const;
  /// An Error from `work` refuses that mutation, unless it is the history's.
  void for_each_sound(FunctionRef<void(const Mutation&, Item&)> work);
  [[nodiscard]] static std::string_view bytes_of(const Put& put, const Item& item);
  /// Those of the put's attributes that go with the bytes that are written.
  [[nodiscard]] static AttributeChange attributes_of(const Put& put, const Item& item);
  void check_formats();
  /// Before the lock, so that the application does not wait for the schema's check.
  void rehearse_schema();
  void check_schema(const Put& put, std::string_view record, const ContentPtr& stored);
  /// `history` is null to record nothing.
  void attempt(const Caller& caller, History* history, Transaction* ahead);
  void refuse_all_but_acknowledged_removals();
  /// Returns false, with nothing changed, if the commit must start again.
  bool carry_out(Transaction& transaction, History* history);
  void stage_all(Transaction& transaction, Recording* recording);
  void stage(Transaction& transaction, const Mutation& mutation, Item& item, Recording* recording);
  /// Returns whether there is anything to write. If not, the outcome is set.
  bool prepare_put(Transaction& transaction, const Mutation& mutation, const ContentPtr& stored, Item& item);

  CollectionWriter& writer_;
  std::span<const Mutation> mutations_;
  AfterRefusal after_refusal_;
  std::vector<Item> items_;
  Stage stage_ = Stage::kPreparing;
  /// Read when it is first needed, and again under the lock.
  std::optional<std::shared_ptr<const Schema>> schema_;
};

}  // namespace storhfs
