#include "mtbench/cli/run.h"

int main(int argc, char** argv) {
  return mtbench::RunCommandLine({argv, static_cast<size_t>(argc)});
}
