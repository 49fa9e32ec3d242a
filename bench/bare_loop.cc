// The least that any client must do: send prepared text through the C API, and drain the reply.
// usage: bare_loop SOCKET THREADS COUNT BEFORE [AFTER]
// With AFTER, each statement is BEFORE, its number, and AFTER; a '#' in BEFORE is its hundred.

#include <mysql.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

namespace {

[[noreturn]] void Fail(MYSQL* mysql) {
  std::fprintf(stderr, "bare_loop: %s\n", mysql_error(mysql));
  std::_Exit(1);
}

void Send(MYSQL* mysql, const std::string& sql) {
  if (mysql_real_query(mysql, sql.data(), sql.size()) != 0) Fail(mysql);
  if (MYSQL_RES* rows = mysql_use_result(mysql)) {
    while (mysql_fetch_row(rows) != nullptr) {
    }
    mysql_free_result(rows);
  }
}

void Loop(const std::vector<std::string>& arguments, int thread) {
  MYSQL* mysql = mysql_init(nullptr);
  if (mysql_real_connect(mysql, nullptr, "root", "", nullptr, 0, arguments[0].c_str(), 0) ==
      nullptr)
    Fail(mysql);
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
