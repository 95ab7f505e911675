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

/* These ask the processor itself. `__builtin_cpu_supports` would need the symbol `__cpu_model`,
   from a runtime library that some toolchains for macOS do not link. */
#if X86_64
#ifdef _MSC_VER
#include <intrin.h>
#define read_cpuid(leaf, info) __cpuidex(info, leaf, 0)
#define read_xcr0(low) ((low) = (unsigned)_xgetbv(0))
#else
#include <cpuid.h>
#define read_cpuid(leaf, info) __cpuid_count(leaf, 0, info[0], info[1], info[2], info[3])
#define read_xcr0(low) __asm__ __volatile__("xgetbv" : "=a"(low) : "c"(0) : "edx")
#endif

/* Whether the processor has FMA and these `features` (CPUID leaf 7, EBX), and the operating system
   saves these `registers` (XCR0) when it switches threads. */
static inline int offers(unsigned features, unsigned registers) {
    const int fma_osxsave_avx = 1 << 12 | 1 << 27 | 1 << 28;
    int info[4];
    unsigned saved;
    read_cpuid(0, info);
    if (info[0] < 7) return 0;
    read_cpuid(1, info);
    if ((info[2] & fma_osxsave_avx) != fma_osxsave_avx) return 0;
    read_xcr0(saved);
    read_cpuid(7, info);
    return (saved & registers) == registers && ((unsigned)info[1] & features) == features;
}
#else
#define offers(features, registers) 0
#endif

#define has_avx2() offers(1u << 5, 0x06)
#define has_avx512() offers(1u << 5 | 1u << 16 | 1u << 31, 0xE6) /* AVX2, AVX-512F and VL */

#endif
