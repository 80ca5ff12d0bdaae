#pragma once

#include <array>
#include <atomic>
#include <string>
#include <utility>

#include "client/cpp/channel.h"
#include "client/cpp/client.h"
#include "compiler/base/buffer_pool.h"

namespace bitlathe::client {

// What a client's copies and its streams share.
struct Connection {
  static constexpr int64_t kMaxIdleBufferBytes = int64_t{1} << 30;

  Connection(const std::string& address, ClientOptions given)
      : options(std::move(given)), channel(address, options) {}

  const ClientOptions options;
  // The inputs that one message carries. Any server with default limits takes this much.
  std::atomic<int64_t> most_inline_input_bytes = int64_t{4} << 20;
  // Hashes of a program and its large inputs' sizes, where it has been found to need most of each.
  std::array<std::atomic<size_t>, 64> sent_whole{};
  Channel channel;
  BufferPool pool{kMaxIdleBufferBytes};
};

}  // namespace bitlathe::client
