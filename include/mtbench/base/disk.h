#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "mtbench/base/files.h"

namespace mtbench {

// An amount of a file system: what is free on it, or what a run needs of it.
struct DiskSpace {
  uint64_t bytes = 0;
  uint64_t inodes = 0;

  bool Holds(const DiskSpace& need) const { return bytes >= need.bytes && inodes >= need.inodes; }
};

// The file system that holds `path`, or that would hold it once it is created.
struct FileSystem {
  explicit FileSystem(const fs::path& path);

  // What mtbench may still fill. A reserve stays for the server and for everybody else: 10% of the
  // file system, at most 1 GiB, and 1,000 inodes.
  DiskSpace Usable() const;

  // Such as "ext4" or "tmpfs".
  std::string Type() const;
  bool InMemory() const;

  fs::path folder;  // The nearest folder that exists.
};

// The allocated size of everything under `folder`, without the subfolders that are called
// `except`. Nothing if a part cannot be read.
std::optional<uint64_t> AllocatedBytes(const fs::path& folder, std::string_view except = "");

}  // namespace mtbench
