#include "mtbench/server/private_option_file.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mtbench/base/error.h"
#include "mtbench/base/text.h"

namespace mtbench {
namespace {

std::string AsLineOfOptionFile(const std::string& option) {
  const size_t equals = option.find('=');
  if (equals == std::string::npos) return option + "\n";
  std::string value = option.substr(equals + 1);
  for (const auto& [plain, escaped] :
       {std::pair{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}, {"\r", "\\r"}})
    value = ReplaceAll(value, plain, escaped);
  return fmt::format("{}=\"{}\"\n", option.substr(0, equals), value);
}

}  // namespace

PrivateOptionFile::PrivateOptionFile(std::string_view group,
                                     const std::vector<std::string>& options)
    : file_(memfd_create("options.cnf", MFD_CLOEXEC)) {
  std::string text = fmt::format("[{}]\n", group);
  for (const std::string& option : options) text += AsLineOfOptionFile(option);
  // The programs pass over a file that others may write to.
  if (!file_ || fchmod(file_.get(), S_IRUSR) != 0 || !file_.Write(text))
    throw Failure("cannot make an option file in memory: {}", ErrnoText());
}

std::string PrivateOptionFile::Argument() const {
  return fmt::format("--defaults-file=/proc/{}/fd/{}", getpid(), file_.get());
}

}  // namespace mtbench
