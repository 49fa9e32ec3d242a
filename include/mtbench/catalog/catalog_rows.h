#pragma once

#include "mtbench/catalog/spec.h"

namespace mtbench {

enum class Placement { kSpread, kPacked };
inline constexpr Choices<Placement, 2> kPlacements{{"spread", "packed"}};

// The tables that a load uses, by rank. Packed ones fill schema after schema. Spread ones take the
// first table of every schema, then the second, and so on. A smaller set starts a larger one.
class ActiveSet {
 public:
  // With `offsets`, it has only the tables that are at those in each cycle of the classes.
  ActiveSet(const CatalogSpec& spec, uint64_t size, Placement placement,
            std::vector<uint64_t> offsets = {});

  uint64_t size() const { return size_; }

  uint64_t TableAt(uint64_t rank) const {
    if (packed_)
      return offsets_.empty() ? rank : At(rank / offsets_.size(), rank % offsets_.size());
    if (rank < full_rounds_ * cycles_) return At(rank % cycles_, rank / cycles_);
    // The last cycle is short, and has run out.
    const uint64_t rest = rank - full_rounds_ * cycles_;
    return At(rest % (cycles_ - 1), full_rounds_ + rest / (cycles_ - 1));
  }

 private:
  uint64_t At(uint64_t cycle, uint64_t round) const {
    return cycle * cycle_tables_ + (offsets_.empty() ? round : offsets_[round]);
  }

  uint64_t size_;
  uint64_t cycle_tables_;
  uint64_t cycles_;
  uint64_t full_rounds_;  // Its tables in the last cycle.
  bool packed_;
  std::vector<uint64_t> offsets_;
};

// A statement for each table of a catalog. It writes as a SqlTemplate does, and is cheap to copy.
class TableSql {
 public:
  // In the form that SqlTemplate reads. With `rows`, it is followed by one of the rows for single
  // inserts: the value says which.
  struct Text {
    std::string sql;
    std::shared_ptr<const TableRows> rows{};
  };

  TableSql(const CatalogSpec& spec, const std::function<Text(const TableDefinition&)>& text_for);
  // The same for all tables.
  TableSql(const CatalogSpec& spec, std::string_view sql);

  size_t max_size() const { return max_size_; }

  char* Write(char* out, uint64_t table, uint64_t value) const {
    const auto& [head, rows] =
        (*heads_)[heads_->size() == 1 ? 0 : numbering_->PlaceOf(table).definition];
    out = head.Write(out, table, value);
    return rows ? rows->Write(out, rows->first_inserted + value, TableRows::Counter::kByServer)
                : out;
  }

 private:
  using Heads = std::vector<std::pair<SqlTemplate, std::shared_ptr<const TableRows>>>;

  std::shared_ptr<const TableNumbering> numbering_;
  std::shared_ptr<const Heads> heads_;
  size_t max_size_ = 0;
};

enum class RowUse {
  kAny,      // A table must take one row, unless the catalog has real ones.
  kOne,      // It must take one row.
  kEndless,  // It must take as many as a run inserts.
};

// `spec` with a model for each table. Only a script's template has those from the start; any other
// is described by its first table, if that exists: in its own schema, or else in `stand_in`.
CatalogSpec WithModels(CatalogSpec spec, Connection& session,
                       const std::optional<std::string>& stand_in = {});

// `spec` for the rows that its tables take after migrations, by the first tenant of each class.
CatalogSpec AsMigrated(CatalogSpec spec, Connection& session);

// The rows of a catalog's tables, the statements that work on single ones, and which tables can
// take those. Pure.
class CatalogRows {
 public:
  explicit CatalogRows(CatalogSpec spec, uint64_t seed = 0);

  // Its generated rows. The table must have a model.
  const TableRows& Of(uint64_t table) const { return *RowsOf(spec_.DefinitionOf(table)); }
  // Whether single inserts take generated rows, of which no two may have the same value.
  bool inserts_generated_rows() const;
  // Whether some rows must be inserted before their parents.
  bool HasCircle() const;

  // As those of RowSql.
  TableSql Seed() const;
  TableSql Check() const;
  TableSql Select() const;
  TableSql Insert() const;
  // What the values of many rows follow.
  TableSql LoadHead() const;

  // Where in a cycle of the classes the tables are that are fit for a use. Empty if all are.
  std::vector<uint64_t> OffsetsFor(RowUse use) const;
  IndexSet TablesFor(RowUse use) const;
  // Names those that are not, with the reasons. Throws Refusal if no table is fit.
  Strings ExplainUnfit(RowUse use) const;

 private:
  // Null without a model.
  const std::shared_ptr<const TableRows>& RowsOf(const TableDefinition& definition) const {
    return rows_[&definition - spec_.definitions().data()];
  }
  std::optional<std::string> ObstacleTo(RowUse use, const TableDefinition& definition) const;
  // A table's `own` statement if it has such; or else `verb`, its name, and what `rest` gives.
  using Rest = std::function<std::string(const TableRows&)>;
  TableSql ForEachTable(std::string RowSql::*own, std::string_view verb, const Rest& rest) const;

  CatalogSpec spec_;
  std::vector<std::shared_ptr<const TableRows>> rows_;  // By definition.
};

}  // namespace mtbench
