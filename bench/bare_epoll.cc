// The least that one thread must do for many connections: each sends the same statement again as
// soon as epoll says that its reply is there.
// usage: bare_epoll SOCKET CONNECTIONS COUNT STATEMENT

#include <mysql.h>
#include <sys/epoll.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

void Check(bool is_fine, MYSQL* mysql) {
  if (is_fine) return;
  std::fprintf(stderr, "bare_epoll: %s\n", mysql_error(mysql));
  std::_Exit(1);
}

void Receive(MYSQL* mysql) {
  Check(!static_cast<bool>(mysql_read_query_result(mysql)), mysql);
  if (MYSQL_RES* rows = mysql_use_result(mysql)) {
    while (mysql_fetch_row(rows) != nullptr) {
    }
    mysql_free_result(rows);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() != 4) return 2;
  const std::string& sql = arguments[3];
  const int count = std::stoi(arguments[2]);
  int sent = 0;
  const auto send = [&](MYSQL* mysql) {
    if (sent++ < count) Check(mysql_send_query(mysql, sql.data(), sql.size()) == 0, mysql);
  };

  const int epoll = epoll_create1(0);
  std::vector<epoll_event> events(std::stoi(arguments[1]));
  for (epoll_event& event : events) {
    MYSQL* mysql = mysql_init(nullptr);
    Check(mysql_real_connect(mysql, nullptr, "root", "", nullptr, 0, arguments[0].c_str(), 0) !=
              nullptr,
          mysql);
    event = {.events = EPOLLIN, .data = {.ptr = mysql}};
    epoll_ctl(epoll, EPOLL_CTL_ADD, mysql->net.fd, &event);
    send(mysql);
  }
  for (int received = 0; received < count;) {
    const int ready = epoll_wait(epoll, events.data(), static_cast<int>(events.size()), -1);
    for (int i = 0; i < ready; ++i, ++received) {
      auto* mysql = static_cast<MYSQL*>(events[i].data.ptr);
      Receive(mysql);
      send(mysql);
    }
  }
}
