/* All that differs between compilers and processors: gcc, clang and MSVC; x86-64 and Arm. */
#ifndef TREELSTM_MACHINE_H
#define TREELSTM_MACHINE_H

#if REAL_BITS == 32
typedef float real;
#else
typedef double real;
#endif

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define X86_64 1
#include <immintrin.h>
#else
#define X86_64 0
#endif

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#define NOMINMAX
#include <windows.h>
#define yield_core() ((void)SwitchToThread())
#else
#include <sched.h>
#define yield_core() ((void)sched_yield())
#endif

/* Flags that threads share. What one wrote before it set a flag, another sees after reading it. */
#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#define flag_get(flag) _InterlockedOr(flag, 0)
#define flag_set(flag, value) ((void)_InterlockedExchange(flag, value))
#define flag_swap(flag, from, to) (_InterlockedCompareExchange(flag, to, from) == (from))
#else
#define flag_get(flag) __atomic_load_n(flag, __ATOMIC_SEQ_CST)
#define flag_set(flag, value) __atomic_store_n(flag, value, __ATOMIC_SEQ_CST)
#define flag_swap(flag, from, to) __sync_bool_compare_and_swap(flag, from, to)
#endif

/* Late in training, gradients shrink below 1e-38, where x86 arithmetic can be a hundred times
   slower. These two make such float32 numbers zero, and put the caller's mode back. */
#if X86_64 && REAL_BITS == 32
static inline unsigned flush_denormals(void) {
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | 0x8040); /* flush-to-zero and denormals-are-zero */
    return mode;
}
#define restore_denormals(mode) _mm_setcsr(mode)
#else
#define flush_denormals() 0u
#define restore_denormals(mode) ((void)(mode))
#endif

#if X86_64
#define relax() _mm_pause()
#elif defined(__aarch64__)
#define relax() __asm__ __volatile__("isb")
#else
#define relax() ((void)0)
#endif

/* Whether both the processor and the operating system offer AVX2 and FMA. */
#if X86_64 && defined(_MSC_VER)
#include <intrin.h>
static inline int has_avx2(void) {
    const int fma_and_osxsave = 1 << 12 | 1 << 27, wide_registers_saved = 6, avx2 = 1 << 5;
    int info[4];
    __cpuid(info, 1);
    if ((info[2] & fma_and_osxsave) != fma_and_osxsave) return 0;
    if ((_xgetbv(0) & wide_registers_saved) != wide_registers_saved) return 0;
    __cpuidex(info, 7, 0);
    return (info[1] & avx2) != 0;
}
#elif X86_64
#define has_avx2() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#else
#define has_avx2() 0
#endif

/* The same for AVX-512, which has no build on Windows. */
#if X86_64 && !defined(_WIN32)
#define has_avx512() (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl"))
#else
#define has_avx512() 0
#endif

#endif
