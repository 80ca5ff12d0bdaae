#pragma once

#include "client/cpp/channel.h"
#include "client/cpp/client.h"
#include "runtime/buffer_pool.h"

namespace bitlathe::client {

// What a client's copies and its streams share.
struct Connection {
  ClientOptions options;
  Channel channel;
  BufferPool pool;
};

}  // namespace bitlathe::client
