#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "mtbench/catalog/literal.h"
#include "mtbench/catalog/spec.h"
#include "mtbench/sql/workload_file.h"

namespace mtbench {

// Whether a statement looks for rows, and the server's reply tells if it found any. That is not so
// for SELECT COUNT(*), which has a row either way, nor for a procedure.
bool IsLookup(std::string_view sql);

// One statement of a transaction, ready to be written for any tenant without allocating. `table` is
// any of the tenant's, and `numbers` are those that were drawn for the transaction.
class MixStatement {
 public:
  using Numbers = std::span<const uint64_t>;

  // SQL in the form that SqlTemplate reads, and the value that follows it.
  struct Part {
    std::string sql;
    std::shared_ptr<const Literal> value{};  // Null in the last.
    size_t draw = 0;
  };

  MixStatement(const CatalogSpec& spec, const std::vector<Part>& parts, StatementRole role,
               size_t line);

  StatementRole role() const { return role_; }
  size_t line() const { return line_; }  // Zero if it is from no file.
  bool names_table() const { return names_table_; }
  bool is_lookup() const { return is_lookup_; }
  bool can_be_prepared() const { return role_ <= StatementRole::kAdds; }
  std::string WithMarkers() const { return with_markers_.For(0); }  // In the first tenant.
  size_t values() const { return values_.size(); }

  // Each of these writes at most max_size() bytes to `buffer`.
  size_t max_size() const { return max_size_; }
  std::string_view Write(char* buffer, uint64_t table, Numbers numbers) const;
  // With markers for the values, which go to `parameters`.
  std::string_view Bind(char* buffer, uint64_t table, Numbers numbers,
                        std::span<Parameter> parameters) const;

 private:
  struct Value {
    SqlTemplate before;
    std::shared_ptr<const Literal> literal;
    size_t draw;
  };

  StatementRole role_;
  size_t line_;
  bool names_table_ = false;
  bool is_lookup_;
  std::vector<Value> values_;
  SqlTemplate tail_;
  SqlTemplate with_markers_;
  size_t max_size_;
};

}  // namespace mtbench
