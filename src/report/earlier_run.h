#pragma once

#include "mtbench/base/files.h"

namespace mtbench {

// A folder of --out can hold an earlier run, and the user's own files under the same names. They
// are told apart by what is in them.

// Throws Refusal if a file that this run will write exists, and no run of mtbench wrote it.
void RefuseToOverwriteOthersFiles(const fs::path& folder, bool with_report);

// Moves what an earlier run wrote into a new `earlier-N/`, and gives that path.
fs::path MoveEarlierRunAside(const fs::path& folder);

// The same for its option files. Those are apart, since a later run may be using them.
void MoveEarlierOptionFiles(const fs::path& folder, const fs::path& aside);

}  // namespace mtbench
