#include "compiler/vectorize/shuffle_load.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "compiler/vectorize/shuffle_networks.h"

namespace bitlathe {
namespace {

using Lanes = std::span<const std::optional<Address>>;

// Each window costs a load, a shuffle and an or. With nearly one for each lane, single loads are cheaper.
constexpr double kMostWindowsForEachLane = 0.75;

Address Advanced(Address address, int64_t bytes) {
  address.offset += bytes;
  return address;
}

// Whether only a constant distance separates the two.
bool SameRow(const Address& a, const Address& b) { return Advanced(a, b.offset - a.offset) == b; }

struct Window {
  Address start;
  int bytes;

  bool Holds(const Address& byte) const {
    return SameRow(start, byte) && byte.offset >= start.offset && byte.offset < start.offset + bytes;
  }
};

class Loader {
 public:
  Loader(VectorBuilder& builder, DType stored, DType result)
      : builder_(builder),
        stored_(stored),
        result_(result),
        size_(ByteSize(stored)),
        register_bytes_(builder.target().register_bytes) {}

  InstId Load(Lanes lanes) {
    if (IsProgression(lanes, 0, size_)) return Widened(builder_.Load(stored_, std::ssize(lanes), *lanes[0]));
    if (IsColumn(lanes)) return Widened(InPieces(lanes, register_bytes_ / size_, &Loader::Column));
    return InPieces(lanes, register_bytes_ / ByteSize(result_), &Loader::OneRegister);
  }

 private:
  struct Bounds {
    int64_t begin;
    int64_t end;
  };

  InstId Widened(InstId value) { return builder_.Cast(value, result_); }

  InstId InPieces(Lanes lanes, size_t piece, InstId (Loader::*load)(Lanes)) {
    piece = std::min(piece, lanes.size());
    std::vector<InstId> pieces;
    for (size_t first = 0; first < lanes.size(); first += piece)
      pieces.push_back((this->*load)(lanes.subspan(first, piece)));
    return builder_.Concat(pieces);
  }

  static bool IsProgression(Lanes lanes, int rows, int64_t bytes) {
    if (!lanes[0]) return false;
    Address expected = *lanes[0];
    for (const std::optional<Address>& lane : lanes) {
      if (lane != expected) return false;
      expected.row += rows;
      expected.offset += bytes;
    }
    return true;
  }

  // The offsets that may be read in one row of a stream.
  Bounds BoundsOf(int stream) const {
    const int64_t travel = builder_.StrideOf(stream).value_or(0) * (builder_.step() - 1);
    return {std::min<int64_t>(travel, 0),
            std::max<int64_t>(travel, 0) + builder_.kernel().streams[stream].span};
  }

  // The same element of successive records, each at least a section long.
  bool IsColumn(Lanes lanes) const {
    if (!lanes[0] || lanes.size() * size_ < kSectionBytes) return false;
    const int64_t span = builder_.kernel().streams[lanes[0]->stream].span;
    const std::optional<int64_t> stride = builder_.StrideOf(lanes[0]->stream);
    const bool records_overlap = stride && *stride < span;
    if (span < kSectionBytes || records_overlap) return false;
    const bool one_record_apart = stride ? IsProgression(lanes, 0, *stride) : IsProgression(lanes, 1, 0);
    return one_record_apart && ColumnOffset(*lanes[0]) % size_ == 0;
  }

  // Where an element lies in the section of its record that holds it.
  int64_t ColumnOffset(const Address& element) const {
    const std::optional<int64_t> stride = builder_.StrideOf(element.stream);
    const int64_t in_record = stride ? element.offset % *stride : element.offset;
    const int64_t last_section = builder_.kernel().streams[element.stream].span - kSectionBytes;
    return in_record - std::min(in_record / kSectionBytes * kSectionBytes, last_section);
  }

