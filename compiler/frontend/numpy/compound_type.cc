#include "compiler/frontend/numpy/compound_type.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "compiler/frontend/numpy/coerce.h"
#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {
namespace {

using Field = CompoundType::Field;
using Result = StatusOr<const CompoundType*>;

constexpr int kMaxDepth = 16;
constexpr int64_t kMaxItemsize = INT32_MAX;  // As in NumPy.

int64_t SizeOf(const Value& type) {
  return type.is<ElementType>() ? ByteSize(type.as<ElementType>().dtype) : type.compound_type()->itemsize;
}

int64_t AlignmentOf(const Value& type) {
  return type.is<ElementType>() ? SizeOf(type) : type.compound_type()->alignment;
}

int64_t RoundUp(int64_t size, int64_t alignment) { return (size + alignment - 1) / alignment * alignment; }

std::string Quoted(std::string_view name) { return "'" + absl::Utf8SafeCHexEscape(std::string(name)) + "'"; }

std::string SpellingOf(const Value& type) {
  if (const CompoundType* compound = type.compound_type()) return compound->spelling;
  const ElementType plain = type.as<ElementType>();
  const int size = ByteSize(plain.dtype);
  if (plain.dtype == DType::kBfloat16) return "'<V2'";
  char kind = IsSigned(plain.dtype) ? 'i' : 'u';
  if (!IsInteger(plain.dtype)) kind = IsFloat(plain.dtype) ? 'f' : 'b';
  const char order = plain.big_endian ? '>' : '<';
  return fmt::format("'{}{}{}'", size == 1 ? '|' : order, kind, size);
}

Result MakeRecord(Context& context, CompoundType record) {
  std::set<std::string_view> names;
  std::vector<std::string> items;
  int64_t end = 0;
  const auto pad_to = [&](int64_t offset) {
    if (offset != end) items.push_back(fmt::format("('', '|V{}')", offset - end));
    record.is_ordered = record.is_ordered && offset >= end;
  };
  for (const auto& [name, offset, shape, type, size] : record.fields) {
    if (!names.insert(name).second) return InvalidArgument("the field '{:.40}' occurs twice", name);
    if (offset < 0 || offset > record.itemsize - size) {
      return InvalidArgument("the field '{:.40}' at offset {} does not fit in a record of {} bytes", name,
                             offset, record.itemsize);
    }
    pad_to(offset);
    if (type.compound_type() != nullptr && !type.compound_type()->is_ordered) record.is_ordered = false;
    const std::string extents = shape.empty() ? "" : fmt::format(", ({},)", fmt::join(shape, ", "));
    items.push_back(fmt::format("({}, {}{})", Quoted(name), SpellingOf(type), extents));
    BITLATHE_TRY(context.Spend(std::ssize(items.back())));
    end = offset + size;
  }
  if (record.itemsize < 1 || record.itemsize > kMaxItemsize)
    return InvalidArgument("a record has from 1 to {} bytes, not {}", kMaxItemsize, record.itemsize);
  pad_to(record.itemsize);
  record.spelling = fmt::format("[{}]", fmt::join(items, ", "));
  return context.Own(std::move(record));
}

// The formats of "u1, (2, 3)f4".
std::vector<std::string_view> SplitFormats(std::string_view text) {
  std::vector<std::string_view> formats;
  for (size_t start = 0, depth = 0, i = 0; i <= text.size(); ++i) {
    const char next = i < text.size() ? text[i] : ',';
    if (next == '(') ++depth;
    if (next == ')') --depth;
    if (next != ',' || depth != 0) continue;
    if (i > start) formats.push_back(text.substr(start, i - start));
    start = i + 1;
  }
  return formats;
}

// Reads the forms that np.dtype takes.
class TypeReader {
 public:
  // In a file's header, a field with no name is padding.
  TypeReader(Context& context, bool aligns, bool is_header)
      : context_(context), aligns_(aligns), is_header_(is_header) {}

  Result Read(const Value& value, int depth = 0) {
    if (depth > kMaxDepth)
      return InvalidArgument("records are nested past the limit of {} levels", kMaxDepth);
    if (const CompoundType* known = value.compound_type()) return known;
    if (value.is<Symbol>()) return FromCode(value.as<Symbol>().name, depth);
    if (value.is<std::string_view>()) return FromCode(value.as<std::string_view>(), depth);
    if (IsKind(value, Collection::kList)) return FromList(*value.sequence(), depth);
    if (IsKind(value, Collection::kDict)) return FromDict(*value.collection(), depth);
    return nullptr;
  }

