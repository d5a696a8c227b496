// Prints a hash of what each intrinsic gives. The same IR is run by jitney and built by clang.
#include <immintrin.h>
#include <stdio.h>
#include <string.h>
#include <x86intrin.h>

static unsigned char data[512] __attribute__((aligned(64)));
static float floats[64] __attribute__((aligned(64)));
static double doubles[32] __attribute__((aligned(64)));
static volatile int three = 3;

__attribute__((noinline)) static void show(int line, const void *result, int size) {
    unsigned hash = 0;
    for (int i = 0; i < size; i++) hash = hash * 31 + ((const unsigned char *)result)[i];
    printf("%d %08x\n", line, hash);
}
#define SHOW(...) do { __typeof__(__VA_ARGS__) r = __VA_ARGS__; show(__LINE__, &r, sizeof r); } while (0)
#define OPERANDS(I, F, D) \
    I a = ((I *)data)[0], b = ((I *)data)[1], c = ((I *)data)[2]; \
    F x = ((F *)floats)[0], y = ((F *)floats)[1]; \
    D u = ((D *)doubles)[0], v = ((D *)doubles)[1]
#define GROUP(name, features) __attribute__((noinline, target(features))) static void name(void)

GROUP(sse2, "sse2") {
    OPERANDS(__m128i, __m128, __m128d);
    SHOW(_mm_madd_epi16(a, b));
    SHOW(_mm_packs_epi32(a, b) ^ _mm_packus_epi16(b, c) ^ _mm_packs_epi16(c, a));
    SHOW(_mm_mulhi_epi16(a, b) ^ _mm_mulhi_epu16(a, c) ^ _mm_mul_epu32(b, c));
    SHOW(_mm_avg_epu8(a, b) ^ _mm_avg_epu16(a, c) ^ _mm_sad_epu8(b, c));
    SHOW(_mm_srai_epi32(a, three) ^ _mm_slli_epi16(b, 5) ^ _mm_srli_epi64(c, 70));
    SHOW(_mm_sll_epi64(a, _mm_cvtsi32_si128(three)) ^ _mm_sra_epi16(b, _mm_cvtsi32_si128(three)));
    SHOW(_mm_movemask_epi8(a) + _mm_movemask_ps(x) + _mm_movemask_pd(u));
    SHOW(_mm_min_ps(x, y) + _mm_max_ss(x, y) + _mm_rcp_ps(x) + _mm_rsqrt_ss(y * y) + _mm_cvtsd_ss(x, u));
    SHOW(_mm_max_pd(u, v) + _mm_min_sd(u, v));
    SHOW(_mm_cvtps_epi32(x) ^ _mm_cvttps_epi32(y) ^ _mm_cvtpd_epi32(u) ^ _mm_cvttpd_epi32(v));
    SHOW(_mm_cvtpd_ps(u));
    SHOW(_mm_cvtss_si32(x) + _mm_cvttsd_si64(u) + _mm_cvtsd_si32(v));
    SHOW(_mm_cmplt_ss(x, y));
    SHOW(_mm_comilt_ss(x, y) + 2 * _mm_ucomineq_sd(u, v) + 4 * _mm_comige_sd(u, v));
    _mm_maskmoveu_si128(a, b, (char *)data + 400);
    SHOW(((__m128i *)data)[25]);
    _mm_pause();
    _mm_lfence();
    _mm_clflush(data);
    _mm_setcsr(_mm_getcsr());
    SHOW(__rdtsc() != 0);
}

