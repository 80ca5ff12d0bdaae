// What an engine and its compile worker say to each other.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bitlathe::worker {

// The first argument of a program that is to be a worker. The others are its CPU, its memory in bytes and
// its time for one compile in seconds.
inline constexpr const char* kFlag = "--compile-worker";

// A worker's first frame holds its generator's fingerprint.
// A request is tagged with a CodeGenerator::Format and holds a kernel. A reply is tagged with a status code,
// and holds the output or the reason.
struct Frame {
  int64_t tag;
  std::string body;
};

// These block, and fail if the other end has gone.
bool Send(int socket, int64_t tag, std::string_view body);
std::optional<Frame> Receive(int socket);

}  // namespace bitlathe::worker
