#pragma once

#include <string>

#include "mtbench/server/node.h"
#include "mtbench/trial/verifying.h"

namespace mtbench {

// Gives the empty sandbox of a restore each account that defines a view or a program in `contents`,
// with privileges on the catalog's schemas only. That can be root, so the node's own login gets
// another name.
void ProvideDefiners(Node& empty, const CatalogContents& contents, const std::string& prefix);

}  // namespace mtbench
