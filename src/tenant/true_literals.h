#pragma once

#include "tenant/table_facts.h"

namespace mtbench {

// A server describes its tables in utf8mb3. So an emoji in an ENUM or a default shows as '?', and a
// binary default may show as raw bytes. This gets the true ones from rows of a trial table, which
// it makes in the session's current schema.
TableFacts WithTrueLiterals(Connection& session, TableFacts facts);

}  // namespace mtbench
