#include "mtbench/server/server_program.h"

#include <unistd.h>

#include "mtbench/base/error.h"
#include "mtbench/base/process.h"

namespace mtbench {
namespace {

std::optional<fs::path> Search(std::string_view name) {
  return FindProgram(name, {"/usr/sbin", "/usr/libexec", "/usr/local/mysql/bin"});
}

fs::path FindInstalled() {
  for (const char* name : {"mariadbd", "mysqld"}) {
    if (const auto found = Search(name)) return *found;
  }
  throw Refusal(
      "no mariadbd or mysqld is installed for a sandbox; run tools/setup, name one with "
      "--mysqld, or name your own server with --host or --socket");
}

}  // namespace

fs::path ResolveServerProgram(const fs::path& name, std::string_view flag) {
  const fs::path program = name.has_parent_path() ? name : Search(name.string()).value_or(name);
  if (access(program.c_str(), X_OK) != 0 || fs::is_directory(program)) {
    throw UsageError("--{} {} is not a program; give the path of a mysqld or mariadbd", flag,
                     name.string());
  }
  return fs::absolute(program);
}

ServerProgram ServerProgram::Find(const std::optional<fs::path>& path) {
  const fs::path program = path ? *path : FindInstalled();
  const Completed version =
      RunToEnd({.arguments = {program, "--no-defaults", "--version"}}, std::chrono::seconds(20));
  if (!version.succeeded || !Contains(version.output, " Ver ")) {
    throw Refusal("{} is not a working MySQL or MariaDB server; asked for its version, it said: {}",
                  program.string(), Trim(version.output));
  }
  return {program, Dialect(version.output)};
}

fs::path ServerProgram::FindTool(Tool tool) const {
  const std::vector<std::string> names = dialect.NamesOf(tool);
  for (const std::string& name : names) {
    for (const fs::path& folder :
         {fs::canonical(path).parent_path(), base_folder() / "bin", base_folder() / "client"}) {
      if (access((folder / name).c_str(), X_OK) == 0) return folder / name;
    }
  }
  throw Refusal("{} is not installed beside {}; install the client package of {}", names.front(),
                path.string(), dialect.Series());
}

}  // namespace mtbench