 private:
  Result FromCode(std::string_view code, int depth) {
    if (const std::vector<std::string_view> formats = SplitFormats(code);
        !formats.empty() && formats.front().size() < code.size()) {
      Values fields;
      for (const std::string_view format : formats) fields.push_back(context_.Tuple({"", format}));
      return FromList(fields, depth);
    }
    const bool big_endian = code.starts_with('>');
    if (code.find_first_of("<>=|") == 0) code.remove_prefix(1);
    if (code == "c8" || code == "complex64" || code == "csingle" || code == "F")
      return ComplexType(context_, {DType::kFloat32, big_endian});
    if (code == "c16" || code == "complex128" || code == "cdouble" || code == "complex" || code == "D")
      return ComplexType(context_, {DType::kFloat64, big_endian});
    int32_t count = 0;
    if (depth == 0 || code.find_first_of("SUV") != 0 ||
        !absl::SimpleAtoi(std::string(code.substr(1)), &count))
      return nullptr;
    const int64_t width = code[0] == 'U' ? 4 : 1;
    const char order = big_endian ? '>' : '<';
    return context_.Own(CompoundType{.kind = CompoundType::kOpaque,
                                     .itemsize = width * count,
                                     .alignment = width,
                                     .spelling = fmt::format("'{}{}'", width == 1 ? '|' : order, code)});
  }

  // Moves the extents of "3u1" or "(2, 3)f4" to `shape`.
  static Status TakeExtents(std::string& format, Shape& shape) {
    std::erase(format, ' ');
    const size_t start = format.find_first_of("<>=|") == 0 ? 1 : 0;
    const size_t end = std::min(format.find_first_not_of("(),0123456789", start), format.size());
    std::string extents = format.substr(start, end - start);
    format.erase(start, end - start);
    std::erase_if(extents, [](char c) { return c == '(' || c == ')'; });
    for (const std::string_view extent : SplitFormats(extents)) {
      if (!absl::SimpleAtoi(std::string(extent), &shape.emplace_back()))
        return InvalidArgument("'{:.40}' is no extent", extent);
    }
    return OkStatus();
  }

  StatusOr<Field> ReadField(const Value& label, Value format, Shape shape, size_t position, int depth) {
    BITLATHE_TRY(context_.Spend());
    const bool has_title = label.sequence() != nullptr && label.sequence()->size() == 2;
    const Value& name = has_title ? label.sequence()->back() : label;
    if (!name.is<std::string_view>())
      return InvalidArgument("a field's name is a string, not {}", Describe(name));
    while (IsKind(format, Collection::kTuple) && format.sequence()->size() == 2) {
      BITLATHE_ASSIGN(const Dims more, ToIntegers(context_, format.sequence()->back()));
      shape.insert(shape.end(), more.begin(), more.end());
      format = Value(format.sequence()->front());
    }
    if (format.is<std::string_view>() && SplitFormats(format.as<std::string_view>()).size() == 1) {
      std::string code(format.as<std::string_view>());
      BITLATHE_TRY(TakeExtents(code, shape));
      format = context_.Text(std::move(code));
    }
    BITLATHE_TRY(CheckShape(shape));
    BITLATHE_ASSIGN(const CompoundType* compound, Read(format, depth + 1));
    Field field{std::string(name.as<std::string_view>()), 0, shape, compound};
    if (compound == nullptr) {
      BITLATHE_ASSIGN(field.type, ToElementType(format));
    }
    if (field.name.empty() && !is_header_) field.name = fmt::format("f{}", position);
    if (SizeOf(field.type) < 0 || Int(SizeOf(field.type)) * ElementCount(shape) > kMaxItemsize)
      return InvalidArgument("the field '{:.40}' must have from 0 to {} bytes", field.name, kMaxItemsize);
    field.size = SizeOf(field.type) * ElementCount(shape);
    return field;
  }

  // After the others, unless it has an offset.
  void Place(Field field, std::optional<int64_t> offset, CompoundType& record) const {
    const int64_t alignment = aligns_ ? AlignmentOf(field.type) : 1;
    field.offset = offset.value_or(RoundUp(record.itemsize, alignment));
    record.itemsize = std::max(record.itemsize, std::min(field.offset, kMaxItemsize + 1) + field.size);
    record.alignment = std::max(record.alignment, alignment);
    if (!field.name.empty()) record.fields.push_back(std::move(field));
  }

  Result FromList(const Values& items, int depth) {
    CompoundType record{CompoundType::kRecord};
    for (size_t i = 0; i < items.size(); ++i) {
      const Values* item = items[i].sequence();
      if (item == nullptr || item->size() < 2 || item->size() > 3)
        return InvalidArgument("a field is (name, type) or (name, type, shape), not {}", Describe(items[i]));
      BITLATHE_ASSIGN(const Shape shape, item->size() == 3 ? ToIntegers(context_, item->back()) : Dims());
      BITLATHE_ASSIGN(Field field, ReadField((*item)[0], (*item)[1], shape, i, depth));
      Place(std::move(field), std::nullopt, record);
    }
    record.itemsize = RoundUp(record.itemsize, record.alignment);
    return MakeRecord(context_, std::move(record));
  }

