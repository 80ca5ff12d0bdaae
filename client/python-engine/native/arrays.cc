#include "client/python-engine/native/arrays.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#include <absl/container/flat_hash_map.h>
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "compiler/base/buffer_pool.h"
#include "compiler/base/footprint.h"

namespace bitlathe::python {
namespace {

// NumPy's own allocator reuses anything smaller.
constexpr int64_t kMinPooledBytes = int64_t{64} << 10;

// A NumPy memory handler on a BufferPool. The GIL guards it, so a fork always finds it whole.
class ArrayMemory {
 public:
  explicit ArrayMemory(int64_t max_idle_bytes) : pool_(max_idle_bytes) {}

  PyObject* capsule() const { return capsule_.get(); }
  int64_t idle_bytes() const { return pool_.idle_bytes(); }

 private:
  static void* Allocate(void* context, size_t bytes) {
    if (bytes > kMaxTensorBytes) return nullptr;
    auto& self = *static_cast<ArrayMemory*>(context);
    const auto allocate = [&]() -> StatusOr<void*> {
      BITLATHE_ASSIGN(const Tensor block,
                      self.pool_.Allocate({DType::kUint8, {static_cast<int64_t>(bytes)}}));
      return self.lent_.emplace(block.data(), block).first->first;
    };
    return Contained(allocate).value_or(nullptr);
  }

  static void* AllocateZeros(void* context, size_t count, size_t size) {
    void* data = Allocate(context, count * size);
    return data != nullptr ? std::memset(data, 0, count * size) : nullptr;
  }

  static void* Resize(void* context, void* old, size_t bytes) {
    void* data = Allocate(context, bytes);
    if (data == nullptr || old == nullptr) return data;
    const size_t old_bytes = static_cast<ArrayMemory*>(context)->lent_.at(old).type().byte_size();
    std::memcpy(data, old, std::min(bytes, old_bytes));
    Free(context, old, old_bytes);
    return data;
  }

  static void Free(void* context, void* data, size_t /*bytes*/) {
    static_cast<ArrayMemory*>(context)->lent_.erase(data);
  }

  BufferPool pool_;
  absl::flat_hash_map<void*, Tensor> lent_;
  PyDataMem_Handler handler_{"bitlathe", 1, {this, Allocate, AllocateZeros, Resize, Free}};
  Reference capsule_ = Own(PyCapsule_New(&handler_, "mem_handler", nullptr));
};

// Never destroyed, since an array may outlive anything else.
ArrayMemory* memory = nullptr;

int Bfloat16Number() {
  static int number = NPY_NOTYPE;
  if (number != NPY_NOTYPE) return number;
  const Reference scalar_type =
      Own(PyObject_GetAttrString(Own(PyImport_ImportModule("ml_dtypes")).get(), "bfloat16"));
  const Reference dtype = Own(reinterpret_cast<PyObject*>(PyArray_DescrFromTypeObject(scalar_type.get())));
  number = reinterpret_cast<PyArray_Descr*>(dtype.get())->type_num;
  return number;
}

int NumberOf(DType dtype) {
  constexpr std::array<int, kAllDTypes.size()> kNumbers = {
      NPY_BOOL,   NPY_INT8,   NPY_INT16,   NPY_INT32,  NPY_INT64,   NPY_UINT8,  NPY_UINT16,
      NPY_UINT32, NPY_UINT64, NPY_FLOAT16, NPY_NOTYPE, NPY_FLOAT32, NPY_FLOAT64};
  return dtype == DType::kBfloat16 ? Bfloat16Number() : kNumbers[static_cast<int>(dtype)];
}

std::optional<DType> DTypeOf(PyArrayObject* array) {
  if (!PyArray_ISNOTSWAPPED(array)) return std::nullopt;
  const int number = PyArray_TYPE(array);
  // By size, since `long` and `long long` have a number each.
  if (PyTypeNum_ISUNSIGNED(number)) return UnsignedOfSize(PyArray_ITEMSIZE(array));
  if (PyTypeNum_ISSIGNED(number)) return SignedOfSize(PyArray_ITEMSIZE(array));
  for (const DType dtype :
       {DType::kBool, DType::kFloat32, DType::kFloat64, DType::kFloat16, DType::kBfloat16}) {
    if (number == NumberOf(dtype)) return dtype;
  }
  return std::nullopt;
}

Status Unsupported(PyArrayObject* array) {
  const Reference name = Own(PyObject_Str(reinterpret_cast<PyObject*>(PyArray_DESCR(array))));
  const char* text = PyUnicode_AsUTF8AndSize(name.get(), nullptr);
  if (text == nullptr) throw ErrorIsSet();
  return InvalidArgument("its dtype is {}, but must be a bool, an integer or a float in native byte order",
                         text);
}

}  // namespace

void ImportNumPy(int64_t max_idle_bytes) {
  if (PyArray_ImportNumPyAPI() < 0) throw ErrorIsSet();
  if (memory == nullptr) memory = new ArrayMemory(max_idle_bytes);
}

StatusOr<Tensor> Borrow(PyObject* array, bool for_writing) {
  if (!PyArray_Check(array)) return InvalidArgument("it is not a NumPy array");
  auto* fields = reinterpret_cast<PyArrayObject*>(array);
  if (for_writing && !PyArray_ISWRITEABLE(fields)) return InvalidArgument("it is read-only");
  const std::optional<DType> dtype = DTypeOf(fields);
  if (!dtype) return Unsupported(fields);
  const int rank = PyArray_NDIM(fields);
  TensorType type{*dtype, Shape(PyArray_DIMS(fields), PyArray_DIMS(fields) + rank)};
  BITLATHE_TRY(Validate(type));
  if (PyArray_IS_C_CONTIGUOUS(fields)) return Tensor(std::move(type), DataOf(array), nullptr);
  BITLATHE_ASSIGN(Dims strides,
                  CheckedStrides(type, Dims(PyArray_STRIDES(fields), PyArray_STRIDES(fields) + rank)));
  return Tensor(std::move(type), std::move(strides), DataOf(array), nullptr);
}

Reference NewArray(const TensorType& type) {
  const int number = NumberOf(type.dtype);
  const auto allocate = [&] { return PyArray_SimpleNew(type.rank(), type.shape.data(), number); };
  if (type.byte_size() < kMinPooledBytes) return Own(allocate());
  // An array keeps the handler that was current when it was made.
  const Reference previous = Own(PyDataMem_SetHandler(memory->capsule()));
  Reference array(allocate());
  PyErr_Clear();
  Own(PyDataMem_SetHandler(previous.get()));
  if (array == nullptr) Raise(absl::ResourceExhaustedError("out of memory for " + ToString(type)));
  return array;
}

std::byte* DataOf(PyObject* array) {
  return static_cast<std::byte*>(PyArray_DATA(reinterpret_cast<PyArrayObject*>(array)));
}

int64_t IdleArrayBytes() { return memory->idle_bytes(); }

}  // namespace bitlathe::python
