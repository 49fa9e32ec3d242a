#pragma once

#include "mtbench/base/files.h"

namespace mtbench {

// The files with which InnoDB moves a table: its .ibd, and the .cfg that FLUSH TABLES FOR EXPORT
// writes beside it. A table is given here as their path without that ending.

bool IsExported(const fs::path& table);

// Puts copies of an exported table's files where IMPORT TABLESPACE looks for those of `to`. They
// belong to the owner of that folder. Throws Failure.
void CopyExport(const fs::path& from, const fs::path& to);

// Those that only an import needs, and that would keep their schema from being dropped.
void RemoveImportFiles(const fs::path& table);
// For a table that the server does not have, or whose tablespace it has discarded.
void RemoveTablespaceFiles(const fs::path& table);

// Until the server imports a copy, that has the id of the tablespace that it came from, and MySQL 8
// does not start with two of those. This removes such copies from a stopped server's data.
void RemoveUnimportedCopies(const fs::path& data_folder);

}  // namespace mtbench
