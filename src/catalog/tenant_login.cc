#include <random>

#include "mtbench/catalog/manifest.h"
#include "mtbench/db/global_changes.h"

namespace mtbench {
namespace {

constexpr std::string_view kLoginsTable = "mtbench_logins";

std::string Listed(Strings reach) {
  constexpr size_t kMostListed = 4;
  if (reach.size() > kMostListed) {
    reach.resize(kMostListed);
    reach.emplace_back("and more");
  }
  return Join(reach, "; ");
}

}  // namespace

// Each pattern is a block of numbers that differ only in their last digits: 12__ is 1200 to 1299.
std::set<std::string> PatternsOfSchemas(const std::string& prefix, uint64_t schemas,
                                        const Strings& strangers) {
  std::set<std::string> patterns;
  for (uint64_t first = 0, size = 1; first < schemas; first += size) {
    size = 1;
    std::string pattern = AsPattern(prefix + "_") + std::to_string(first);
    for (size_t digit = pattern.size() - 1; first > 0 && first % (size * 10) == 0; --digit) {
      std::string wider = pattern;
      wider[digit] = '_';
      if (first + size * 10 > schemas ||
          std::ranges::any_of(strangers, std::bind_front(MatchesPattern, wider)))
        break;
      pattern = wider;
      size *= 10;
    }
    patterns.insert(pattern);
  }
  return patterns;
}

std::optional<std::string> TenantLogin::FindObstacle(uint64_t schemas) {
  if (admin_is_confined_ || account_) return std::nullopt;
  const Strings reach = ReachOf(admin_, schemas, /*with_manifest=*/true);
  admin_is_confined_ = reach.empty();
  if (admin_is_confined_) return std::nullopt;

  const std::optional<Grants> grants = ReadGrants(admin_, server_);
  const bool is_read_only = server_.settings.IsOn("read_only");
  if (grants && grants->HasGlobal("CREATE USER") && !is_read_only) return std::nullopt;
  // The grants that would be advised match such a schema too.
  const bool shares_prefix = reach.front().starts_with(fmt::format("schema {}_", prefix_));
  return fmt::format(
      "SQL of your own runs only on an account that reaches nothing but the catalog. This one "
      "reaches more ({}), and {}. {}",
      Listed(reach), is_read_only ? "a read-only server gets no other" : "cannot create another",
      shares_prefix ? "Choose a --prefix that no other schema's name begins with"
                    : AdviceOnAccounts());
}

Endpoint TenantLogin::Provide(uint64_t schemas) {
  if (const auto obstacle = FindObstacle(schemas)) throw Refusal("{}", *obstacle);
  if (admin_is_confined_) return admin_.endpoint();
  if (granted_ == schemas) return Temporary();
  try {
    if (!account_) MakeAccount();
    GrantSchemas(schemas);
  } catch (const ServerError& error) {
    if (error.is_fatal()) throw;
    throw Refusal(
        "SQL of your own runs on a temporary account, and this one cannot set that up (error {}: "
        "{}). {}",
        error.code(), ReplaceAll(error.message(), password_, "..."), AdviceOnAccounts());
  }

  Connection session(Temporary());
  if (const auto reach = ReachOf(session, schemas, /*with_manifest=*/false); !reach.empty())
    throw Refusal(
        "SQL of your own must reach nothing but the catalog, and this server gives every new "
        "account more ({}). Take that away from PUBLIC, from mandatory_roles or from the rows of "
        "mysql.db that name no user, as mysql_secure_installation does; or use a sandbox",
        Listed(reach));
  granted_ = schemas;
  return Temporary();
}

std::vector<Account> TenantLogin::Remove() {
  std::vector<Account> left = Recorded();
  std::erase_if(left, [&](const Account& account) {
    const std::string sql = "DROP USER IF EXISTS " + account.Sql();
    if (admin_.Send(sql).error == 0) return true;
    if (admin_.LastError(sql).kind() != ErrorKind::kDenied) throw admin_.LastError(sql);
    return false;
  });
  if (left.empty() && admin_.Send("SELECT 1 FROM " + manifest_.Qualified(kLoginsTable)).error == 0)
    admin_.Execute("DROP TABLE " + manifest_.Qualified(kLoginsTable));
  account_.reset();
  granted_.reset();
  return left;
}

Strings TenantLogin::ReachOf(Connection& session, uint64_t schemas, bool with_manifest) const {
  const CatalogSpec names = CatalogSpec::OfSchemas(prefix_, schemas);
  return FindReachBeyond(session, prefix_, [&](std::string_view schema) {
    return names.SchemaNumber(schema) || schema == names.ScratchName() ||
           (with_manifest && (schema == prefix_ || schema == UndoSchemaOf(prefix_)));
  });
}

std::string TenantLogin::AdviceOnAccounts() const {
  if (server_.settings.IsOn("partial_revokes"))
    return "With partial_revokes=ON each schema needs a grant of its own, so use an account that "
           "has CREATE USER, and ALL WITH GRANT OPTION on *.*";
  return fmt::format(
      "An administrator can make one for mtbench to log in with:\n"
      "    CREATE USER {0} IDENTIFIED BY 'a password of your choice';\n"
      "    GRANT ALL ON `{1}`.* TO {0};\n"
      "    GRANT ALL ON `{1}\\_%`.* TO {0};\n"
      "    GRANT PROCESS ON *.* TO {0};{2}",
      Account{prefix_.substr(0, 24) + "_bench", Account::Of(admin_).host}.Sql(), AsPattern(prefix_),
      server_.settings.IsOn("log_bin") && !server_.settings.IsOn("log_bin_trust_function_creators")
          ? "\n  With this binary log, it can make triggers and functions only if "
            "log_bin_trust_function_creators is ON"
          : "");
}

// Whoever may write to the manifest must not get another account dropped, or its password changed.
std::vector<Account> TenantLogin::Recorded() {
  std::vector<Account> accounts;
  const std::string sql = "SELECT user, host FROM " + manifest_.Qualified(kLoginsTable);
  admin_.ForEachRowUnless({ErrorKind::kMissing}, sql, [&](Connection::Row row) {
    if (row[0].starts_with(kAccountStem))
      accounts.push_back({std::string(row[0]), std::string(row[1])});
  });

  return accounts;
}

// It may come from wherever the given account may. So a run from elsewhere can need a second one.
void TenantLogin::MakeAccount() {
  password_ = RandomPassword();
  std::random_device entropy;
  Account account{fmt::format("{}{:08x}", kAccountStem, entropy()), Account::Of(admin_).host};
  const std::vector<Account> recorded = Recorded();
  if (const Account* earlier = FirstWith(recorded, &Account::host, account.host)) {
    account = *earlier;
  } else {
    const std::string table = manifest_.Qualified(kLoginsTable);
    admin_.Execute(
        fmt::format("CREATE TABLE IF NOT EXISTS {} (user VARBINARY(32) PRIMARY KEY, host "
                    "VARBINARY(255) NOT NULL) ENGINE=InnoDB",
                    table));
    admin_.Execute(fmt::format("INSERT INTO {} VALUES ({}, {})", table, QuoteText(account.user),
                               QuoteText(account.host)));
  }
  const std::string login =
      fmt::format(" {} IDENTIFIED BY {}", account.Sql(), QuoteText(password_));
  for (const char* verb : {"CREATE USER IF NOT EXISTS", "ALTER USER"}) {
    if (admin_.Send(verb + login).error != 0) throw admin_.LastError(verb);
  }

  // MySQL 8 guards even innodb_strict_mode with this. Most SQL does without.
  if (server_.dialect.has_data_dictionary())
    admin_.Send("GRANT SESSION_VARIABLES_ADMIN ON *.* TO " + account.Sql());
  account_ = account;
}

void TenantLogin::GrantSchemas(uint64_t schemas) {
  const CatalogSpec names = CatalogSpec::OfSchemas(prefix_, schemas);
  Connection session(Temporary());
  const Grants grants = ReadGrants(session, server_).value();

  std::set<std::string> wanted;
  if (grants.rule() == GrantRule::kNoWildcardsAtAll) {
    for (uint64_t schema = 0; schema < schemas; ++schema) wanted.insert(names.SchemaName(schema));
    wanted.insert(names.ScratchName());
  } else {
    Strings strangers =
        admin_.Column("SHOW DATABASES LIKE " + QuoteText(AsPattern(prefix_ + "_") + "%"));
    std::erase_if(strangers, [&](const std::string& name) { return names.SchemaNumber(name); });

    wanted = PatternsOfSchemas(prefix_, schemas, strangers);
    wanted.insert(AsPattern(names.ScratchName()));
  }

  std::set<std::string> unwanted = grants.Patterns();
  for (const std::string& pattern : wanted) {
    ThrowIfInterrupted();
    if (unwanted.erase(pattern) == 0)
      admin_.Execute(fmt::format("GRANT ALL ON {}.* TO {}", QuoteName(pattern), account_->Sql()));
  }
  // What is granted to all cannot be revoked from one. The check of its reach will name that.
  for (const std::string& pattern : unwanted)
    admin_.Send(fmt::format("REVOKE ALL ON {}.* FROM {}", QuoteName(pattern), account_->Sql()));
}

Endpoint TenantLogin::Temporary() const {
  Endpoint endpoint = admin_.endpoint();
  endpoint.user = account_.value().user;
  endpoint.password = password_;
  endpoint.get_server_public_key = true;  // No earlier login has left this password in a cache.
  return endpoint;
}

}  // namespace mtbench
