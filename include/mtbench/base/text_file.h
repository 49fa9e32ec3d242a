#pragma once

#include <functional>
#include <memory>

#include "mtbench/base/error.h"
#include "mtbench/base/files.h"

namespace mtbench {

// Gives a stream block by block, and an empty block at its end. Each is valid until the next call.
using Blocks = std::function<std::string_view()>;

Blocks BlocksOf(std::string_view text);  // Borrows it.

// A file ends within its compressed data, or within a character.
class TruncatedFile : public UsageError {
 public:
  using UsageError::UsageError;
};

// The bytes of a file that a person saved, as UTF-8 without a BOM, and otherwise unchanged. Throws
// UsageError, with `subject` in front, if they are no text.
Blocks AsText(Blocks bytes, const std::string& subject);

// A user's text file of any size, which may be compressed with gzip or zstd. It can be read any
// number of times, because what a pipe gives is kept in a temporary file without a name. Opening
// and reading throw UsageError. Not thread-safe.
class TextFile {
 public:
  // Beyond its first GiB, a file may unpack to so many times its size. gzip never gets there.
  static constexpr uint64_t kMostExpansion = 2000;

  explicit TextFile(const fs::path& path);

  Blocks Read() const;
  // For a file that may have any bytes among its text.
  Blocks ReadWithBinary() const;

 private:
  class Bytes;

  std::shared_ptr<Bytes> bytes_;
};

}  // namespace mtbench
