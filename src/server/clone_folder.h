#pragma once

#include "mtbench/base/files.h"

namespace mtbench {

// Copies a folder, with reflinks where the file system has them. Returns once the copy is on disk,
// so that none of its writing falls into a timed phase. Throws Failure.
void CloneFolder(const fs::path& from, const fs::path& to);

}  // namespace mtbench
