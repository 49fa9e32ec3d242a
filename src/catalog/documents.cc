#include "catalog/documents.h"

#include "mtbench/base/units.h"

namespace mtbench {

void Documents::Create() {
  connection_.Execute(
      fmt::format("CREATE TABLE IF NOT EXISTS {} (name VARCHAR(32) NOT NULL, part INT NOT NULL, "
                  "content MEDIUMBLOB NOT NULL, PRIMARY KEY (name, part)) ENGINE=InnoDB",
                  table_));
}

void Documents::Add(std::string_view name, std::string_view text) {
  constexpr size_t kPartBytes = 256 * kKiB;  // Well within any max_allowed_packet.
  connection_.Execute("BEGIN");
  try {
    for (size_t at = 0; at < text.size(); at += kPartBytes) {
      connection_.Execute(fmt::format("INSERT INTO {} VALUES ({}, {}, {})", table_, QuoteText(name),
                                      at / kPartBytes, QuoteBytes(text.substr(at, kPartBytes))));
    }
  } catch (const ServerError&) {
    connection_.Send("ROLLBACK");
    throw;
  }
  connection_.Execute("COMMIT");
}

std::map<std::string, std::string> Documents::Read(std::string_view stem) {
  std::map<std::string, std::string> texts;
  if (Classify(connection_.Send("SELECT 1 FROM " + table_ + " LIMIT 0").error, "") ==
      ErrorKind::kMissing)
    return texts;
  connection_.ForEachRow(
      fmt::format("SELECT name, content FROM {} WHERE name LIKE '{}%' ORDER BY name, part", table_,
                  stem),
      [&](Connection::Row row) { texts[std::string(row[0])] += row[1]; });
  return texts;
}

}  // namespace mtbench
