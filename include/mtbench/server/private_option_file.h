#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mtbench/base/files.h"

namespace mtbench {

// An option file that exists only in this process's memory, while this object lives. Unlike a
// command line, it is hidden from the machine's other users.
class PrivateOptionFile {
 public:
  // `options` are NAME=VALUE or NAME. Throws Failure.
  PrivateOptionFile(std::string_view group, const std::vector<std::string>& options);

  // The first argument of a program that is to read this file, and no other.
  std::string Argument() const;

 private:
  FileDescriptor file_;
};

}  // namespace mtbench
