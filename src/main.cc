#include "mtbench/cli/run.h"
#include "mtbench/report/reporter.h"

namespace {

int Fail(const std::exception& error, int exit_status) {
  mtbench::Console(/*quiet=*/false).Fail(error.what());
  return exit_status;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    mtbench::RunCommandLine({argv, static_cast<size_t>(argc)});
    return 0;
  } catch (const mtbench::Error& error) {
    return Fail(error, error.exit_status());
  } catch (const std::exception& error) {
    return Fail(error, mtbench::kExitFailed);
  }
}
