// Requests into messages, and messages into results.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "client/cpp/connection.h"
#include "proto/wire/messages.h"

namespace bitlathe::client {

using InputMessages = google::protobuf::RepeatedPtrField<v1::Input>;

// By an input's name, the only part of it to send.
using Windows = std::map<std::string, v1::Window>;

// An ExecuteRequest that does not yet name its program.
struct Outgoing {
  wire::Parcel<v1::ExecuteRequest> parcel;
  std::vector<Tensor> chunked;  // The bytes that must follow it, on a stream.
  std::vector<bool> destination_is_shared;
  bool uses_regions = false;
};

StatusOr<Outgoing> Marshal(Connection& connection, const Request& request, bool use_regions,
                           const Windows& windows);

// For calls that run nothing: a tensor too large to decide a shape goes as its layout alone.
Status MarshalTypes(Connection& connection, const Request& request, InputMessages* inputs,
                    wire::Payloads* payloads);

// Chunked outputs are read from `stream`.
StatusOr<Result> Unmarshal(Connection& connection, const std::vector<Destination>& destinations,
                           const std::vector<bool>& destination_is_shared,
                           const v1::ExecuteResponse& response, const wire::Payloads& payloads,
                           wire::MessageStream* stream);

void SetLayout(const Resident& resident, v1::Layout* message);

// The tensor itself if it is row-major, and otherwise a copy from the pool.
StatusOr<Tensor> Packed(Connection& connection, const Tensor& tensor);

// Turns chunks into calls of ClientOptions::on_progress.
wire::ChunkObserver ObserveProgress(const Connection& connection, bool sending, int64_t total_bytes);

}  // namespace bitlathe::client
