#pragma once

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
  Channel channel;
  BufferPool pool{kMaxIdleBufferBytes};
};

}  // namespace bitlathe::client
