#include "mtbench/trial/verifying.h"

#include "mtbench/engine/work_queue.h"
#include "mtbench/trial/trial.h"

namespace mtbench {
namespace {

constexpr FindingKind kCopyVerified{
    "copy_verified", "Checked",
    "{copy} has the same {tables} tables, {others} other objects and {rows} rows"};

constexpr auto kOtherSchemas = WarningKind("other_schemas",
                                           "the sandbox holds {schemas} other schema(s), so these "
                                           "times are not those of {tables} tables alone",
                                           "use a new --sandbox");

std::string DifferenceOfSchemas(const std::optional<SchemaContents>& original,
                                const std::optional<SchemaContents>& copy) {
  if (original && copy) return original->DifferenceOf(*copy);
  if (original) return "is missing";
  return copy ? "should not exist" : "";
}

}  // namespace

CatalogContents ReadContents(Topology& topology, const std::string& title) {
  Trial trial(topology);
  const CatalogSpec& spec = trial.spec();
  const IndexSet schemas =
      ListContainers(trial.node().admin(), trial.node().dialect(), spec).schemas;
  CatalogContents contents(spec.schemas());
  WorkQueue queue(schemas);
  const auto make_step = [&](Client& client, size_t /*worker*/) -> Step {
    client.Run("SET time_zone='+00:00'");
    return [&, cursor = WorkQueue::Cursor(queue)]() mutable {
      const std::optional<uint64_t> schema = cursor.Next();
      if (!schema) return kFinished;
      contents[*schema] = SchemaContents::Read(client.connection(), spec.SchemaName(*schema));
      return kOneOperation;
    };
  };
  trial.Prepare({.title = title,
                 .lead = {.unit = "schema",
                          .operations = schemas.size(),
                          .make_step = make_step,
                          .login = Login::kAdmin}});

  return contents;
}

void VerifyCopy(Topology& copy, const CatalogContents& original, const CopyNames& names,
                Result& result) {
  const CatalogContents copied = ReadContents(copy, "Checking " + names.subject);
  SchemaContents all;
  for (uint64_t schema = 0; schema < original.size(); ++schema) {
    if (const std::string difference = DifferenceOfSchemas(original[schema], copied[schema]);
        !difference.empty()) {
      result.error = fmt::format("in {}, schema {} {}", names.subject,
                                 copy.setup().spec.SchemaName(schema), difference);
      throw Failure("{}; unless somebody changed the catalog meanwhile, that is a loss",
                    *result.error);
    }
    const SchemaContents found = copied[schema].value_or(SchemaContents());
    all.tables += found.tables;
    all.other_objects += found.other_objects;
    all.rows += found.rows;
  }
  result.figures.Set(*names.tables, all.tables);
  result.figures.Set(*names.rows, all.rows);
  result.findings.push_back({kCopyVerified,
                             {{"copy", names.subject},
                              {"tables", as::Count(all.tables)},
                              {"others", as::Count(all.other_objects)},
                              {"rows", as::Count(all.rows)}}});
}

void VerifyTimedCopy(Topology& copy, const CatalogContents& original, const std::string& subject,
                     Result& result) {
  try {
    VerifyCopy(copy, original, {subject}, result);
  } catch (const Error& error) {
    result.error = result.error.value_or(error.what());
    result.measurement = {};
    result.figures = {};
    result.findings.clear();
    throw;
  }
}

bool WarnOfOtherSchemas(const Topology& topology) {
  const CatalogSpec& spec = topology.setup().spec;
  const uint64_t others = CountOtherSchemas(topology.primary().admin(), spec);
  if (others > 0)
    topology.recorder().Warn(
        {kOtherSchemas, {{"schemas", as::Count(others)}, {"tables", as::Count(spec.tables)}}});
  return others > 0;
}

}  // namespace mtbench
