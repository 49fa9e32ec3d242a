#pragma once

#include <string>
#include <vector>

#include "mtbench/catalog/spec.h"
#include "mtbench/db/server_info.h"

namespace mtbench {

enum class ResetMethod { kRecreate, kTruncate, kDelete };
inline constexpr Choices<ResetMethod, 3> kResetMethods{{"recreate", "truncate", "delete"}};

// The statements for a schema like the catalog's first, in its draft: those that make it, those
// with which a test writes to it, and those that make it clean again. Pure.
class TestSchema {
 public:
  using Statements = std::vector<std::string>;

  // With a model for each table of a tenant, or one for all tables.
  TestSchema(CatalogSpec spec, const ServerInfo& server, std::vector<TableModel> models);

  uint64_t tables() const { return std::min(spec_.tables, spec_.tables_per_schema); }
  // That a test writes into each table, as far as its keys allow.
  uint64_t rows() const;
  bool has_counters() const;  // AUTO_INCREMENT

  Statements Test(uint64_t seed) const;
  Statements Reset(ResetMethod method) const;

 private:
  std::string NameAt(uint64_t place) const;
  Statements ForEachTable(std::string_view verb) const;
  Statements OwnRows() const;

  CatalogSpec spec_;
  std::vector<TableModel> models_;
  Statements contents_;
};

}  // namespace mtbench
