// The leaves of a bundle: loads, table look-ups and gathers.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "compiler/vectorize/bundler.h"
#include "compiler/vectorize/shuffle_load.h"
#include "compiler/vectorize/shuffle_networks.h"

namespace bitlathe {
namespace {

constexpr int kHalfTable = kMaxTableEntries / 2;

struct Table {
  Address start;
  DType dtype;
  int64_t stride;
  int entries;
};

// A bool is stored as a byte.
DType InMemory(DType type) { return type == DType::kBool ? DType::kUint8 : type; }

// One byte of each of 16 entries, from `first` on, in every section of a vector of `lanes`.
InstId TableSection(VectorBuilder& builder, const Table& table, int first, int byte, int lanes) {
  const int size = ByteSize(table.dtype);
  const auto load = [&](int entry, int count) {
    Address address = table.start;
    address.offset += entry * table.stride;
    return entry < table.entries ? builder.Load(table.dtype, count, address)
                                 : builder.Constant(table.dtype, 1, 0);
  };
  const int count = first + kSectionBytes <= table.entries && table.stride == size ? kSectionBytes : 1;
  std::vector<InstId> pieces;
  for (int entry = first; entry < first + kSectionBytes; entry += count) pieces.push_back(load(entry, count));
  std::vector<int64_t> picks(lanes);
  for (int lane = 0; lane < lanes; ++lane) picks[lane] = lane % kSectionBytes * size + byte;
  return builder.Shuffle(builder.Bitcast(builder.Concat(pieces), DType::kUint8), std::move(picks));
}

// One byte of the entries from `first` on, by indices below 128. Each section is looked up by the index less
// its own start, and an index below that gives 0. Where one above it wraps, the sections hold their
// differences.
InstId LookUpSections(VectorBuilder& builder, const Table& table, int first, int byte, InstId indices) {
  const int lanes = builder.lanes(indices);
  if (builder.target().has_byte_permutes && table.entries - first > kSectionBytes) {
    const int count = table.entries - first > kHalfTable / 2 ? kHalfTable : kHalfTable / 2;
    std::vector<InstId> sections;
    for (int entry = first; entry < first + count; entry += kSectionBytes)
      sections.push_back(TableSection(builder, table, entry, byte, kSectionBytes));
    return builder.Add({.kind = Inst::Kind::kWideLookup,
                        .dtype = DType::kUint8,
                        .lanes = lanes,
                        .operands = {builder.Concat(sections), indices}});
  }
  InstId result = kNoInst;
  for (int entry = first; entry < std::min(table.entries, first + kHalfTable); entry += kSectionBytes) {
    InstId section = TableSection(builder, table, entry, byte, lanes);
    InstId picks = indices;
    if (entry > first) {
      if (builder.target().lookup_wraps)
        section = builder.Apply(Op::kXor,
                                {section, TableSection(builder, table, entry - kSectionBytes, byte, lanes)});
      picks = builder.Apply(Op::kSub, {indices, builder.Constant(DType::kUint8, lanes, entry - first)});
    }
    const InstId found = builder.Add(
        {.kind = Inst::Kind::kLookup, .dtype = DType::kUint8, .lanes = lanes, .operands = {section, picks}});
    result = entry > first ? builder.Apply(Op::kXor, {result, found}) : found;
  }
  return result;
}

InstId LookUpByte(VectorBuilder& builder, const Table& table, int byte, InstId indices) {
  if (table.entries <= kHalfTable) return LookUpSections(builder, table, 0, byte, indices);
  const int lanes = builder.lanes(indices);
  const InstId within =
      builder.Apply(Op::kAnd, {indices, builder.Constant(DType::kUint8, lanes, kHalfTable - 1)});
  const InstId is_high = builder.Apply(
      Op::kLt, {builder.Bitcast(indices, DType::kInt8), builder.Constant(DType::kInt8, lanes, 0)});
  return builder.Apply(Op::kSelect, {is_high, LookUpSections(builder, table, kHalfTable, byte, within),
                                     LookUpSections(builder, table, 0, byte, within)});
}

}  // namespace

Address Bundler::AddressOf(Lane access) {
  std::vector<InstId> indices;
  const ExprIds& operands = body_[access.expr].operands;
  for (size_t i = 0; i < operands.size(); i += 2) indices.push_back(Build({{operands[i], access.iteration}}));
  return builder_.AddressOf(body_[access.expr], access.iteration, RunTimeOffset(access, indices));
}

InstId Bundler::RunTimeOffset(Lane access, std::span<const InstId> indices) {
  InstId offset = kNoInst;
  for (size_t i = 0; i < indices.size(); ++i) {
    const InstId scale = Build({{body_[access.expr].operands[2 * i + 1], 0}});
    const InstId term = builder_.Apply(Op::kMul, {builder_.Cast(indices[i], DType::kInt64), scale});
    offset = offset == kNoInst ? term : builder_.Apply(Op::kAdd, {offset, term});
  }
  return offset;
}

// Lanes that are loads of one type, perhaps zero-extended, or zeros.
std::optional<InstId> Bundler::TryLoad(const Bundle& bundle) {
  std::optional<DType> stored;
  for (const Lane& lane : bundle) {
    if (body_[lane.expr].kind == ScalarExpr::Kind::kLiteral && body_[lane.expr].immediate == 0) continue;
    const std::optional<ExprId> load = body_.PlainLoad(lane.expr);
    if (!load || (stored && stored != body_[*load].dtype)) return std::nullopt;
    stored = body_[*load].dtype;
  }
  std::vector<std::optional<Address>> addresses;
  for (const auto& [id, iteration] : bundle) {
    const std::optional<ExprId> load = body_.PlainLoad(id);
    addresses.push_back(load ? std::optional(AddressOf({*load, iteration})) : std::nullopt);
  }
  const DType type = body_[bundle[0].expr].dtype;
  return builder_.Cast(ShuffleLoad(builder_, addresses, InMemory(stored.value()), InMemory(type)), type);
}

std::optional<InstId> Bundler::TryByteShuffle(const Bundle& bundle) {
  const auto bytes_of = [&](const Lane& lane) -> const ByteSources& { return body_.BytesOf(lane.expr); };
  if (std::ranges::any_of(bundle, &ByteSources::empty, bytes_of)) return std::nullopt;
  if (bundle.size() == 1 || std::ranges::none_of(bundle, IsRearranged, bytes_of)) return std::nullopt;
  std::vector<std::optional<Address>> addresses;
  for (const Lane& lane : bundle) {
    for (const std::optional<ByteSource>& source : bytes_of(lane)) {
      std::optional<Address>& address = addresses.emplace_back();
      if (source) address.emplace(AddressOf({source->load, lane.iteration})).offset += source->byte;
    }
  }
  return builder_.Bitcast(ShuffleLoad(builder_, addresses, DType::kUint8, DType::kUint8),
                          body_[bundle[0].expr].dtype);
}

// A small table becomes one byte shuffle for each 16 of its bytes.
std::optional<InstId> Bundler::TryLookup(const Bundle& bundle) {
  const ScalarExpr& first = body_[bundle[0].expr];
  const bool reads_a_small_table = first.table_entries > 0;
  const bool fills_a_section = bundle.size() >= kSectionBytes;  // Each index is one byte.
  if (!reads_a_small_table || !fills_a_section || !builder_.target().has_byte_lookup) return std::nullopt;
  const ScalarExpr& scale = body_[first.operands[1]];
  if (scale.kind != ScalarExpr::Kind::kLiteral) return std::nullopt;
  if (bundle.size() > builder_.target().register_bytes) {
    const auto middle = bundle.begin() + std::ssize(bundle) / 2;
    const std::optional<InstId> low = TryLookup({bundle.begin(), middle});
    const std::optional<InstId> high = TryLookup({middle, bundle.end()});
    return low && high ? std::optional(builder_.Concat({{*low, *high}})) : std::nullopt;
  }
  const Address table = builder_.AddressOf(first, bundle[0].iteration, kNoInst);
  int entries = 0;
  for (const auto& [id, iteration] : bundle) {
    const ScalarExpr& load = body_[id];
    if (load.table_entries == 0 || load.operands[1] != first.operands[1]) return std::nullopt;
    if (builder_.AddressOf(load, iteration, kNoInst) != table) return std::nullopt;
    entries = std::max(entries, load.table_entries);
  }

  const DType type = InMemory(first.dtype);
  if (entries > kSectionBytes && scale.immediate != ByteSize(type)) return std::nullopt;
  const InstId indices = builder_.Cast(Build(OperandsAt(bundle, 0)), DType::kUint8);
  std::vector<InstId> planes;
  for (int byte = 0; byte < ByteSize(type); ++byte)
    planes.push_back(LookUpByte(builder_, {table, type, scale.immediate, entries}, byte, indices));
  return builder_.Bitcast(builder_.Concat(Interleave(builder_, planes)), type);
}

// Where each index picks a row of adjacent elements, each row is one load.
std::optional<InstId> Bundler::TryRows(const Bundle& bundle) {
  constexpr size_t kShortestRow = 4;
  const DType type = InMemory(body_[bundle[0].expr].dtype);
  const auto follows = [&](size_t lane) {
    const ScalarExpr& previous = body_[bundle[lane - 1].expr];
    const ScalarExpr& load = body_[bundle[lane].expr];
    return bundle[lane].iteration == bundle[lane - 1].iteration && load.operands == previous.operands &&
           load.address.constant() == previous.address.constant() + ByteSize(type);
  };
  size_t row = bundle.size();
  for (size_t lane = 1; lane < bundle.size(); ++lane) {
    if (!follows(lane)) row = std::gcd(row, lane);
  }
  if (row < kShortestRow) return std::nullopt;
  std::vector<InstId> rows;
  for (size_t lane = 0; lane < bundle.size(); lane += row)
    rows.push_back(builder_.Load(type, static_cast<int>(row), AddressOf(bundle[lane])));
  return builder_.Concat(rows);
}

InstId Bundler::BuildGather(const Bundle& bundle) {
  if (const std::optional<InstId> rows = TryRows(bundle)) return *rows;
  const ScalarExpr& first = body_[bundle[0].expr];
  builder_.NoteObstacle(
      fmt::format("s{} is gathered lane by lane: only a table of up to {} entries and {} bytes is shuffled",
                  first.immediate, kMaxTableEntries, kMaxTableBytes));
  // Taking an index out of a vector costs about as much as loading it again.
  const bool has_one_index = first.operands.size() == 2;  // And its scale.
  constexpr int kHeightOfALoadAndOneOp = 2;
  const bool extracts = has_one_index && body_.Height(first.operands[0]) > kHeightOfALoadAndOneOp;
  const InstId indices = extracts ? Build(OperandsAt(bundle, 0)) : kNoInst;
  std::vector<InstId> elements;
  for (int i = 0; const Lane& lane : bundle) {
    const Address address = extracts
                                ? builder_.AddressOf(body_[lane.expr], lane.iteration,
                                                     RunTimeOffset(lane, {{builder_.Slice(indices, i++, 1)}}))
                                : AddressOf(lane);
    elements.push_back(builder_.Load(InMemory(first.dtype), 1, address));
  }
  return builder_.Concat(elements);
}

}  // namespace bitlathe
