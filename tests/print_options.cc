// Prints what mtbench reads from an option file, as `mysql --print-defaults` would, with NULs
// between.

#include <iostream>

#include "cli/server_config.h"
#include "mtbench/base/error.h"

int main(int /*argc*/, char** argv) {
  try {
    mtbench::OptionFiles files;
    files.Read(argv[1]);
    for (const mtbench::FileOption& option : files.options)
      std::cout << "--" << option.name << (option.value ? "=" + *option.value : "") << '\0';
    return 0;
  } catch (const mtbench::Error& error) {
    std::cerr << error.what();
    return error.exit_status();
  }
}
