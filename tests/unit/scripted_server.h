#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <list>
#include <mutex>
#include <regex>
#include <set>
#include <thread>

#include "mtbench/base/files.h"
#include "mtbench/db/connection.h"

namespace mtbench {

// Speaks just enough of the client protocol for a real Connection, and answers from a script. It
// keeps the names of schemas and tables, and takes any other statement without a word.
class ScriptedServer {
 public:
  using Table = std::vector<Strings>;
  struct Answer {
    Table rows{};
    unsigned error = 0;
  };

  ScriptedServer() : listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_un address{.sun_family = AF_UNIX};
    endpoint.socket.copy(&address.sun_path[0], sizeof address.sun_path - 1);
    // NOLINTNEXTLINE(*-reinterpret-cast): the API's
    if (bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
        listen(listener_.get(), SOMAXCONN) != 0)
      throw Failure("cannot listen on {}: {}", endpoint.socket, ErrnoText());
    acceptor_ = std::jthread([this] {
      std::list<std::jthread> sessions;
      for (int client = 0; (client = accept(listener_.get(), nullptr, nullptr)) >= 0;)
        sessions.emplace_back([this, client] { Serve(FileDescriptor(client)); });
    });
  }
  ScriptedServer(const ScriptedServer&) = delete;
  ScriptedServer& operator=(const ScriptedServer&) = delete;
  ~ScriptedServer() {
    shutdown(listener_.get(), SHUT_RDWR);
    unlink(endpoint.socket.c_str());
  }

  // For the next so many statements in which `pattern` is found. A later rule wins.
  void On(const std::string& pattern, Answer answer, size_t times = SIZE_MAX) {
    const std::scoped_lock lock(mutex_);
    rules_.push_front({std::regex(pattern), std::move(answer), times});
  }

  // The first group of `pattern` in each statement so far that has it.
  Strings Heard(const std::string& pattern) {
    const std::scoped_lock lock(mutex_);
    const std::regex expression(pattern);
    Strings found;
    for (const std::string& sql : heard_) {
      if (std::smatch match; std::regex_search(sql, match, expression)) found.push_back(match[1]);
    }
    return found;
  }

  Endpoint endpoint{.socket = fmt::format("/tmp/mtbench-scripted-{}", getpid()), .user = "root"};
  std::map<std::string, std::string> settings = {{"innodb_file_per_table", "ON"},
                                                 {"max_connections", "151"}};
  std::map<std::string, Strings> schemas;  // Each with its tables.
  std::set<std::string> marked;            // Those that bear mtbench's comment.

 private:
  struct Rule {
    std::regex pattern;
    Answer answer;
    size_t times;
  };

  static std::string Bytes(uint64_t number, size_t size) {
    std::string bytes;
    for (; bytes.size() < size; number >>= 8U) bytes += static_cast<char>(number);
    return bytes;
  }
  static std::string Text(const std::string& text) { return "\xFD" + Bytes(text.size(), 3) + text; }
  static std::string Ok() { return Bytes(0, 3) + Bytes(2, 4); }

  static Strings PacketsOf(const Answer& answer) {
    if (answer.error != 0) return {"\xFF" + Bytes(answer.error, 2) + "#HY000as scripted"};
    if (answer.rows.empty()) return {Ok()};
    const std::string end = "\xFE" + Bytes(0, 2) + Bytes(2, 2);
    const std::string column = std::string("\3def") + Bytes(0, 5) + "\x0C" + Bytes(45, 2) +
                               Bytes(1000, 4) + "\xFD" + Bytes(0, 5);
    Strings packets(answer.rows[0].size() + 1, column);
    packets[0] = Bytes(answer.rows[0].size(), 1);
    packets.push_back(end);
    for (const Strings& row : answer.rows) packets.push_back(Join(Map(row, Text), ""));
    packets.push_back(end);
    return packets;
  }

  void Serve(const FileDescriptor& client) {
    uint8_t sequence = 0;
    const auto send = [&](const Strings& packets) {
      std::string all;
      for (const std::string& each : packets)
        all += Bytes(each.size(), 3) + Bytes(sequence++, 1) + each;
      ::send(client.get(), all.data(), all.size(), MSG_NOSIGNAL);
    };
    const auto receive = [&] {
      uint32_t head = 0;
      if (recv(client.get(), &head, sizeof head, MSG_WAITALL) <= 0) return std::string();
      std::string packet(head & 0xFFFFFFU, '\0');
      sequence = (head >> 24U) + 1;
      recv(client.get(), packet.data(), packet.size(), MSG_WAITALL);
      return packet;
    };
    constexpr uint64_t kProtocol41WithoutTls = 0x820F;
    send({std::string("\n10.11.6") + '\0' + Bytes(1, 4) + "12345678" + '\0' +
          Bytes(kProtocol41WithoutTls, 2) + Bytes(45, 1) + Bytes(2, 2) + Bytes(0, 13) +
          "123456789012" + '\0'});
    receive();
    send({Ok()});
    for (std::string command = receive(); command.starts_with('\3'); command = receive())
      send(PacketsOf(AnswerTo(command.substr(1))));
  }

  Answer AnswerTo(const std::string& sql) {
    const std::scoped_lock lock(mutex_);
    heard_.push_back(sql.substr(0, 1000));
    for (Rule& rule : rules_) {
      if (rule.times == 0 || !std::regex_search(heard_.back(), rule.pattern)) continue;
      --rule.times;
      return rule.answer;
    }
    return {UsualRows(ReplaceAll(sql, "`", ""))};
  }

  Table UsualRows(const std::string& sql) {
    const Strings words = Split(ReplaceAll(sql, " IF NOT EXISTS", ""), ' ');
    Table rows;
    if (sql.starts_with("CREATE DATABASE")) {
      schemas[words[2]];
      if (Contains(sql, "made by mtbench")) marked.insert(words[2]);
    } else if (sql.starts_with("CREATE TABLE")) {
      schemas[Split(words[2], '.')[0]].push_back(Split(words[2], '.')[1]);
    } else if (Contains(sql, "TABLES FROM")) {
      for (const std::string& table : schemas[words.back()]) rows.push_back({table, "BASE TABLE"});
    } else if (Contains(sql, "information_schema.schemata")) {
      for (const auto& [name, tables] : schemas)
        rows.push_back(
            {name, "utf8mb4_general_ci", marked.contains(name) ? "made by mtbench" : ""});
    } else if (sql == "SHOW GLOBAL VARIABLES") {
      for (const auto& [name, value] : settings) rows.push_back({name, value});
    }
    for (const auto& [start, row] : kFixedRows) {
      if (sql.starts_with(start)) rows.push_back(row);
    }
    return rows;
  }

  static inline const std::map<std::string, Strings> kFixedRows = {
      {"SELECT HEX(CONCAT_WS", {"0", "0", "0", "0"}},
      {"SELECT VERSION()", {"10.11.6-MariaDB"}},
      {"SELECT GET_LOCK", {"1"}},
      {"SELECT @@GLOBAL.innodb_file_per_table", {"1"}},
      {"SELECT CURRENT_USER()", {"root@localhost"}},
      {"SELECT engine FROM", {"InnoDB"}},
      {"SHOW ENGINES", {"InnoDB", "DEFAULT"}},
      {"SHOW GRANTS", {"GRANT ALL PRIVILEGES ON *.* TO `root`@`localhost` WITH GRANT OPTION"}}};

  std::mutex mutex_;
  std::list<Rule> rules_;
  Strings heard_;
  FileDescriptor listener_;
  std::jthread acceptor_;  // Last, so that the sessions end before all else goes.
};

}  // namespace mtbench