  InstId Column(Lanes lanes) {
    const int section = kSectionBytes / size_;
    const int64_t offset = ColumnOffset(*lanes[0]);
    std::vector<InstId> rows;
    for (int row = 0; row < section; ++row) {
      std::vector<InstId> sections;
      for (size_t lane = row; lane < lanes.size(); lane += section) {
        sections.push_back(builder_.Load(stored_, section, Advanced(*lanes[lane], -offset)));
      }
      rows.push_back(builder_.Concat(sections));
    }
    return ZipSections(builder_, rows, static_cast<int>(offset / size_));
  }

  InstId OneRegister(Lanes lanes) {
    if (IsProgression(lanes, 0, size_)) return Widened(builder_.Load(stored_, std::ssize(lanes), *lanes[0]));
    std::vector<std::optional<Address>> bytes;
    for (const std::optional<Address>& lane : lanes) {
      for (int byte = 0; byte < ByteSize(result_); ++byte) {
        bytes.push_back(lane && byte < size_ ? std::optional(Advanced(*lane, byte)) : std::nullopt);
      }
    }
    const size_t section = std::min<size_t>(kSectionBytes, bytes.size());
    std::vector<std::vector<Window>> covers;
    size_t rounds = 0;
    for (size_t first = 0; first < bytes.size(); first += section) {
      covers.push_back(Cover(std::span(bytes).subspan(first, section)));
      rounds = std::max(rounds, covers.back().size());
    }
    if (rounds == 0) return builder_.Constant(result_, std::ssize(lanes), 0);
    if (rounds > 1) {
      if (const std::optional<InstId> permuted = FromTwoRegisters(lanes)) return *permuted;
      const size_t lanes_in_a_section = section / ByteSize(result_);
      const double windows_for_each_lane =
          static_cast<double>(rounds) / static_cast<double>(lanes_in_a_section);
      if (windows_for_each_lane > kMostWindowsForEachLane) return LaneByLane(lanes);
    }
    InstId merged = Round(bytes, covers, 0);
    for (size_t round = 1; round < rounds; ++round)
      merged = builder_.Apply(Op::kOr, {merged, Round(bytes, covers, round)});
    return builder_.Bitcast(merged, result_);
  }

  // Few windows that hold all the bytes. Starting them on a grid lets sibling vectors share loads.
  std::vector<Window> Cover(Lanes bytes) const {
    std::vector<Address> sorted;
    for (const std::optional<Address>& byte : bytes) {
      if (byte) sorted.push_back(*byte);
    }
    std::ranges::sort(sorted);
    std::vector<Window> tight = CoverSorted(sorted, false);
    std::vector<Window> on_grid = CoverSorted(sorted, true);
    return on_grid.size() <= tight.size() ? on_grid : tight;
  }

  std::vector<Window> CoverSorted(std::span<const Address> bytes, bool on_grid) const {
    std::vector<Window> windows;
    int64_t grid = 0;
    for (const Address& byte : bytes) {
      if (!windows.empty() && windows.back().Holds(byte)) continue;
      const auto [begin, end] = BoundsOf(byte.stream);
      const auto width =
          static_cast<int>(std::bit_floor<uint64_t>(std::min<int64_t>(kSectionBytes, end - begin)));
      if (windows.empty() || !SameRow(windows.back().start, byte)) {
        const int64_t record = std::abs(builder_.StrideOf(byte.stream).value_or(0));
        grid = record == 0 ? 0 : FloorDiv(byte.offset, record) * record;
      }
      const int64_t start = on_grid ? byte.offset - (byte.offset - grid) % width : byte.offset;
      windows.push_back({Advanced(byte, std::clamp(start, begin, end - width) - byte.offset), width});
    }
    return windows;
  }

  // The bytes that each section finds in its window number `round`, and zeros elsewhere.
  InstId Round(Lanes bytes, std::span<const std::vector<Window>> covers, size_t round) {
    const auto& longest = *std::ranges::max_element(covers, {}, &std::vector<Window>::size);
    std::vector<Window> windows;
    for (const std::vector<Window>& cover : covers)
      windows.push_back(round < cover.size() ? cover[round] : longest[round]);

    const auto zero = static_cast<int64_t>(windows.size()) * kSectionBytes;
    std::vector<int64_t> picks;
    for (int64_t position = 0; const std::optional<Address>& byte : bytes) {
      const Window& window = windows[position / kSectionBytes];
      const int64_t section = position / kSectionBytes * kSectionBytes;
      picks.push_back(byte && window.Holds(*byte) ? section + byte->offset - window.start.offset
                                                  : zero + position);
      ++position;
    }
    return builder_.Shuffle(LoadWindows(windows), builder_.Constant(DType::kUint8, zero, 0),
                            std::move(picks));
  }

