// One function for each subcommand. They print to standard output.
#pragma once

#include "client/cli/session.h"

namespace bitlathe::cli {

Status Run(const CommandLine& line, Session& session);
Status Explain(const CommandLine& line, Session& session);
Status Check(const CommandLine& line, Session& session);
Status Bench(const CommandLine& line, Session& session);
Status Export(const CommandLine& line, Session& session);
Status Stats(const CommandLine& line, Session& session);

// These need a server.
Status Health(Session& session);
Status Put(const CommandLine& line, Session& session);
Status Get(const CommandLine& line, Session& session);
Status List(const CommandLine& line, Session& session);
Status Drop(const CommandLine& line, Session& session);

}  // namespace bitlathe::cli
