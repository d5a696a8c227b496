// Prints a hash of what each intrinsic gives. The same IR is compiled by jitney and by clang.
#include <arm_acle.h>
#include <arm_neon.h>

int printf(const char *, ...);

static unsigned char data[256] __attribute__((aligned(16)));
static float floats[8] __attribute__((aligned(16)));

__attribute__((noinline)) static void show(int line, const void *result, int size) {
    unsigned hash = 0;
    for (int i = 0; i < size; i++) hash = hash * 31 + ((const unsigned char *)result)[i];
    printf("%d %08x\n", line, hash);
}
#define SHOW(...) do { __typeof__(__VA_ARGS__) r = __VA_ARGS__; show(__LINE__, &r, sizeof r); } while (0)
#define AT(type, index) (((type *)data)[index])

__attribute__((noinline)) static void run(void) {
    uint8x16_t a = AT(uint8x16_t, 0), b = AT(uint8x16_t, 1), c = AT(uint8x16_t, 2);
    uint8x8_t d = AT(uint8x8_t, 7), e = AT(uint8x8_t, 8);
    int16x8_t h = AT(int16x8_t, 5), k = AT(int16x8_t, 6);
    uint32x4_t s = AT(uint32x4_t, 7), t = AT(uint32x4_t, 8);
    uint64x2_t q = AT(uint64x2_t, 9);
    float32x4_t x = vld1q_f32(floats), y = vld1q_f32(floats + 4);
    SHOW(vqaddq_u8(a, b) ^ vhaddq_u8(a, c) ^ vrhaddq_u8(b, c) ^ vabdq_u8(a, b) ^ vpaddq_u8(a, c) ^ vmaxq_u8(b, c));
    SHOW(vpmin_u8(d, e) ^ vqsub_u8(d, e) ^ vshl_u8(d, vreinterpret_s8_u8(e & 3)));
    SHOW(vqdmulhq_s16(h, k) ^ vqabsq_s16(h) ^ vclsq_s16(k) ^ vrshrq_n_s16(h, 3) ^ vsliq_n_s16(h, k, 5));
    SHOW(vmull_u32(vget_low_u32(s), vget_low_u32(t)) ^ vmlal_high_u32(q, s, t) ^ vpadalq_u32(q, s));
    SHOW(vmull_u8(d, e) ^ vpaddlq_u8(a) ^ vabal_u8(vmovl_u8(d), d, e));
    SHOW(vqmovun_s16(h) ^ vqrshrun_n_s16(k, 4) ^ vrshrn_n_u16(vreinterpretq_u16_s16(h), 2));
    SHOW(vqadd_u64(vget_low_u64(q), vget_high_u64(q)) ^ vpaddl_u32(vget_low_u32(s)));
    SHOW(vaddvq_u8(a) + vmaxvq_s16(h) + vminv_u8(d) + vaddlvq_u8(b) + vaddlvq_s16(k) + vaddvq_u64(q));
    SHOW(vaddv_u32(vget_low_u32(s)) + vmaxv_s32(vget_low_s32(vreinterpretq_s32_u32(t))) + vaddlv_u32(vget_low_u32(t)));
    SHOW(vmaxq_f32(x, y) + vrecpeq_f32(x) + vrsqrtsq_f32(x, y) + vpaddq_f32(x, y) + vabdq_f32(x, y) + vrndnq_f32(y));
    SHOW(vaddvq_f32(x) + vmaxvq_f32(y) + vminv_f32(vget_low_f32(x)));
    SHOW(vcvtnq_s32_f32(x) ^ vcvtq_s32_f32(y) ^ vcvtq_n_s32_f32(x, 4));
    SHOW(vqtbl1q_u8(a, b & 31) ^ vqtbl3q_u8((uint8x16x3_t){{a, b, c}}, c & 63) ^ vqtbx1q_u8(c, a, b & 31));
    SHOW(vtbl1_u8(d, e & 15));
    SHOW(vld3q_u8(data + 1));
    SHOW(vld2_s16((int16_t *)data));
    SHOW(vld1q_u32_x2((uint32_t *)data));
    vst4q_u8(data + 160, ((uint8x16x4_t){{a, b, c, a + b}}));
    vst3_u8(data + 224, ((uint8x8x3_t){{d, e, d + e}}));
    show(__LINE__, data, sizeof data);
    SHOW(vaesmcq_u8(vaeseq_u8(a, b)) ^ vreinterpretq_u8_p128(vmull_p64(q[0], q[1])));
    SHOW(vsha256su0q_u32(s, t) ^ vsha256hq_u32(s, t, s + t) ^ vsha256h2q_u32(t, s, s) ^ vdotq_u32(s, a, b));
    SHOW(__crc32b(1, data[0]) + __crc32cw(2, s[0]) + __crc32d(3, q[0]));
}

int main(void) {
    unsigned state = 1;
    for (int i = 0; i < 256; i++) data[i] = (state = state * 1664525 + 1013904223) >> 24;
    for (int i = 0; i < 8; i++) floats[i] = (signed char)data[i] / 7.0 + 0.01;
    run();
}
