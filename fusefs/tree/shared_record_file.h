#pragma once

#include "fusefs/tree/record_file.h"

namespace storhfs {

/// One version of a record, for all who looked it up while it was the current one. Its pages never hold a
/// draft.
class SharedRecordFile : public RecordFile {
 public:
  SharedRecordFile(std::shared_ptr<RecordFiles> names, NodeId node, const RecordVersion& version,
                   Presentation presentation)
      : RecordFile(std::move(names), version.id, std::move(presentation)), node_(node), version_(version) {}

  Attributes attributes() override;
  Attributes set_attributes(const Caller& caller, const AttributeChange& change,
                            std::optional<std::uint64_t> size) override;
  std::unique_ptr<Handle> open(const Caller& caller, int flags) override;
  std::string read_unopened(const Caller& caller, std::uint64_t offset, std::uint64_t size) override;
  void renew(const Caller& caller, ContentHandle& reader) override;

 private:
  /// Throws ESTALE, so that the kernel looks the name up again, unless that has been tried.
  void send_back(const Caller& caller) const;
  /// For a caller who cannot be sent back.
  [[nodiscard]] std::shared_ptr<PrivateFile> make_stand_in() const;
  [[nodiscard]] ContentPtr content_for_descriptor(const Caller& caller) const;

  NodeId node_;
  RecordVersion version_;
};

}  // namespace storhfs
