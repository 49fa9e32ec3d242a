// The least that any client must do: send prepared text through the C API, and drain the reply.
// usage: bare_loop SOCKET THREADS COUNT BEFORE [AFTER]
// With AFTER, each statement is BEFORE, its number, and AFTER; a '#' in BEFORE is its hundred.

#include <thread>
#include <vector>

#include "bare.h"

namespace {

void Loop(const std::vector<std::string>& arguments, int thread) {
  MYSQL* mysql = LogIn(arguments[0]);
  const int threads = std::stoi(arguments[1]);
  const int count = std::stoi(arguments[2]);
  const bool numbered = arguments.size() == 5;
  std::string sql = arguments[3];
  const size_t hundred_at = sql.find('#');
  for (int i = count * thread / threads, end = count * (thread + 1) / threads; i < end; ++i) {
    if (numbered) {
      sql.assign(arguments[3]).append(std::to_string(i)).append(arguments[4]);
      if (hundred_at != std::string::npos) sql.replace(hundred_at, 1, std::to_string(i / 100));
    }
    Send(mysql, sql);
    Receive(mysql);
  }
  mysql_close(mysql);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() < 4 || mysql_library_init(0, nullptr, nullptr) != 0) return 2;
  const int count = std::stoi(arguments[1]);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back(Loop, std::cref(arguments), i);
}
