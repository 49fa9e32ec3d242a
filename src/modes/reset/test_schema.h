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

  // The tables of `spec` must have their models.
  TestSchema(const CatalogSpec& spec, const ServerInfo& server);

  uint64_t tables() const { return spec_.tables; }
  // That a test writes into each table, as far as its keys allow.
  uint64_t rows() const;
  bool has_counters() const;  // AUTO_INCREMENT

  Statements Test(uint64_t seed) const;
  Statements Reset(ResetMethod method) const;

 private:
  std::string NameAt(uint64_t place) const;
  Statements ForEachTable(std::string_view verb) const;
  Statements OwnRows() const;

  CatalogSpec spec_;  // Of that one schema.
  const std::vector<TableModel>& models_;
  Statements contents_;
};

}  // namespace mtbench
