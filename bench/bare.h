// What the bare loops share: the fewest calls of the C API that send a statement and drain its
// reply.
#pragma once

#include <mysql.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

[[noreturn]] inline void Fail(const char* why) {
  std::fprintf(stderr, "%s\n", why);
  std::_Exit(1);
}

inline MYSQL* LogIn(const std::string& socket) {
  MYSQL* mysql = mysql_init(nullptr);
  if (mysql_real_connect(mysql, nullptr, "root", "", nullptr, 0, socket.c_str(), 0) == nullptr)
    Fail(mysql_error(mysql));
  return mysql;
}

inline void Send(MYSQL* mysql, const std::string& sql) {
  if (mysql_send_query(mysql, sql.data(), sql.size()) != 0) Fail(mysql_error(mysql));
}

inline void Receive(MYSQL* mysql) {
  if (static_cast<bool>(mysql_read_query_result(mysql))) Fail(mysql_error(mysql));
  if (MYSQL_RES* rows = mysql_use_result(mysql)) {
    while (mysql_fetch_row(rows) != nullptr) {
    }
    mysql_free_result(rows);
  }
}

// What a loop with many connections is asked for: SOCKET CONNECTIONS COUNT STATEMENT.
class Repeats {
 public:
  Repeats(int argc, char** argv) {
    if (argc != 5) Fail("usage: SOCKET CONNECTIONS COUNT STATEMENT");
    connections.resize(std::stoi(argv[2]));
    for (MYSQL*& mysql : connections) mysql = LogIn(argv[1]);
    count = std::stoi(argv[3]);
    sql_ = argv[4];
  }

  // Unless all have been sent.
  void SendNext(MYSQL* mysql) {
    if (sent_++ < count) Send(mysql, sql_);
  }

  std::vector<MYSQL*> connections;
  int count = 0;

 private:
  std::string sql_;
  int sent_ = 0;
};
