// From a request's references to the memory that they name.
#pragma once

#include <memory>
#include <vector>

#include "proto/wire/messages.h"
#include "proto/wire/stream.h"
#include "server/handlers/resources.h"

namespace bitlathe::server {

template <typename Message>
using Repeated = google::protobuf::RepeatedPtrField<Message>;

// The view of a row-major tensor's bytes that `layout` describes.
StatusOr<Tensor> ApplyLayout(const Tensor& whole, const v1::Layout& layout);

// Finds a call's tensors, and holds the resident ones.
class Binding {
 public:
  // Chunked inputs are read from `stream`, and refused if it is null.
  Binding(const Caller& caller, const wire::Payloads& payloads, wire::MessageStream* stream = nullptr)
      : caller_(caller), resources_(caller.resources), payloads_(payloads), stream_(stream) {}

  // A call of `program` that has no destinations yet.
  StatusOr<Invocation> BindInputs(std::shared_ptr<const RegisteredProgram> program,
                                  const Repeated<v1::Input>& inputs, const v1::Options& options,
                                  CallReport& report);

  // Leaves null those outputs that go in the reply or are to be kept.
  StatusOr<Tensors> BindDestinations(const Repeated<v1::Destination>& destinations);

  // Waits until no other call writes the resident tensors that this one reads, or uses those that it
  // writes. That holds until destruction.
  void Lock();

 private:
  struct Use {
    std::shared_ptr<Resident> resident;
    bool writes;
  };

  StatusOr<Tensor> BindInput(const v1::Input& input);
  StatusOr<Tensor> BindDestination(const v1::Destination& destination);
  StatusOr<Tensor> CopyInline(const v1::Tensor& message);
  StatusOr<Tensor> ReadChunked(int64_t size);
  // For an Input or a Destination.
  template <typename Message>
  StatusOr<Tensor> BindReference(const Message& message, bool writes);

  const Caller& caller_;
  Resources& resources_;
  const wire::Payloads& payloads_;
  wire::MessageStream* stream_;
  Gate::Pass inputs_pass_;
  std::vector<Use> uses_;
  std::vector<ContentsLock::Held> locks_;
};

}  // namespace bitlathe::server
