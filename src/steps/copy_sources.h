#pragma once

#include "mtbench/trial/trial.h"

namespace mtbench {

// The ways in which one original can be copied.
struct CopySource {
  std::string name;     // With its schema.
  std::string columns;  // All that are not computed.
  Strings slices;       // Conditions that together match every row once.
  // Its exported files, until an import has shown that a tenant's table does not take them.
  fs::path files;
  std::atomic<bool> is_importable{false};
};

// Picks the ways for all originals of a catalog. Those that can be imported stay exported, and so
// locked against writes, for as long as this lives.
class CopySources : Uncopyable {
 public:
  explicit CopySources(Trial& trial);
  ~CopySources() { session_.Send("UNLOCK TABLES"); }

  // Any thread may ask.
  CopySource& Of(const TemplateTable& table) { return by_original_.at(table.original); }
  // The administrator's, with time enough for the largest statement.
  const Endpoint& login() const { return session_.endpoint(); }

 private:
  Connection session_;
  std::map<std::string, CopySource> by_original_;
};

// Where the files of a tenant's table lie, for tablespace_files.h. Nothing if it is never imported.
std::optional<fs::path> ImportPath(const Server& server, const std::string& schema,
                                   const TemplateTable& table);

// Whether copies may stay out of a binary log, since nobody will ever read that.
bool MaySkipBinaryLog(const Trial& trial);

}  // namespace mtbench
