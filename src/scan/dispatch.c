#include "scan/scan.h"

extern const struct scan SCAN_portable, SCAN_sse2, SCAN_avx2, SCAN_avx512;

size_t scan_variants(const struct scan *variants[SCAN_VARIANTS]) {
    size_t count = 0;
#ifdef __x86_64__
    bool modern = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
                  __builtin_cpu_supports("pclmul");
    if (modern && __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("gfni"))
        variants[count++] = &SCAN_avx512;
    if (modern)
        variants[count++] = &SCAN_avx2;
    variants[count++] = &SCAN_sse2;
#endif
    variants[count++] = &SCAN_portable;
    return count;
}

const struct scan *scan_best(void) {
    const struct scan *variants[SCAN_VARIANTS];
    scan_variants(variants);
    return variants[0];
}
