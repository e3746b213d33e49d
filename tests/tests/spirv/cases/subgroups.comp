// Votes, ballots, shuffles and scans among the even lanes. Lane 6 reports.
// in: 3 0 5 0 7 0 0xffffffff 0
// out: 0x55 3 6 0x3f 0x80 3 7 14 15 6 1 0 14 1 0xffffffff 32767
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_subgroup_extended_types_int16 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer In { uint words[8]; };
layout(binding = 1) buffer Out { uint results[16]; };
void main() {
    uint lane = gl_SubgroupInvocationID, x = words[lane];
    if (lane % 2 != 0) return;
    uvec4 ballot = subgroupBallot(true);
    uvec2 wide = unpack32(subgroupInclusiveAdd(uint64_t(x)));
    uint own[16] = uint[](
        ballot.x, subgroupBallotExclusiveBitCount(ballot), subgroupBallotFindMSB(ballot), gl_SubgroupLtMask.x,
        gl_SubgroupGtMask.x & 0xff, subgroupBroadcastFirst(x), subgroupQuadSwapVertical(x), subgroupAdd(x),
        subgroupExclusiveAdd(x), subgroupClusteredAdd(x, 4), uint(subgroupAll(lane < 7)), uint(subgroupAllEqual(x)),
        wide.x, wide.y, int(subgroupMin(int16_t(x))), int(subgroupBroadcastFirst(subgroupExclusiveMin(int16_t(x)))));
    if (lane == 6) results = own;
}
