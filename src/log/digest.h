#pragma once

#include "log/units.h"

namespace mtbench {

// What is to be kept of a log.
struct DigestTerms {
  // A unit that uses several schemas gives its SETs and COMMITs to one of these. They are sampled.
  std::function<bool(std::string_view schema)> is_class;
  uint64_t sample_bytes = 0;
  size_t guesses = 0;  // So many other schemas are sampled too.
  bool all_pooled = false;
  // Gets each statement once its schema is settled, which is not in the log's order.
  std::function<void(const SentStatement&)> on_placed{};
};

// These three throw UsageError.

std::vector<LogFile> InOrder(const std::vector<LogFile>& files);
// Gives notes about what is left out.
Strings ReadEntriesOf(const LogFile& file, const std::function<void(const LogEntry&)>& take);
QueryLog DigestLog(const std::vector<LogFile>& in_order, const DigestTerms& terms);

}  // namespace mtbench
