#include "tests/fuzz/message_mutator.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's own mutator.
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace bitlathe::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

class Mutator {
 public:
  Mutator(std::span<const std::string_view> words, unsigned seed) : words_(words), random_(seed) {}

  void Mutate(Message& root) {
    messages_.clear();
    strings_.clear();
    Collect(root);
    Message& message = *Pick(messages_);
    const auto& type = *message.GetDescriptor();
    if (type.field_count() == 0) return;
    std::vector<const FieldDescriptor*> set;
    message.GetReflection()->ListFields(message, &set);
    const FieldDescriptor& field =
        set.empty() || OneIn(3) ? *type.field(Below(type.field_count())) : *Pick(set);
    if (field.is_repeated()) {
      MutateList(message, field);
    } else if (OneIn(8)) {
      message.GetReflection()->ClearField(&message, &field);
    } else {
      Write(message, field, 0);
    }
  }

  int Below(size_t bound) { return static_cast<int>(random_() % bound); }
  bool OneIn(int odds) { return Below(odds) == 0; }

 private:
  template <typename List>
  typename List::value_type Pick(const List& list) {
    return list[Below(list.size())];
  }

  void Collect(Message& message) {
    messages_.push_back(&message);
    const Reflection& r = *message.GetReflection();
    std::vector<const FieldDescriptor*> set;
    r.ListFields(message, &set);
    for (const FieldDescriptor* field : set) {
      const bool is_list = field->is_repeated();
      for (int i = 0; i < (is_list ? r.FieldSize(message, field) : 1); ++i) {
        if (field->type() == FieldDescriptor::TYPE_MESSAGE)
          Collect(is_list ? *r.MutableRepeatedMessage(&message, field, i)
                          : *r.MutableMessage(&message, field));
        if (field->type() == FieldDescriptor::TYPE_STRING)
          strings_.push_back(is_list ? r.GetRepeatedString(message, field, i) : r.GetString(message, field));
      }
    }
  }

  // Adds an item, or replaces, removes or moves one.
  void MutateList(Message& message, const FieldDescriptor& field) {
    const Reflection& r = *message.GetReflection();
    const int size = r.FieldSize(message, &field);
    const int action = size == 0 ? 0 : Below(5);
    if (action <= 2) Write(message, field, 0);
    if (action == 0) return;
    const int last = r.FieldSize(message, &field) - 1;
    r.SwapElements(&message, &field, Below(size), last);
    if (action <= 3) r.RemoveLast(&message, &field);
  }

  int64_t Integer() {
    if (!OneIn(4)) return OneIn(4) ? Below(33) : Below(8) - 3;
    const uint64_t near_a_power = (uint64_t{1} << Below(64)) + Below(3) - 1;
    return static_cast<int64_t>(OneIn(3) ? -near_a_power : near_a_power);
  }

  double Real() {
    using Limits = std::numeric_limits<double>;
    constexpr std::array kEdges = {
        -0.0, 0.5, 1e-40, 65520.0, 1e38, Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()};
    return OneIn(2) ? Pick(kEdges) : static_cast<double>(Integer());
  }

  // Most strings are names that refer to one another. Bytes are mostly a tensor's, and must keep their
  // length.
  std::string Text(const Message& message, const FieldDescriptor& field) {
    const bool is_data = field.type() == FieldDescriptor::TYPE_BYTES && !field.is_repeated();
    if (std::string data = is_data ? message.GetReflection()->GetString(message, &field) : "";
        !data.empty() && !OneIn(4)) {
      const int64_t number = Integer();
      const size_t width = size_t{1} << Below(4);
      const size_t start = Below(data.size()) / width * width;
      std::copy_n(reinterpret_cast<const char*>(&number), std::min(width, data.size() - start), &data[start]);
      return data;
    }
    if (!words_.empty() && OneIn(2)) return std::string(Pick(words_));
    return strings_.empty() || OneIn(16) ? std::string(Below(9), 'n') : Pick(strings_);
  }

