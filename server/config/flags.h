#pragma once

#include <variant>

#include "server/monitoring/logging.h"
#include "server/server.h"

namespace bitlathe::server {

struct Flags {
  ServerOptions server;
  LogOptions log;
};

// A flag that is not given is read from its environment variable.
// Gives the flags, or the status to exit with, once help or a usage error has been printed.
std::variant<Flags, int> ParseFlags(int argc, char** argv);

}  // namespace bitlathe::server
