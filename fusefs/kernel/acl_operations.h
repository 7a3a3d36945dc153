#pragma once

#include <cstdint>

struct fuse_lowlevel_ops;  // NOLINT(readability-identifier-naming): libfuse's name

namespace storhfs {

/// Whether the kernel goes by ACLs too when it checks a caller, as `-o acl` asks.
enum class AclChecks : std::uint8_t { kOurs, kAlsoTheKernels };

/// Answers for extended attributes, of which the mount has only ACLs.
void add_acl_operations(fuse_lowlevel_ops& operations);

}  // namespace storhfs