  // Sets a field, or adds to a list.
  void Write(Message& message, const FieldDescriptor& field, int depth) {
    const Reflection& r = *message.GetReflection();
    const auto put = [&](auto set, auto add, auto value) {
      (r.*(field.is_repeated() ? add : set))(&message, &field, std::move(value));
    };
    using R = Reflection;
    switch (field.cpp_type()) {
      case FieldDescriptor::CPPTYPE_INT32:
        put(&R::SetInt32, &R::AddInt32, static_cast<int32_t>(Integer()));
        break;
      case FieldDescriptor::CPPTYPE_INT64: put(&R::SetInt64, &R::AddInt64, Integer()); break;
      case FieldDescriptor::CPPTYPE_UINT32:
        put(&R::SetUInt32, &R::AddUInt32, static_cast<uint32_t>(Integer()));
        break;
      case FieldDescriptor::CPPTYPE_UINT64:
        put(&R::SetUInt64, &R::AddUInt64, static_cast<uint64_t>(Integer()));
        break;
      case FieldDescriptor::CPPTYPE_FLOAT: put(&R::SetFloat, &R::AddFloat, static_cast<float>(Real())); break;
      case FieldDescriptor::CPPTYPE_DOUBLE: put(&R::SetDouble, &R::AddDouble, Real()); break;
      case FieldDescriptor::CPPTYPE_BOOL: put(&R::SetBool, &R::AddBool, OneIn(2)); break;
      case FieldDescriptor::CPPTYPE_ENUM:
        put(&R::SetEnum, &R::AddEnum, field.enum_type()->value(Below(field.enum_type()->value_count())));
        break;
      case FieldDescriptor::CPPTYPE_STRING:
        field.is_repeated() ? r.AddString(&message, &field, Text(message, field))
                            : r.SetString(&message, &field, Text(message, field));
        break;
      case FieldDescriptor::CPPTYPE_MESSAGE: WriteMessage(message, field, depth); break;
    }
  }

  // A copy of another message of the type, or a new one with most of its fields set.
  void WriteMessage(Message& message, const FieldDescriptor& field, int depth) {
    const Reflection& r = *message.GetReflection();
    const auto& type = *field.message_type();
    std::unique_ptr<Message> made(r.GetMessageFactory()->GetPrototype(&type)->New());
    std::vector<const Message*> models;
    for (const Message* each : messages_) {
      if (each->GetDescriptor() == &type) models.push_back(each);
    }
    if (!models.empty() && OneIn(2)) {
      made->CopyFrom(*Pick(models));
    } else if (depth < 4) {
      const int start = Below(type.field_count() + 1);  // So that any field of a oneof may come first.
      for (int i = 0; i < type.field_count(); ++i) {
        const FieldDescriptor& inner = *type.field((start + i) % type.field_count());
        const auto* oneof = inner.real_containing_oneof();
        if (oneof != nullptr ? made->GetReflection()->HasOneof(*made, oneof) : Below(type.field_count()) > 2)
          continue;
        Write(*made, inner, depth + 1);
      }
    }
    field.is_repeated() ? r.AddAllocatedMessage(&message, &field, made.release())
                        : r.SetAllocatedMessage(&message, made.release(), &field);
  }

  std::span<const std::string_view> words_;
  std::minstd_rand random_;
  std::vector<Message*> messages_;
  std::vector<std::string> strings_;
};

}  // namespace

size_t MutateMessage(Message& scratch, std::span<const std::string_view> words, uint8_t* data, size_t size,
                     size_t max_size, unsigned seed) {
  Mutator mutator(words, seed);
  if (mutator.OneIn(8) || !scratch.ParseFromArray(data, static_cast<int>(size)))
    return LLVMFuzzerMutate(data, size, max_size);
  do {
    mutator.Mutate(scratch);
  } while (mutator.OneIn(3));
  return scratch.SerializeToArray(data, static_cast<int>(max_size)) ? scratch.ByteSizeLong() : size;
}

}  // namespace bitlathe::fuzz
