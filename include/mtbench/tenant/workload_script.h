#pragma once

#include <string>

#include "mtbench/db/connection.h"
#include "mtbench/db/dialect.h"
#include "mtbench/db/endpoint.h"
#include "mtbench/sql/workload_file.h"

namespace mtbench {

// A user's workload file, checked as far as it can be without a server. Immutable.
class WorkloadScript {
 public:
  // `origin` names it in messages. Throws UsageError.
  WorkloadScript(std::string text, std::string origin);

  const std::string& text() const { return text_; }
  const std::string& origin() const { return origin_; }
  // What any server might get of it, and what was left out.
  const WorkloadFile& preview() const { return preview_; }

  // What this server gets of it. Throws Refusal if it calls a function that was loaded there.
  WorkloadFile For(Connection& admin, const Dialect& dialect) const;

 private:
  WorkloadFile Parsed(const CommentTest& runs) const;

  std::string text_;
  std::string origin_;
  WorkloadFile preview_;
};

}  // namespace mtbench
