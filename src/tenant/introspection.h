#pragma once

#include "mtbench/tenant/schema_template.h"
#include "mtbench/tenant/table_facts.h"

namespace mtbench {

// The model that follows from a table's facts. Only reads.
TableModel ModelOf(Connection& connection, const TableFacts& facts);

// Gives the columns that a model's keys and conditions leave free their defaults as values, and
// texts of a length that fits their type.
void MakeValuesLifelike(const TableFacts& facts, TableModel& model);

// Adds the literals that a workload compares the table's columns with, so that it finds rows.
void AddLiterals(const WorkloadFile& workload, const TableFacts& facts, TableModel& model);

// For TableModel::reversible: one that changes nearly all of the rows that the table has.
std::string ChooseReversible(Connection& session, const TableFacts& facts, const TableModel& model);

// A server describes its tables in utf8mb3. So an emoji in an ENUM or a default shows as '?', and a
// binary default may show as raw bytes. This gets the true ones from rows of a trial table, which
// it makes in the session's current schema.
TableFacts WithTrueLiterals(Connection& session, TableFacts facts);

// Gives the columns that `conditions` name values that satisfy them, if it finds any. It proposes,
// and the server judges, by queries that read no table. `types` are those of the table's columns.
void MeetConditions(Connection& connection, const Strings& conditions,
                    const std::vector<ColumnType>& types, TableModel& table);

// The places of the table's columns that an expression names.
std::vector<size_t> ColumnsNamedIn(std::string_view expression, const TableModel& table);

// Turns what the session's current schema holds into the parts of a template, in which the schema's
// name is {schema}. Borrows the session.
class ReadBack {
 public:
  ReadBack(Connection& session, const Dialect& dialect, std::string schema)
      : session_(session), dialect_(dialect), schema_(std::move(schema)) {}

  // The table's CREATE TABLE, without comments.
  std::string Definition(const TableFacts& facts) const;
  // With the count and the checksum of its rows.
  TemplateTable Table(const TableFacts& facts);
  // As INSERTs, whose size it takes from `room`. They are not all there if none is left.
  Strings RowsOf(const TableFacts& facts, uint64_t& room);
  uint64_t BytesOf(const std::string& table);  // With its indexes. Never zero.
  // All but the tables among `objects`. Drops the views and makes them again, to find their order.
  std::vector<TemplateObject> Others(const std::vector<SchemaObject>& objects);

  // What is no table. Throws Refusal if the account may not see its text.
  TemplateObject Other(const SchemaObject& object);

 private:
  std::string ForAnyTenant(std::string_view escaped_sql) const;
  TemplateObject Sequence(const SchemaObject& object);
  TemplateObject ViewOrProgram(const SchemaObject& object);

  void PutInOrder(std::span<TemplateObject> views);

  Connection& session_;
  Dialect dialect_;
  std::string schema_;
};

}  // namespace mtbench
