#pragma once

#include "fusefs/views/store_directory.h"

namespace storhfs {

/// One version of a record, for everyone who looked it up while it was the current one.
class SharedRecordFile final : public Node {
 public:
  SharedRecordFile(std::shared_ptr<StoreDirectory> directory, NodeId node, const RecordVersion& version)
      : directory_(std::move(directory)), node_(node), version_(version) {}

  Attributes attributes() override;
  std::unique_ptr<Handle> open(const Caller& caller, int flags) override;

 private:
  std::shared_ptr<StoreDirectory> directory_;
  NodeId node_;
  RecordVersion version_;
};

/// The version of a record that one lookup found, with its content.
class PrivateRecordFile final : public Node {
 public:
  PrivateRecordFile(std::shared_ptr<StoreDirectory> directory, const RecordId& id, ContentPtr content)
      : directory_(std::move(directory)), record_(id), content_(std::move(content)) {}

  Attributes attributes() override;
  std::unique_ptr<Handle> open(const Caller& caller, int flags) override;

 private:
  std::shared_ptr<StoreDirectory> directory_;
  RecordId record_;
  ContentPtr content_;
};

}  // namespace storhfs
