#pragma once

#include <string>

#include "mtbench/db/statement_cache.h"
#include "mtbench/tenant/row_plan.h"

namespace mtbench {

// Turns a number into a value: as SQL, or as the parameter of a prepared statement. Immutable.
class Literal {
 public:
  static Literal Integer(int64_t least);        // The number is added.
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
  enum class Kind { kInteger, kLetters, kColumn };
  // How the parameter follows from what Write gives, less what is around the marker.
  enum class Binding { kInteger, kQuoted, kBare, kPlace };

  void BindChoices(const std::vector<std::string>& choices);
  void BindSeries(const Values& values);

  Kind kind_ = Kind::kInteger;
  Binding binding_ = Binding::kInteger;
  int64_t least_ = 0;
  TableRows::Cell cell_;
  size_t max_size_ = 0;
  std::string before_;
  std::string after_;
};

}  // namespace mtbench