GROUP(sse4, "sse4.2,aes,pclmul") {
    OPERANDS(__m128i, __m128, __m128d);
    SHOW(_mm_shuffle_epi8(a, b) ^ _mm_maddubs_epi16(b, c) ^ _mm_mulhrs_epi16(a, c) ^ _mm_sign_epi8(a, b));
    SHOW(_mm_hadd_epi16(a, b) ^ _mm_hsubs_epi16(b, c) ^ _mm_hadd_epi32(a, c) ^ _mm_lddqu_si128((void *)(data + 3)));
    SHOW(_mm_hadd_ps(x, y) + _mm_addsub_ps(x, y) + _mm_dp_ps(x, y, 0x73) + _mm_insert_ps(x, y, 0x91));
    SHOW(_mm_round_ps(x, 9) + _mm_ceil_ss(x, y) + _mm_blendv_ps(x, y, x));
    SHOW(_mm_blendv_epi8(a, b, c) ^ _mm_packus_epi32(a, b) ^ _mm_minpos_epu16(c) ^ _mm_mpsadbw_epu8(a, b, 5));
    SHOW(_mm_testz_si128(a, ~a) + 2 * _mm_testc_si128(a, b) + 4 * _mm_testnzc_si128(a, c));
    SHOW(_mm_crc32_u8(1, data[0]) + _mm_crc32_u16(2, a[0]) + _mm_crc32_u32(3, a[1]) + _mm_crc32_u64(4, b[0]));
    SHOW(_mm_cmpistri(a, b, 4) + 32 * _mm_cmpistrc(a, a, 8) + 64 * _mm_cmpestri(a, three, b, 9, 4));
    SHOW(_mm_cmpistrm(a, b, 0x44) ^ _mm_cmpestrm(a, 5, a, three, 0));
    SHOW(_mm_aesenc_si128(a, b) ^ _mm_aesdeclast_si128(b, c) ^ _mm_aesimc_si128(a) ^ _mm_aeskeygenassist_si128(c, 1));
    SHOW(_mm_clmulepi64_si128(a, b, 0x10));
    unsigned long long sum;
    SHOW(_addcarry_u64(three, a[0], ~a[0], &sum) + _subborrow_u64(1, sum, b[0], &sum) + sum);
}

GROUP(sha, "sha") {
    OPERANDS(__m128i, __m128, __m128d);
    SHOW(_mm_sha256rnds2_epu32(a, b, c) ^ _mm_sha256msg1_epu32(a, b) ^ _mm_sha1rnds4_epu32(b, c, 2));
}

GROUP(avx2, "avx2,fma,bmi,bmi2,f16c") {
    OPERANDS(__m256i, __m256, __m256d);
    __m256i indices = a & _mm256_set1_epi32(15);
    SHOW(_mm256_shuffle_epi8(a, b) ^ _mm256_madd_epi16(b, c) ^ _mm256_packus_epi32(a, c) ^ _mm256_sad_epu8(a, b));
    SHOW(_mm256_permutevar8x32_epi32(a, b) ^ _mm256_sllv_epi32(a, indices) ^ _mm256_srlv_epi64(b, c));
    SHOW(_mm256_srai_epi16(a, three) ^ _mm256_srl_epi32(b, _mm_cvtsi32_si128(three)));
    SHOW(_mm256_permutevar_ps(x, a) + _mm256_permutevar8x32_ps(y, b) + _mm256_fmaddsub_ps(x, y, x));
    SHOW(_mm256_cmp_ps(x, y, _CMP_GE_OQ));
    SHOW(_mm256_hadd_pd(u, v) + _mm256_floor_pd(u) + _mm256_blendv_pd(u, v, u) + _mm256_max_pd(u, v));
    SHOW(_mm256_cvtpd_epi32(u) ^ _mm256_cvtps_ph(x, 0));
    SHOW(_mm256_cvtps_epi32(x) ^ _mm256_cvttps_epi32(y));
    SHOW(_mm256_movemask_epi8(a) + _mm256_testz_si256(a, b) + _mm256_testc_ps(x, y));
    SHOW(_mm256_maskload_epi32((int *)data, b));
    _mm256_maskstore_pd(doubles + 24, c, u);
    SHOW(((__m256d *)doubles)[6]);
    SHOW(_mm256_i32gather_epi32((int *)data, indices, 4));
    SHOW(_mm256_mask_i32gather_pd(u, doubles, _mm256_castsi256_si128(indices), v, 8));
    SHOW(_mm_i64gather_ps(floats, _mm256_castsi256_si128(a) & 7, 4));
    SHOW(_pdep_u64(a[0], b[0]) + _pext_u32(a[1], b[1]) + _bzhi_u64(c[0], three) + __bextr_u32(c[1], 0x305));
    _mm256_zeroupper();
}

