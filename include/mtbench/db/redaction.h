#pragma once

#include <string>
#include <string_view>

// A statement may hold a customer's data or a password, and the server's errors quote it. These
// keep the names and put ? or ... for the values. They take any text, however broken.
namespace mtbench {

// The start of a statement, on one line. One about the server's settings keeps its values, and a
// definition its numbers.
std::string RedactStatement(std::string_view sql);

// The text of a server's error. `sql` is the statement that caused it, if that is known.
std::string RedactMessage(std::string_view message, std::string_view sql = "");

// The text of a SIGNAL, which a program can build from the values of `sql` in any way.
std::string RedactSignal(std::string_view message, std::string_view sql);

}  // namespace mtbench
