// The NEON intrinsics on single lanes, and those of the extensions. Prints the bytes that each gives.
#include <arm_neon.h>

int printf(const char *, ...);

_Alignas(16) unsigned char data[256];
volatile double fraction = -2.625;

__attribute__((noinline)) static void show(int line, const unsigned char *result, int size) {
    printf("\n%d ", line);
    for (int i = 0; i < size; i++) printf("%02x", result[i]);
}
#define SHOW(...) do { __typeof__(__VA_ARGS__) r = __VA_ARGS__; show(__LINE__, (void *)&r, sizeof r); } while (0)
#define AT(type, index) (((volatile type *)data)[index])

int main(void) {
    for (int i = 0; i < 256; i++) data[i] = i * i * 37 + 11 * i;
    int32x4_t s = AT(int32x4_t, 0), t = AT(int32x4_t, 1), u = AT(int32x4_t, 2);
    uint64x2_t p = AT(uint64x2_t, 3), q = AT(uint64x2_t, 4), w = AT(uint64x2_t, 5);
    int8x16_t a = AT(int8x16_t, 6), b = AT(int8x16_t, 7);
    int32_t i = AT(int32_t, 40), j = AT(int32_t, 41);
    int64_t l = AT(int64_t, 21);
    SHOW(vqadds_s32(i, j) ^ vqdmulhs_s32(i, j) ^ vqmovnd_s64(l) ^ vqshrnd_n_s64(l, 31) ^ vqrdmlahs_s32(i, j, i));
    SHOW(vqdmulls_s32(i, j) ^ vabsd_s64(l) ^ vcvtad_s64_f64(fraction) ^ vcvtd_n_s64_f64(fraction, 3));
    SHOW(vabdd_f64(fraction, 1) + vrecped_f64(fraction) + vcvtxd_f32_f64(fraction) + vcvts_n_f32_s32(i, 30));
    SHOW(vqrdmlahq_s32(s, t, u) ^ vqdmulhq_laneq_s32(s, t, 2) ^ vmmlaq_s32(s, a, b) ^ (int32x4_t)vqshluq_n_s32(s, 1));
    SHOW(veor3q_u64(p, q, w) + vbcaxq_u64(p, q, w) + vrax1q_u64(p, q) + vxarq_u64(p, q, 7));
    SHOW(vsha512hq_u64(p, q, w) + vsha512h2q_u64(p, q, w) + vsha512su0q_u64(p, q) + vsha512su1q_u64(p, q, w));
    SHOW(vsha1cq_u32((uint32x4_t)s, vsha1h_u32(i), (uint32x4_t)t));
    SHOW(vld3q_dup_u16((void *)data));
    SHOW(vld2q_lane_s32((void *)(data + 100), ((int32x4x2_t){{s, t}}), 3));
    vst3q_lane_s32((void *)data, ((int32x4x3_t){{s, t, u}}), 1);
    SHOW(AT(int32x4_t, 0));
}
