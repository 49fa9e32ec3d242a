#pragma once

#include "mtbench/catalog/originals.h"
#include "mtbench/log/query_log.h"

namespace mtbench {

// Turns a number into a value: as SQL, or as the parameter of a prepared statement. Immutable.
class Literal {
 public:
  // Added to a column's number, it makes that the value itself: a key that a workload has made.
  static constexpr uint64_t kNewKey = uint64_t{1} << 63U;

  static constexpr size_t kHexDigits = 8;

  static Literal Integer(int64_t least);  // The number is added.
  static Literal Hex();  // Those digits alone, to stand in a text. They repeat after 2^32 numbers.
  static Literal Letters(size_t length);        // The number seeds them.
  static Literal Column(TableRows::Cell cell);  // The number is the index of a row.

  size_t max_size() const { return max_size_; }
  // Writes at most max_size() bytes and returns their end. Allocates nothing.
  char* Write(char* out, uint64_t number) const;

  // What stands for it in a prepared statement, such as ? or FROM_DAYS(?).
  std::string Marker() const { return before_ + "?" + after_; }
  // Uses `scratch` as Write does, and moves it on.
  Parameter Bind(char*& scratch, uint64_t number) const;

 private:
  enum class Kind { kInteger, kHex, kLetters, kColumn };
  // How the parameter follows from what Write gives, less what is around the marker.
  enum class Binding { kInteger, kQuoted, kBare, kPlace };

  void BindChoices(const Strings& choices);
  void BindSeries(const Values& values);

  Kind kind_ = Kind::kInteger;
  Binding binding_ = Binding::kInteger;
  int64_t least_ = 0;
  TableRows::Cell cell_;
  size_t max_size_ = 0;
  std::string before_;
  std::string after_;
};

// Whether a statement looks for rows, and the server's reply tells if it found any. That is not so
// for SELECT COUNT(*), which has a row either way, nor for a procedure.
bool IsLookup(std::string_view sql);

// What a statement that succeeds tells of the keys of a followed table.
struct KeyChange {
  enum class Kind {
    kAdds,       // The draw plus `offset`, if it added a row.
    kCountsAll,  // An AUTO_INCREMENT key for each row that it added.
    kCountsOne,  // The same, if it added just one.
    kDeletes,    // The draw, if it deleted a row.
    kMisses,     // The draw has gone in another way, if it found no row.
  };

  Kind kind;
  size_t table;
  size_t draw;
  uint64_t offset = 0;
};

// An AUTO_INCREMENT id that an INSERT of a log gets, and that later statements use as a draw.
struct NewId {
  size_t draw;
  uint64_t row;     // Of those that it inserts.
  uint64_t logged;  // Stands in if no row was inserted.
};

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
               size_t line, std::vector<KeyChange> key_changes = {});

  const std::vector<KeyChange>& key_changes() const { return key_changes_; }
  StatementRole role() const { return role_; }
  size_t line() const { return line_; }  // Zero if it is from no file.
  bool names_table() const { return names_table_; }
  bool is_lookup() const { return is_lookup_; }
  bool rolls_back() const { return rolls_back_; }
  bool can_be_prepared() const { return role_ <= StatementRole::kAdds; }
  std::string WithMarkers() const { return with_markers_.For(0); }  // In the first tenant.
  size_t values() const { return values_.size(); }

  // Each of these writes at most max_size() bytes to `buffer`.
  size_t max_size() const { return max_size_; }
  std::string_view Write(char* buffer, uint64_t table, Numbers numbers) const;
  // With markers for the values, which go to `parameters`.
  std::string_view Bind(char* buffer, uint64_t table, Numbers numbers,
                        std::span<Parameter> parameters) const;

  // What only a statement of a log has. It borrows the log.
  struct Replay {
    const LoggedStatement* logged = nullptr;
    std::vector<NewId> new_ids{};
    bool is_undone = false;  // It deletes rows that nothing would bring back, and is rolled back.
  };

  uint32_t fingerprint = 0;  // Its place in the mix's list.
  Replay replay;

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
  bool rolls_back_;
  std::vector<Value> values_;
  SqlTemplate tail_;
  SqlTemplate with_markers_;
  size_t max_size_;
  std::vector<KeyChange> key_changes_;
};

struct MixTransaction {
  // In place of a bound: a number that no run on the catalog has had.
  static constexpr uint64_t kUnique = 0;

  uint16_t kind = 0;  // The place of its name. Several transactions can share one.
  double weight = 1;
  size_t tenant_class = 0;         // In whose schemas it runs.
  std::vector<uint64_t> bounds{};  // For each run, a number below each of these is drawn.
  std::vector<MixStatement> statements{};
  // For a draw that is a key of a followed table, which one. It has no bound then.
  std::vector<std::optional<size_t>> followed{};

  // A story is a run of transactions, in one tenant and with the draws and the weight of the first.
  bool goes_on = false;  // With the next in the mix.
  // What the session must have at its start, and has at its end: places in the mix's list.
  size_t settings_before = 0;
  size_t settings_after = 0;
};

// The transactions of a traffic run, fitted to a catalog and its rows. The catalog's tables
// must have their models. Without `originals`, a stand-in takes the place of the keys in those.
struct TrafficMix {
  // Each connection keeps room for the longest statement.
  static constexpr size_t kMostValueBytes = 4 * kMiB;

  // Throws Refusal, with every line that asks for a key that the catalog lacks, or for more than
  // kMostValueBytes of values.
  static TrafficMix FromFile(const WorkloadFile& file, const std::string& origin,
                             const CatalogSpec& spec, Originals* originals = nullptr);
  // Notes those lines instead, and puts stand-ins there, so that the rest can be tried.
  static TrafficMix AsFarAsItFits(const WorkloadFile& file, const std::string& origin,
                                  const CatalogSpec& spec, Mistakes& mistakes,
                                  Originals* originals = nullptr);
  // Reads and updates by the tables' own keys; for a series, one point select.
  static TrafficMix ByDefault(const CatalogSpec& spec, Originals* originals = nullptr);
  // With a transaction for each unit of the log's sample. Borrows the log. Throws Refusal.
  static TrafficMix FromLog(const QueryLog& log, const CatalogSpec& spec,
                            const LoadedFunctions& loaded);

  std::string origin{};  // Empty for the default.
  Strings names{};
  std::vector<MixTransaction> transactions{};
  Strings fingerprints{};  // None for the default.
  // By class, how often a tenant begins a story, with 1 for the busiest. Empty if all are alike.
  std::vector<double> activity{};
  std::vector<SessionSettings> settings = std::vector<SessionSettings>(1);  // The first is none.
  // Of a log: the classes and fingerprints that are left out, since they lead outside the tenant.
  std::set<std::pair<size_t, uint32_t>> unfit{};
  bool uses_generated_rows = false;
  // For each class, the numbers of keys in its followed tables: those whose keys are drawn by a
  // workload that writes.
  std::vector<std::vector<uint64_t>> followed{};
  Strings lone_keys{};  // The tables whose {key} has only one row to choose from.
  Strings left_out{};   // The tables that the default has to do without, and why.
};

// These throw Refusal if the log has nothing for the catalog's classes.
ClassTraffic TrafficOf(const QueryLog& log, const CatalogSpec& spec);
// The units a second that the first so many tenants bring. Nothing if the log does not tell.
std::optional<double> LoggedRate(const QueryLog& log, const CatalogSpec& spec, uint64_t tenants);
// Of the time that the statements of a unit took in production, over the whole mix. The same.
std::optional<Duration> LoggedP99(const QueryLog& log, const CatalogSpec& spec);

}  // namespace mtbench
