#include "modes/growth/inserter.h"

#include <algorithm>
#include <cstring>

namespace mtbench {
namespace {

constexpr std::string_view kInsert = "INSERT INTO {schema}.{table} (b,c) VALUES ";
constexpr std::string_view kRowStart = "(NOW(),'";
constexpr std::string_view kRowEnd = "'),";
constexpr size_t kPrefixBytes = 26;  // As long as a timestamp with microseconds.

}  // namespace

SharedTemplate ShapeFor(Pattern pattern) {
  return GrowthShape(kPatterns.Name(pattern), pattern != Pattern::kAppend);
}

std::string Inserter::SampleSql() {
  return fmt::format("{}{}<{} bytes>{} ...", kInsert, kRowStart, kGrowthKeyBytes, kRowEnd);
}

Inserter::Inserter(Client& client, const CatalogSpec& spec, Pattern pattern, uint64_t rows_each,
                   Quota& quota, Random random)
    : client_(client),
      head_(spec.Template(kInsert)),
      tables_(spec.tables),
      pattern_(pattern),
      rows_each_(rows_each),
      quota_(quota),
      random_(random),
      buffer_(head_.max_size() + rows_each * (kRowStart.size() + kGrowthKeyBytes + kRowEnd.size()),
              ' ') {}

StepResult Inserter::operator()() {
  const uint64_t first = quota_.rows_taken.fetch_add(rows_each_);
  if (first >= quota_.rows || quota_.growth->data_bytes() >= quota_.bytes) return kFinished;
  const uint64_t rows = std::min(rows_each_, quota_.rows - first);
  char* end = head_.Write(buffer_.data(), random_.Below(tables_), 0);
  for (uint64_t row = first; row < first + rows; ++row) {
    end = std::copy(kRowStart.begin(), kRowStart.end(), end);
    WriteKey(end, row);
    end = std::copy(kRowEnd.begin(), kRowEnd.end(), end + kGrowthKeyBytes);
  }
  client_.Run({buffer_.data(), end - 1});
  return {.succeeded = static_cast<uint32_t>(rows)};
}

void Inserter::WriteKey(char* key, uint64_t row) {
  // Eight characters at a time, each from 0x30 to 0x4F: none of those needs escaping.
  for (size_t at = 0; at < kGrowthKeyBytes; at += sizeof(uint64_t)) {
    const uint64_t characters = (random_.Next() & 0x1F1F1F1F1F1F1F1F) + 0x3030303030303030;
    std::memcpy(key + at, &characters, sizeof characters);
  }
  if (pattern_ != Pattern::kPrefixed) return;
  for (size_t digit = kPrefixBytes; digit-- > 0; row /= 10)
    key[digit] = static_cast<char>('0' + row % 10);
}

}  // namespace mtbench
