#pragma once

#include "mtbench/base/files.h"

namespace mtbench {

// The files with which InnoDB moves a table: its .ibd, and the .cfg that FLUSH TABLES FOR EXPORT
// writes beside it. A table is given here as their path without that ending.

bool IsExported(const fs::path& table);

// An import takes these three steps, with DISCARD TABLESPACE after the first and IMPORT TABLESPACE
// after the second. The copies belong to the owner of their folder. The first two throw Failure.
void BeginImport(const fs::path& from, const fs::path& to);
void PlaceImport(const fs::path& from, const fs::path& to);
void EndImport(const fs::path& table);

// Neither statement is safe against a crash. Such a table is only fit to be dropped, and MySQL 8
// can crash if another that it refers to is dropped before it.
bool IsImportUnfinished(const fs::path& table);
// For a table that has been dropped.
void RemoveTablespaceFiles(const fs::path& table);

// Until the server imports a copy, that has the id of the tablespace that it came from, and MySQL 8
// does not start with two of those. This removes such copies from a stopped server's data.
void RemoveUnimportedCopies(const fs::path& data_folder);

}  // namespace mtbench
