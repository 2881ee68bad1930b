/* Calling kernels. A kernel is vector code, in a file named *_kernel.c, that gives the same bits
 * as the scalar code beside it.
 *
 * With SIMD_DISPATCH, the build compiles each kernel twice, for SSE4.1 and for AVX2, and the
 * processor decides which runs. Otherwise it is compiled once, for whatever the target has. */
#ifndef PROTO_BASE_KERNEL_H
#define PROTO_BASE_KERNEL_H

#include <stdbool.h>

typedef enum simd_level { SIMD_NONE, SIMD_BASE, SIMD_AVX2 } simd_level;

/* The best that this build has and this processor runs. */
simd_level simd_best_level(void);
/* Such as "AVX2", "NEON" or "none". */
const char *simd_level_name(simd_level level);

/* Kernels may read and write this many items past the end of an array. */
enum { SIMD_PADDING = 8 };

#if defined(SIMD_DISPATCH)
#define DECLARE_KERNEL(name, ...)  \
    void name##_base(__VA_ARGS__); \
    void name##_avx2(__VA_ARGS__)
#define RUN_KERNEL(level, name, ...)                   \
    ((level) == SIMD_AVX2   ? name##_avx2(__VA_ARGS__) \
     : (level) == SIMD_BASE ? name##_base(__VA_ARGS__) \
                            : (void)0)
#else
#define DECLARE_KERNEL(name, ...) void name##_base(__VA_ARGS__)
#define RUN_KERNEL(level, name, ...) ((level) != SIMD_NONE ? name##_base(__VA_ARGS__) : (void)0)
#endif

/* The name under which a kernel is defined. */
#if defined(SIMD_COMPILING_AVX2)
#define KERNEL(name) name##_avx2
#else
#define KERNEL(name) name##_base
#endif

#endif
