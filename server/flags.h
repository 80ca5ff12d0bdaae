#pragma once

#include <string>
#include <variant>

#include "server/server.h"

namespace bitlathe::server {

struct Flags {
  ServerOptions server;
  std::string log_level = "info";
};

// Or the status to exit with, once help or a usage error has been printed.
std::variant<Flags, int> ParseFlags(int argc, char** argv);

}  // namespace bitlathe::server
