#pragma once

#include "mtbench/base/process.h"
#include "mtbench/db/dialect.h"

namespace mtbench {

// An option file that exists only in this process's memory, while this object lives. Unlike a
// command line, it is hidden from the machine's other users.
class PrivateOptionFile {
 public:
  // `options` are NAME=VALUE or NAME. Throws Failure.
  PrivateOptionFile(std::string_view group, const std::vector<std::string>& options);

  // The first argument of a program that is to read this file, and no other.
  std::string Argument() const;

 private:
  FileDescriptor file_;
};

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
