#pragma once

#include "engine/os/caller.h"
#include "engine/os/content.h"
#include "fusefs/holds/submission.h"

#include <memory>

namespace storhfs {

class Draft;

/// Where a draft's bytes go. A move gives the draft another target.
class DraftTarget : Pinned {
 public:
  DraftTarget() = default;
  virtual ~DraftTarget() = default;

  // As SavePipeline's.
  virtual void check(const Submission& submission) = 0;
  virtual Saved save(const Caller& caller, const Submission& submission) = 0;
  virtual std::string refuse(const Submission& submission, const Error& error) = 0;
  virtual void withdraw(const std::string& refusal) = 0;
  virtual void set_attributes(const Caller& caller, const AttributeChange& attributes) = 0;
  /// Makes what was saved durable.
  virtual void sync(const Caller& caller) = 0;

  /// What is there now; null if there is nothing that the caller may read.
  virtual ContentPtr current(const Caller& caller) = 0;
  /// The caller's process has read this version through the draft.
  virtual void was_read(CallerId /*caller*/, const Presentation& /*presentation*/,
                        const ContentPtr& /*version*/) {}
  /// The process of a caller who writes, for when it may have ended.
  virtual ProcessPtr writer(CallerId /*caller*/) { return nullptr; }
  /// Has `draft` told of the next move, removal or replacement of this name.
  virtual void enrol(const std::shared_ptr<Draft>& draft) = 0;
};

}  // namespace storhfs
