#include "mtbench/sandbox/server_program.h"

#include <unistd.h>

#include "mtbench/base/error.h"
#include "mtbench/base/process.h"

namespace mtbench {
namespace {

fs::path Locate(const std::optional<fs::path>& path) {
  const std::vector<fs::path> usual_folders = {"/usr/sbin", "/usr/libexec", "/usr/local/mysql/bin"};
  if (!path) {
    for (const char* name : {"mariadbd", "mysqld"}) {
      if (const auto found = FindProgram(name, usual_folders)) return *found;
    }
    throw Refusal(
        "no mariadbd or mysqld is installed for a sandbox; run tools/setup, name one with "
        "--mysqld, or name your own server with --host or --socket");
  }
  const fs::path program =
      path->has_parent_path() ? *path : FindProgram(path->string(), usual_folders).value_or(*path);
  if (access(program.c_str(), X_OK) != 0 || fs::is_directory(program)) {
    throw UsageError("--mysqld {} is not a program; give the path of a mysqld or mariadbd",
                     path->string());
  }
  return fs::absolute(program);
}

}  // namespace

ServerProgram ServerProgram::Find(const std::optional<fs::path>& path) {
  const fs::path program = Locate(path);
  const Completed version =
      RunToEnd({.arguments = {program, "--no-defaults", "--version"}}, std::chrono::seconds(20));
  if (!version.succeeded || !Contains(version.output, " Ver ")) {
    throw Refusal("{} is not a working MySQL or MariaDB server; asked for its version, it said: {}",
                  program.string(), Trim(version.output));
  }
  return {program, Dialect(version.output)};
}

}  // namespace mtbench
