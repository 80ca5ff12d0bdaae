#include "proto/wire/parcel.h"

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "bitlathe/v1/service.pb.h"

namespace bitlathe::wire {
namespace {

// With bytes in a program, which stay in the message, and in inputs, which do not.
v1::ExecuteRequest Example() {
  v1::ExecuteRequest request;
  request.mutable_program()->mutable_graph()->add_nodes()->mutable_constant()->set_data("constant");
  for (const int size : {0, 3, 2000, 200}) {
    v1::Input* input = request.add_inputs();
    input->set_name("x");
    input->mutable_tensor()->add_shape(size);
    input->mutable_tensor()->set_data(std::string(size, 'd'));
  }
  request.add_destinations()->mutable_keep()->set_lifetime_seconds(1.5);
  request.set_max_inline_bytes(300);
  return request;
}

TEST(Parcel, IsOrdinaryProtobufOnTheWire) {
  const std::string bytes = Example().SerializeAsString();
  Parcel<v1::ExecuteRequest> parcel;
  ASSERT_TRUE(Decode(Bytes(bytes), &parcel).ok());
  EXPECT_EQ(parcel.payloads.Get(parcel.message.inputs(1).tensor().data()).ToString(), "ddd");
  EXPECT_EQ(parcel.message.program().graph().nodes(0).constant().data(), "constant");
  EXPECT_EQ(Encode(parcel).ToString(), bytes);
}

TEST(Parcel, IsReadWhereverItsPiecesAreCut) {
  const std::string flat = Example().SerializeAsString();
  for (const size_t length : {1, 2, 7, 1000}) {
    Bytes bytes;
    for (size_t start = 0; start < flat.size(); start += length)
      bytes.Append(Bytes(flat.substr(start, length)));
    Parcel<v1::ExecuteRequest> parcel;
    ASSERT_TRUE(Decode(bytes, &parcel).ok());
    EXPECT_EQ(Encode(parcel).ToString(), flat);
  }
}

TEST(Parcel, AsksForItsParsedSizeFirst) {
  const std::vector<int64_t> extents(100);
  v1::ExecuteRequest request;
  for (int i = 0; i < 1000; ++i) {
    request.mutable_program()->mutable_graph()->add_nodes()->mutable_constant();
    request.add_inputs()->mutable_layout()->mutable_shape()->Add(extents.begin(), extents.end());
  }
  const Bytes bytes(request.SerializeAsString());
  int64_t asked = 0;
  const auto refuse = [&](int64_t parsed_bytes) {
    asked = parsed_bytes;
    return absl::ResourceExhaustedError("no room");
  };
  Parcel<v1::ExecuteRequest> parcel;
  EXPECT_EQ(Decode(bytes, &parcel, refuse).message(), "no room");
  EXPECT_EQ(parcel.message.inputs_size(), 0);
  ASSERT_TRUE(Decode(bytes, &parcel).ok());
  EXPECT_GE(asked, parcel.message.SpaceUsedLong());
}

TEST(Parcel, ATensorPassesThroughWithoutACopy) {
  const Tensor tensor = Tensor::Allocate({DType::kUint8, {100'000}});
  Parcel<v1::ExecuteRequest> sent;
  sent.message.add_inputs()->mutable_tensor()->set_data(sent.payloads.Add(Lend(tensor)));
  Parcel<v1::ExecuteRequest> received;
  ASSERT_TRUE(Decode(Encode(sent), &received).ok());
  const Bytes& data = received.payloads.Get(received.message.inputs(0).tensor().data());
  EXPECT_EQ(static_cast<const void*>(data.pieces()[0].view.data()), tensor.data());
}

TEST(Parcel, ReadsDamagedMessagesAsProtobufDoesOrRefusesThem) {
  const std::string original = Example().SerializeAsString();
  std::mt19937 random(1);
  int accepted = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string bytes = original;
    bytes[random() % 80] = static_cast<char>(random());
    if (trial % 4 == 0) bytes.resize(random() % bytes.size());
    Parcel<v1::ExecuteRequest> parcel;
    if (!Decode(Bytes(bytes), &parcel).ok()) continue;
    ++accepted;
    v1::ExecuteRequest expected;
    ASSERT_TRUE(expected.ParseFromString(bytes));
    ASSERT_EQ(Encode(parcel).ToString(), expected.SerializeAsString());
  }
  EXPECT_GT(accepted, 500);
}

}  // namespace
}  // namespace bitlathe::wire
