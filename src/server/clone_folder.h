#pragma once

#include "mtbench/base/files.h"

namespace mtbench {

// Copies a folder, with reflinks where the file system has them. Throws Failure.
void CloneFolder(const fs::path& from, const fs::path& to);

// Returns once all of a folder is on disk.
void WriteOut(const fs::path& folder);

}  // namespace mtbench
