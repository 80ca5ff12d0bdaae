#include "compiler/vectorize/shuffle_networks.h"

#include <algorithm>
#include <bit>

namespace bitlathe {
namespace {

int SectionLanes(const VectorBuilder& builder, InstId vector) {
  return kSectionBytes / ByteSize(builder.dtype(vector));
}

// Like ZipSections, for any number of planes.
InstId InterleavedSection(VectorBuilder& builder, std::span<const InstId> planes, int part) {
  const auto count = static_cast<int>(planes.size());
  const int section = SectionLanes(builder, planes[0]);
  if (section % count == 0) return ZipSections(builder, planes, part);
  if (count % section == 0) {
    return ZipSections(builder, planes.subspan(part * section % count, section), part * section / count);
  }
  std::vector<LaneOf> lanes;
  for (int lane = 0; lane < builder.lanes(planes[0]); ++lane) {
    const int position = part * section + lane % section;
    lanes.push_back({planes[position % count], lane / section * section + position / count});
  }
  return Assemble(builder, lanes);
}

}  // namespace

InstId Assemble(VectorBuilder& builder, std::span<const LaneOf> lanes) {
  InstId result = lanes[0].vector;
  std::vector<int64_t> picks(lanes.size(), -1);
  const auto take = [&](InstId source, int first_lane) {
    for (size_t i = 0; i < lanes.size(); ++i) {
      if (lanes[i].vector == source) picks[i] = first_lane + lanes[i].lane;
    }
  };
  take(result, 0);
  for (size_t missing = 0; missing < lanes.size(); ++missing) {
    if (picks[missing] >= 0) continue;
    take(lanes[missing].vector, builder.lanes(result));
    result = builder.Shuffle(result, lanes[missing].vector, picks);
    for (size_t i = 0; i < lanes.size(); ++i) {
      if (picks[i] >= 0) picks[i] = static_cast<int64_t>(i);
    }
  }
  return builder.Shuffle(result, std::move(picks));
}

InstId ZipSections(VectorBuilder& builder, std::span<const InstId> rows, int part) {
  if (rows.size() == 1) return rows[0];
  // Each half of the rows has been zipped into runs; this step alternates the runs of the two.
  const size_t run = rows.size() / 2;
  const DType type = builder.dtype(rows[0]);
  const DType run_type = UnsignedOfSize(static_cast<int>(run) * ByteSize(type));
  const InstId first = builder.Bitcast(ZipSections(builder, rows.first(run), part / 2), run_type);
  const InstId second = builder.Bitcast(ZipSections(builder, rows.last(run), part / 2), run_type);
  const int count = builder.lanes(first);
  const int section = SectionLanes(builder, first);
  std::vector<int64_t> picks;
  for (int lane = 0; lane < count; ++lane) {
    const int within = part % 2 * section / 2 + lane % section / 2;
    picks.push_back(lane % 2 * count + lane / section * section + within);
  }
  return builder.Bitcast(builder.Shuffle(first, second, std::move(picks)), type);
}

std::vector<InstId> Interleave(VectorBuilder& builder, std::span<const InstId> planes) {
  const auto count = static_cast<int>(planes.size());
  std::vector<InstId> parts;
  parts.reserve(count);
  for (int part = 0; part < count; ++part) parts.push_back(InterleavedSection(builder, planes, part));

  // Section `s` of part `p` is section `s * count + p` of the result.
  const int size = builder.lanes(planes[0]);
  const int section = SectionLanes(builder, planes[0]);
  std::vector<InstId> vectors;
  for (int first = 0; first < count * size; first += size) {
    std::vector<LaneOf> lanes;
    for (int lane = first; lane < first + size; ++lane) {
      lanes.push_back({parts[lane / section % count], lane / section / count * section + lane % section});
    }
    vectors.push_back(Assemble(builder, lanes));
  }
  return vectors;
}

}  // namespace bitlathe