GROUP(avx512, "avx512f,avx512bw,avx512dq,avx512vl,avx512cd") {
    OPERANDS(__m512i, __m512, __m512d);
    __mmask16 mask = _mm512_cmplt_epi32_mask(a, b);
    SHOW(_mm512_shuffle_epi8(a, b) ^ _mm512_madd_epi16(b, c) ^ _mm512_maddubs_epi16(a, c) ^ _mm512_sad_epu8(a, b));
    SHOW(_mm512_permutexvar_epi32(a, b) ^ _mm512_permutex2var_epi64(a, b, c) ^ _mm512_permutexvar_epi16(c, a));
    SHOW(_mm512_ternarylogic_epi32(a, b, c, 0x96) ^ _mm512_conflict_epi32(a & 3) ^ _mm512_srai_epi64(a, three));
    SHOW(_mm512_mask_add_epi32(a, mask, b, c) ^ _mm512_maskz_loadu_epi8(a[0], data));
    SHOW(_mm512_max_ps(x, y) + _mm512_mask_mul_ps(x, mask, x, y) + _mm512_sqrt_ps(x * x));
    SHOW(_mm512_cmp_pd_mask(u, v, _CMP_LT_OQ) + _mm512_reduce_add_epi64(a));
    SHOW(_mm512_mask_compress_epi32(a, mask, b) ^ _mm512_maskz_expand_epi32(mask, c));
    SHOW(_mm512_mask_i32gather_epi32(c, mask, a & _mm512_set1_epi32(63), data, 4));
    _mm512_mask_i32scatter_ps(floats + 32, mask, a & _mm512_set1_epi32(15), x, 4);
    SHOW(((__m512 *)floats)[2]);
    SHOW(_mm512_cvtps_epi32(x) ^ _mm512_cvttps_epi32(y));
    SHOW(_mm512_roundscale_ps(x, 1) + _mm512_rcp14_ps(y));
    SHOW(_mm512_cvtepi32_epi8(a) ^ _mm512_cvtsepi32_epi8(b));
    SHOW(_mm512_cvtusepi32_epi16(a) ^ _mm512_cvttpd_epi32(u));
    SHOW(_mm_cvtps_epi64(_mm512_castps512_ps128(x)) ^ _mm_cvttps_epi64(_mm512_castps512_ps128(y)));
    SHOW(_kadd_mask16(mask, a[0]) + _ktestz_mask16_u8(mask, ~mask) + 2 * _ktestc_mask16_u8(mask, mask & b[0]));
    __m128 low = _mm512_castps512_ps128(x), high = _mm512_extractf32x4_ps(y, 3);
    SHOW(_mm512_range_ps(x, y, 6) + _mm512_reduce_ps(x, 17) + _mm512_mask_fixupimm_ps(x, mask, y, a & 0, 0));
    SHOW(_mm512_cvtph_ps(_mm512_cvtps_ph(x, 0)) + _mm512_cvt_roundepu32_ps(a, 8) + _mm512_fmadd_round_ps(x, y, x, 8));
    SHOW(_mm512_fpclass_ps_mask(x, 0x40) + _mm_cvttss_u32(low * low));
    SHOW(_mm_mask_max_ss(high, mask, low, high) + _mm_roundscale_ss(low, high, 1) + _mm_getmant_ss(low, high, 0, 0));
    SHOW(_mm_mmask_i64gather_ps(low, mask, _mm512_castsi512_si128(a) & 15, floats, 4));
    _mm_mask_i32scatter_pd(doubles + 16, mask, _mm_set_epi32(0, 1, 2, 3), _mm512_castpd512_pd128(u), 8);
    SHOW(((__m512d *)doubles)[2]);
    _mm512_mask_cvtsepi32_storeu_epi8(data + 449, mask, a);
    _mm512_mask_cvtepi64_storeu_epi16(data + 466, mask, b);
    _mm_mask_cvtusepi64_storeu_epi8(data + 483, 0xFE, _mm512_castsi512_si128(c));
    _mm256_mask_cvtepi32_storeu_epi16(data + 488, mask, _mm512_castsi512_si256(c));
    SHOW(((__m512i *)data)[7]);
}

int main(int count, char **groups) {
    unsigned state = 1;
    for (int i = 0; i < 512; i++) data[i] = (state = state * 1664525 + 1013904223) >> 24;
    for (int i = 0; i < 64; i++) floats[i] = doubles[i / 2] = (signed char)data[i] / 7.0 + 0.01;
    for (int i = 1; i < count; i++) {
        if (!strcmp(groups[i], "sse2")) sse2();
        if (!strcmp(groups[i], "aes")) sse4();
        if (!strcmp(groups[i], "sha")) sha();
        if (!strcmp(groups[i], "avx2")) avx2();
        if (!strcmp(groups[i], "avx512vl")) avx512();
    }
}
