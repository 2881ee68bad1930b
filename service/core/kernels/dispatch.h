/* Choosing instructions at run time. Every kernel has a portable twin that gives the same bits. */
#ifndef CORE_KERNELS_DISPATCH_H
#define CORE_KERNELS_DISPATCH_H

#include <stdbool.h>

#define OUT_OF_LINE __attribute__((noinline))

#if defined(__x86_64__)
#define HAVE_AVX2 1
#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

static inline bool use_avx2(bool portable)
{
    return !portable && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
}

/* Compiles a function a second time for AVX2, with all that it calls in its own file. */
#define AVX2_TWIN(name, parameters, arguments)                       \
    AVX2 __attribute__((flatten)) static void name##_avx2 parameters \
    {                                                                \
        name arguments;                                              \
    }
#define KERNEL(name, portable) (use_avx2(portable) ? name##_avx2 : (name))
#define WITH_AVX2(portable, call) (use_avx2(portable) ? (call) : (void)0)
#else
#define HAVE_AVX2 0
#define AVX2_TWIN(name, parameters, arguments)
#define KERNEL(name, portable) ((void)(portable), (name))
#define WITH_AVX2(portable, call) ((void)(portable))
#define use_avx2(portable) ((void)(portable), false)
#endif

#endif