  InstId LoadWindows(std::span<const Window> windows) {
    const auto count = static_cast<int>(windows.size());
    const Window& first = windows[0];
    const auto all_follow = [&](int64_t distance) {
      for (int i = 0; i < count; ++i) {
        if (windows[i].bytes != first.bytes || windows[i].start != Advanced(first.start, i * distance))
          return false;
      }
      return true;
    };
    if (first.bytes == kSectionBytes && all_follow(kSectionBytes)) {
      return builder_.Load(DType::kUint8, count * kSectionBytes, first.start);
    }
    if (first.bytes < kSectionBytes && all_follow(0)) {
      const InstId word = builder_.Load(UnsignedOfSize(first.bytes), 1, first.start);
      return builder_.Bitcast(builder_.Splat(word, count * kSectionBytes / first.bytes), DType::kUint8);
    }
    std::vector<InstId> sections;
    for (const Window& window : windows) sections.push_back(LoadWindows({&window, 1}));
    return builder_.Concat(sections);
  }

  // Lanes of four bytes and more can be picked from anywhere in a register.
  std::optional<InstId> FromTwoRegisters(Lanes lanes) {
    const bool fills_a_register = stored_ == result_ && lanes.size() * size_ == register_bytes_;
    if (size_ < 4 || !fills_a_register) return std::nullopt;
    if (!std::ranges::all_of(lanes, [&](const auto& lane) { return lane && SameRow(*lane, *lanes[0]); })) {
      return std::nullopt;
    }
    const auto [lowest, highest] = std::ranges::minmax(lanes);
    const auto [begin, end] = BoundsOf(lowest->stream);
    if (end - begin < register_bytes_) return std::nullopt;
    const int64_t aligned = lowest->offset - (lowest->offset - begin) % register_bytes_;
    const bool grid_fits = highest->offset + size_ <= aligned + 2 * int64_t{register_bytes_};
    const int64_t first = std::min(grid_fits ? aligned : lowest->offset, end - register_bytes_);
    const int64_t second = std::min(first + register_bytes_, end - register_bytes_);

    std::vector<int64_t> picks;
    for (const std::optional<Address>& lane : lanes) {
      const bool in_first = lane->offset + size_ <= first + register_bytes_;
      const int64_t within = lane->offset - (in_first ? first : second);
      if (within < 0 || within >= register_bytes_ || within % size_ != 0) return std::nullopt;
      picks.push_back((in_first ? 0 : std::ssize(lanes)) + within / size_);
    }
    const auto load = [&](int64_t offset) {
      return builder_.Load(stored_, std::ssize(lanes), Advanced(*lowest, offset - lowest->offset));
    };
    return builder_.Shuffle(load(first), load(second), std::move(picks));
  }

  InstId LaneByLane(Lanes lanes) {
    std::vector<InstId> elements;
    for (const std::optional<Address>& lane : lanes) {
      elements.push_back(lane ? builder_.Load(stored_, 1, *lane) : builder_.Constant(stored_, 1, 0));
      if (lane)
        builder_.NoteObstacle(
            fmt::format("s{} is loaded lane by lane: its elements are far apart", lane->stream));
    }
    return Widened(builder_.Concat(elements));
  }

  VectorBuilder& builder_;
  DType stored_;
  DType result_;
  int size_;
  int register_bytes_;
};

}  // namespace

InstId ShuffleLoad(VectorBuilder& builder, Lanes lanes, DType stored, DType result) {
  return Loader(builder, stored, result).Load(lanes);
}

}  // namespace bitlathe
