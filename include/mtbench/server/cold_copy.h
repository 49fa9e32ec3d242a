#pragma once

#include "mtbench/base/files.h"

namespace mtbench {

// A copy of a stopped server's data folder, in `scratch`. The copy goes when this object does.
class ColdCopy {
 public:
  // Writes the folder's files out and drops them from the page cache, so that Make reads the disk.
  // Throws Failure if the disk has no room for the copy.
  ColdCopy(fs::path folder, const fs::path& scratch);
  ColdCopy(const ColdCopy&) = delete;
  ColdCopy& operator=(const ColdCopy&) = delete;
  ~ColdCopy();

  // Returns once the copy is on disk.
  void Make() const;

  uint64_t bytes() const { return bytes_; }

 private:
  fs::path folder_;
  fs::path copy_;
  uint64_t bytes_ = 0;
};

}  // namespace mtbench
