// gRPC has reflection built in, but there is no asking its callers for a token.
#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <set>
#include <vector>

#include "grpc/reflection/v1/reflection.pb.h"
#include "grpc/reflection/v1alpha/reflection.pb.h"
#include "server/handlers/handlers.h"

namespace bitlathe::server {
namespace {

using google::protobuf::DescriptorPool;
using google::protobuf::FileDescriptor;
// The two versions are the same on the wire.
using Request = grpc::reflection::v1::ServerReflectionRequest;
using Response = grpc::reflection::v1::ServerReflectionResponse;

Status NotFound() { return absl::NotFoundError("the server has nothing of that name"); }

// The file, and then all that it imports.
Status Describe(const FileDescriptor* file, Parcel<Response>& response) {
  if (file == nullptr) return NotFound();
  std::set<const FileDescriptor*> seen = {file};
  for (std::vector<const FileDescriptor*> waiting = {file}; !waiting.empty();) {
    const FileDescriptor& next = *waiting.back();
    waiting.pop_back();
    google::protobuf::FileDescriptorProto message;
    next.CopyTo(&message);
    const std::string bytes = message.SerializeAsString();
    response.message.mutable_file_descriptor_response()->add_file_descriptor_proto(
        response.payloads.Add(wire::Bytes(bytes)));
    for (int i = 0; i < next.dependency_count(); ++i) {
      if (seen.insert(next.dependency(i)).second) waiting.push_back(next.dependency(i));
    }
  }
  return OkStatus();
}

void ListServices(grpc::reflection::v1::ListServiceResponse& list) {
  for (const char* name : {wire::kServiceName, inference::kServiceName, wire::kHealthServiceName}) {
    list.add_service()->set_name(name);
  }
  for (const std::string& name : ReflectionServiceNames()) list.add_service()->set_name(name);
}

Status Answer(const Request& request, Parcel<Response>& response) {
  const DescriptorPool& pool = *DescriptorPool::generated_pool();
  switch (request.message_request_case()) {
    case Request::kListServices:
      ListServices(*response.message.mutable_list_services_response());
      return OkStatus();
    case Request::kFileByFilename: return Describe(pool.FindFileByName(request.file_by_filename()), response);
    case Request::kFileContainingSymbol:
      return Describe(pool.FindFileContainingSymbol(request.file_containing_symbol()), response);
    // No message that is served has extensions.
    case Request::kFileContainingExtension: return NotFound();
    case Request::kAllExtensionNumbersOfType:
      if (pool.FindMessageTypeByName(request.all_extension_numbers_of_type()) == nullptr) return NotFound();
      response.message.mutable_all_extension_numbers_response()->set_base_type_name(
          request.all_extension_numbers_of_type());
      return OkStatus();
    default: return absl::UnimplementedError("the request asks for nothing known");
  }
}

}  // namespace

std::vector<std::string> ReflectionServiceNames() {
  const auto name = [](const auto* message) { return std::string(message->file()->service(0)->full_name()); };
  return {name(Request::descriptor()),
          name(grpc::reflection::v1alpha::ServerReflectionRequest::descriptor())};
}

Status Reflect(const Caller& /*caller*/, wire::MessageStream& stream) {
  while (true) {
    Parcel<Request> request;
    if (const Status read = stream.Read(&request); !read.ok())
      return absl::IsAborted(read) ? OkStatus() : read;
    Parcel<Response> response;
    if (const Status status = Answer(request.message, response); !status.ok()) {
      response.message.mutable_error_response()->set_error_code(static_cast<int>(status.code()));
      response.message.mutable_error_response()->set_error_message(std::string(status.message()));
    }
    response.message.set_valid_host(request.message.host());
    *response.message.mutable_original_request() = request.message;
    BITLATHE_TRY(stream.Write(response));
  }
}

}  // namespace bitlathe::server
