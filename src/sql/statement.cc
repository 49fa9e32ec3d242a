#include "mtbench/sql/statement.h"

#include <algorithm>

#include "mtbench/sql/template.h"

namespace mtbench {
namespace {

// Past an account in any spelling: `a`@`b`, a@10.0.0.1, CURRENT_USER(), a role.
size_t EndOfAccount(const Statement& statement, size_t at) {
  ++at;
  if (statement.Skip(at, {"(", ")"}) || !statement.Skip(at, {"@"})) return at;
  if (statement[at].kind != SqlToken::Kind::kWord) return at + 1;
  while (at < statement.size() && !statement[at].after_space) ++at;
  return at;
}

size_t SkipModifiers(const Statement& statement, size_t at, Subject& subject) {
  while (true) {
    if (const size_t start = at; statement.Skip(at, {"DEFINER", "="})) {
      subject.definer = start;
      subject.definer_end = at = EndOfAccount(statement, at);
    } else if (statement.Skip(at, {"TEMPORARY"})) {
      subject.is_temporary = true;
    } else if (statement.Skip(at, {"ALGORITHM", "="}) || statement.Skip(at, {"SQL", "SECURITY"}) ||
               statement[at].IsAny({"OR", "REPLACE", "UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR",
                                    "ONLINE", "OFFLINE", "IGNORE", "AGGREGATE"})) {
      ++at;
    } else {
      return at;
    }
  }
}

std::optional<ObjectKind> KindNamedBy(const SqlToken& token) {
  if (token.Is("SCHEMA")) return ObjectKind::kSchema;
  return token.Is("TABLES") ? ObjectKind::kTable : kObjectKinds.Find(token.text);
}

}  // namespace

bool IsProgram(ObjectKind kind) {
  return kind >= ObjectKind::kFunction && kind != ObjectKind::kView;
}

const SqlToken& Statement::operator[](size_t at) const {
  static constexpr SqlToken kNothing{SqlToken::Kind::kSymbol, "", true};
  return at < size() ? tokens_[at] : kNothing;
}

bool Statement::IsKeyword(size_t at, std::initializer_list<std::string_view> words) const {
  const SqlToken& token = (*this)[at];
  if (!token.IsAny(words)) return false;
  return token.kind != SqlToken::Kind::kWord || token.after_space ||
         !(*this)[at - 1].IsAny({".", "@"});
}

bool Statement::Skip(size_t& at, std::initializer_list<std::string_view> words) const {
  size_t next = at;
  for (const std::string_view word : words) {
    if (!(*this)[next++].Is(word)) return false;
  }
  at = next;
  return true;
}

size_t Statement::Find(size_t at, std::initializer_list<std::string_view> words) const {
  for (int depth = 0; at < size(); ++at) {
    if (depth == 0 && IsKeyword(at, words)) return at;
    depth += static_cast<int>(tokens_[at].Is("(")) - static_cast<int>(tokens_[at].Is(")"));
  }
  return size();
}

size_t Statement::VerbPlace(size_t first) const {
  return Skip(first, {"SET", "STATEMENT"}) ? Find(first, {"FOR"}) + 1 : first;
}

std::string_view Statement::Text(size_t first, size_t end) const {
  end = std::min(end, size());
  if (first >= end) return {};
  return {tokens_[first].text.begin(), tokens_[end - 1].text.end()};
}

std::string Statement::AsTemplate(size_t first, size_t end) const {
  const std::string_view whole = Text(first, end);
  const char* done = whole.data();
  std::string text;
  for (auto edit = edits_.lower_bound(first); edit != edits_.end() && edit->second.end <= end;
       edit = edits_.lower_bound(edit->second.end)) {
    const std::string_view replaced = Text(edit->first, edit->second.end);
    text += EscapeTemplate({done, replaced.data()}) + edit->second.text;
    done = replaced.data() + replaced.size();
  }
  return text + EscapeTemplate({done, whole.data() + whole.size()});
}

std::optional<Subject> Subject::Of(const Statement& statement, size_t first) {
  first = statement.VerbPlace(first);
  if (!statement[first].IsAny({"CREATE", "ALTER", "DROP"})) return std::nullopt;
  Subject subject;
  size_t at = SkipModifiers(statement, first + 1, subject);
  const std::optional<ObjectKind> kind = KindNamedBy(statement[at++]);
  if (!kind) return std::nullopt;
  if (!statement.Skip(at, {"IF", "NOT", "EXISTS"})) statement.Skip(at, {"IF", "EXISTS"});
  subject.name = at;
  if (statement[at + 1].Is(".")) {
    subject.schema = statement[at].Unquoted();
    at += 2;
  }
  subject.object = {*kind, statement[at].Unquoted()};
  subject.name_end = at + 1;
  return subject;
}

void Subject::RemoveDefiner(Statement& statement) const {
  if (definer_end > definer && definer_end <= statement.size())
    statement.Replace(definer, definer_end, " ");
}

void Subject::DisableEvent(Statement& statement) const {
  if (object.kind != ObjectKind::kEvent) return;
  const size_t status = statement.Find(name_end, {"ENABLE", "DISABLE", "COMMENT", "DO"});
  if (status == statement.size() || statement[status].Is("DISABLE")) return;
  const std::string_view word = statement[status].Is("ENABLE") ? "" : statement[status].text;
  statement.Replace(status, status + 1, std::string(Trim("DISABLE " + std::string(word))));
}

}  // namespace mtbench