  Result FromDict(const Collection& dict, int depth) {
    Values names;
    Values formats;
    std::optional<Dims> offsets;
    std::optional<int64_t> itemsize;
    TypeReader inner = *this;
    for (size_t i = 0; i < dict.keys.size(); ++i) {
      const std::string_view key =
          dict.keys[i].is<std::string_view>() ? dict.keys[i].as<std::string_view>() : "";
      if (key == "names" || key == "formats") {
        BITLATHE_ASSIGN((key == "names" ? names : formats), ToItems(context_, dict.items[i]));
      } else if (key == "offsets") {
        BITLATHE_ASSIGN(offsets, ToIntegers(context_, dict.items[i]));
      } else if (key == "itemsize") {
        BITLATHE_ASSIGN(itemsize, ToInt64(context_, dict.items[i]));
      } else if (key == "aligned") {
        BITLATHE_ASSIGN(const bool aligns, ToTruth(context_, dict.items[i]));
        inner.aligns_ = aligns_ || aligns;
      } else {
        return InvalidArgument("a type's dict has names, formats, offsets, itemsize and aligned, but not {}",
                               Describe(dict.keys[i]));
      }
    }
    if (formats.size() != names.size() || (offsets && offsets->size() != names.size()))
      return InvalidArgument("a type's names, formats and offsets must be equally many");
    CompoundType record{CompoundType::kRecord};
    for (size_t i = 0; i < names.size(); ++i) {
      BITLATHE_ASSIGN(Field field, inner.ReadField(names[i], formats[i], {}, i, depth));
      inner.Place(std::move(field), offsets ? std::optional((*offsets)[i]) : std::nullopt, record);
    }
    record.itemsize = itemsize.value_or(RoundUp(record.itemsize, record.alignment));
    return MakeRecord(context_, std::move(record));
  }

  Context& context_;
  bool aligns_;
  bool is_header_;
};

// Takes a string, a whole number, or a list or a tuple of such, from the front of Python's text.
StatusOr<Value> TakeLiteral(Context& context, std::string_view& text, int depth = 0) {
  BITLATHE_TRY(context.Spend());
  const auto take = [&](std::string_view any_of) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    const char next = text.find_first_of(any_of) == 0 ? text.front() : '\0';
    if (next != '\0') text.remove_prefix(1);
    return next;
  };
  const auto malformed = [&] { return InvalidArgument("the type is malformed at '{:.20}'", text); };
  if (const char quote = take("'\"")) {
    size_t end = 0;
    while (end < text.size() && text[end] != quote) end += text[end] == '\\' ? 2 : 1;
    std::string content;
    if (end >= text.size() || !absl::CUnescape(std::string(text.substr(0, end)), &content))
      return malformed();
    text.remove_prefix(end + 1);
    return context.Text(std::move(content));
  }
  if (const char open = depth < 2 * kMaxDepth ? take("[(") : '\0') {
    Values items;
    while (take(open == '[' ? "]" : ")") == '\0') {
      BITLATHE_ASSIGN(items.emplace_back(), TakeLiteral(context, text, depth + 1));
      take(",");
    }
    return open == '[' ? context.List(std::move(items)) : context.Tuple(std::move(items));
  }
  const std::string digits(text.substr(0, text.find_first_not_of("0123456789")));
  int64_t number = 0;
  if (!absl::SimpleAtoi(digits, &number)) return malformed();
  text.remove_prefix(digits.size());
  take("L");  // Python 2 wrote this.
  return number;
}

}  // namespace

const CompoundType* ComplexType(Context& context, ElementType part) {
  const int64_t size = ByteSize(part.dtype);
  return context.Own(CompoundType{.kind = CompoundType::kComplex,
                                  .itemsize = 2 * size,
                                  .alignment = size,
                                  .unit = {part.dtype, part.big_endian},
                                  .spelling = fmt::format("'{}c{}'", part.big_endian ? '>' : '<', 2 * size)});
}

Result ToCompoundType(Context& context, const Value& value, bool aligns) {
  return TypeReader(context, aligns, false).Read(value);
}

StatusOr<const Field*> FindField(const CompoundType& record, std::string_view name) {
  const auto found = std::ranges::find(record.fields, name, &Field::name);
  if (found != record.fields.end()) return &*found;
  return InvalidArgument("there is no field '{:.40}' in {:.200}", name, record.spelling);
}

Result WithFields(Context& context, const CompoundType& record, const Values& names) {
  CompoundType subset{CompoundType::kRecord, record.itemsize, record.alignment};
  for (const Value& name : names) {
    if (!name.is<std::string_view>())
      return InvalidArgument("a field's name is a string, not {}", Describe(name));
    BITLATHE_TRY(context.Spend(std::ssize(record.fields)));
    BITLATHE_ASSIGN(const Field* field, FindField(record, name.as<std::string_view>()));
    subset.fields.push_back(*field);
  }
  return MakeRecord(context, std::move(subset));
}

Result ParseCompoundType(Context& context, std::string_view spelling) {
  std::string_view rest = spelling;
  BITLATHE_ASSIGN(const Value literal, TakeLiteral(context, rest));
  BITLATHE_ASSIGN(const CompoundType* type, TypeReader(context, false, true).Read(literal));
  if (type != nullptr && rest.empty()) return type;
  return InvalidArgument("{:.200} is neither a list of fields nor a complex type", spelling);
}

}  // namespace bitlathe::frontend
