#pragma once

#include "mtbench/server/server.h"

namespace mtbench {

// An option file that exists only in this process's memory, while this object lives. Unlike a
// command line, it is hidden from the machine's other users.
class PrivateOptionFile {
 public:
  // `options` are NAME=VALUE or NAME. Throws Failure.
  PrivateOptionFile(std::string_view group, const Strings& options);

  // The first argument of a program that is to read this file, and no other.
  std::string Argument() const { return "--defaults-file=" + path(); }
  std::string path() const { return fmt::format("/proc/{}/fd/{}", getpid(), file_.get()); }

 private:
  FileDescriptor file_;
};

// Lets client programs log in to one server, whatever the user's option files and environment say.
// The password is in an option file that exists only in this process's memory, while this lives.
class ToolLogin {
 public:
  explicit ToolLogin(Endpoint server)
      : server_(std::move(server)), option_file_("client", {"password=" + server_.password}) {}

  // `options` are NAME=VALUE or NAME. For any program that reads MySQL's option files.
  Command For(const fs::path& program, const Strings& options) const;
  // The same with the transport and the TLS of the endpoint, for a tool that comes with a server.
  Command For(const fs::path& tool, const Dialect& dialect, const Strings& options) const;

 private:
  Endpoint server_;
  PrivateOptionFile option_file_;
};

// Runs a tool on `server` to its end, on any thread. Throws Failure, with no value of a row.
void RunTool(const Command& command, const Server& server);

}  // namespace mtbench
