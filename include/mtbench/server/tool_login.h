#pragma once

#include <string>
#include <vector>

#include "mtbench/base/process.h"
#include "mtbench/db/dialect.h"
#include "mtbench/server/private_option_file.h"

namespace mtbench {

// Lets client programs log in to one server, whatever the user's option files and environment say.
// The password is in an option file that exists only in this process's memory, while this lives.
class ToolLogin {
 public:
  explicit ToolLogin(Endpoint server);

  // `options` are NAME=VALUE or NAME. For any program that reads MySQL's option files.
  Command For(const fs::path& program, const std::vector<std::string>& options) const;
  // The same with the transport and the TLS of the endpoint, for a tool that comes with a server.
  Command For(const fs::path& tool, const Dialect& dialect,
              const std::vector<std::string>& options) const;

 private:
  Endpoint server_;
  PrivateOptionFile option_file_;
};

}  // namespace mtbench
