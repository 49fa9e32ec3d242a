#include <algorithm>

#include "mtbench/base/random.h"
#include "mtbench/base/text.h"
#include "mtbench/tenant/row_plan.h"

namespace mtbench {

uint64_t Digit::Of(uint64_t index) const {
  if (salt) return Random(*salt, index).Below(radix);
  return (index / divisor + index % first_radix + shift) % radix;
}

uint64_t TableRows::Cell::NumberFor(uint64_t index) const {
  for (const Digit& digit : path) index = digit.Of(index);
  return path.empty() ? 0 : index;
}

std::string TableRows::ColumnList() const {
  std::vector<std::string> names;
  names.reserve(cells.size());
  for (const Cell& cell : cells) names.push_back(cell.name);
  return "(" + Join(names, ",") + ")";
}

size_t TableRows::max_size() const {
  size_t size = 2;
  for (const Cell& cell : cells) size += cell.values.max_size() + 1;
  return size;
}

char* TableRows::Write(char* out, uint64_t index, Counter counter) const {
  constexpr std::string_view kNull = "NULL";
  *out++ = '(';
  for (const Cell& cell : cells) {
    if (&cell != &cells.front()) *out++ = ',';
    out = cell.is_counter && counter == Counter::kByServer
              ? std::copy(kNull.begin(), kNull.end(), out)
              : cell.values.Write(out, cell.NumberFor(index));
  }
  *out++ = ')';
  return out;
}

std::string TableRows::For(uint64_t index, Counter counter) const {
  std::string text(max_size(), ' ');
  text.resize(Write(text.data(), index, counter) - text.data());
  return text;
}

std::string TableRows::FindFirst() const {
  std::vector<std::string> equalities;
  for (const Cell& cell : cells) {
    if (cell.is_in_first_key)
      equalities.push_back(cell.name + "=" + cell.values.For(cell.NumberFor(0)));
  }
  return equalities.empty() ? "LIMIT 1" : "WHERE " + Join(equalities, " AND ");
}

}  // namespace mtbench
