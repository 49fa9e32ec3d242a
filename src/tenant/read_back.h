#pragma once

#include "mtbench/tenant/schema_template.h"
#include "tenant/table_facts.h"

namespace mtbench {

// Turns what the session's current schema holds into the parts of a template, in which the schema's
// name is {schema}. Borrows the session.
class ReadBack {
 public:
  ReadBack(Connection& session, const Dialect& dialect, std::string schema)
      : session_(session), dialect_(dialect), schema_(std::move(schema)) {}

  std::string SchemaOptions();
  // The table's CREATE TABLE, without comments.
  std::string Definition(const TableFacts& facts) const;
  // With its rows. Throws Refusal once those of all tables are too many.
  TemplateTable Table(const TableFacts& facts);
  // All but the tables among `objects`. Drops the views and makes them again, to find their order.
  std::vector<TemplateObject> Others(const std::vector<SchemaObject>& objects);

  TemplateObject ViewOrProgram(const SchemaObject& object);

 private:
  std::string ForAnyTenant(std::string_view escaped_sql) const;
  std::vector<std::string> RowsOf(const TableFacts& facts);
  TemplateObject Sequence(const SchemaObject& object);

  void PutInOrder(std::span<TemplateObject> views);

  Connection& session_;
  Dialect dialect_;
  std::string schema_;
  size_t row_bytes_ = 0;
};

}  // namespace mtbench
