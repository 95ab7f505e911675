/* Matrix products at the sizes of a batch: tens or hundreds of rows.

   BLAS is built for larger ones, and first copies both matrices into the order that it likes.
   These copy little or nothing. Each keeps a small tile of the result in vector registers while it
   runs along the shared dimension. Nothing here is about trees: a first reading can skip it. */
#include <limits.h>
#include <stddef.h>

#include "machine.h"

#if !defined(__GNUC__) /* MSVC has no vector types, so there BLAS does everything */

#define TILED_ROWS 0
#define LANES 1
#define tiled_A_B(m, n, k, A, row_step, column_step, B, ldb, C, ldc, add) ((void)0)
#define tiled_A_BT(m, n, k, A, lda, B, ldb, C, ldc, add) ((void)0)
#define tiled_transpose(n, k, B, ldb, T, ldt) ((void)0)

#else

/* The largest batch for these tiles. BLAS takes over where it may have wider vectors. */
#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define TILED_ROWS INT_MAX
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define TILED_ROWS INT_MAX
#else
#define VECTOR_BYTES 16
#define TILED_ROWS 64
#endif

enum {
    LANES = VECTOR_BYTES / sizeof(real),
    WIDTH = 2 * LANES, /* columns in a strip of B */
    DEPTH = VECTOR_BYTES == 64 ? 160 : 320, /* rows in a strip of B, which stays in the L1 cache */
    HEIGHT = 240, /* rows of A at a time, so that they stay in the L2 cache */
    FEW_ROWS = 16, /* for at most this many rows of A, B is not worth copying */
};

typedef real vec __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(real)), may_alias));

/* A tile's size is a constant wherever it is inlined, so its loops unroll into registers. */
#define INLINE static inline __attribute__((always_inline))
#define EACH(i, n) for (int i = 0; i < (n); i++)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define AT(address) (*(vec *)(address))

/* A strip of C = A @ B. Entry (i, p) of A is A[i * row_step + p * column_step], so A may be
   transposed. The strip is two vectors wide, and the second starts at column `second`. */
typedef struct {
    const real *A, *B;
    real *C;
    ptrdiff_t k, row_step, column_step, ldb, ldc, second;
    int add; /* to what C holds */
} Strip;

/* Rows i:i + R of a strip, V vectors wide. */
INLINE void tile_A_B(int R, int V, ptrdiff_t i, Strip s) {
    const real *a = s.A + i * s.row_step, *b = s.B;
    real *c = s.C + i * s.ldc;
    vec sum[6][2];
    /* Fetch the tile's lines of C while the sums are computed. They are seldom in the cache. */
    EACH(r, R) EACH(end, 2) __builtin_prefetch(c + r * s.ldc + end * (s.second + LANES - 1), 1);
    EACH(r, R) EACH(v, V) sum[r][v] = s.add ? AT(c + r * s.ldc + v * s.second) : (vec){0};
    for (ptrdiff_t p = 0; p < s.k; p++, a += s.column_step, b += s.ldb) {
        vec b_p[2] = {AT(b), AT(b + s.second)};
        EACH(r, R) EACH(v, V) sum[r][v] += a[r * s.row_step] * b_p[v];
    }
    EACH(r, R) EACH(v, V) AT(c + r * s.ldc + v * s.second) = sum[r][v];
}

INLINE void tiles_A_B(int V, ptrdiff_t m, Strip s) {
    ptrdiff_t i = 0; /* A tile of under 4 rows waits on its own sums, so 8 is cut as 4 + 4. */
    for (; m - i == 6 || m - i > 8; i += 6) tile_A_B(6, V, i, s);
    for (; m - i >= 4 && m - i != 5; i += 4) tile_A_B(4, V, i, s);
    if (m - i == 5) tile_A_B(5, V, i, s);
    if (m - i == 3) tile_A_B(3, V, i, s);
    if (m - i == 2) tile_A_B(2, V, i, s);
    if (m - i == 1) tile_A_B(1, V, i, s);
}

static void strip_A_B(ptrdiff_t m, Strip s) {
    if (s.second) tiles_A_B(2, m, s);
    else tiles_A_B(1, m, s);
}

/* The width of the strip at column j of n >= LANES. No strip is left narrower than one vector. */
INLINE ptrdiff_t strip_width(ptrdiff_t j, ptrdiff_t n) {
    return n - j <= WIDTH ? n - j : n - j < WIDTH + LANES ? LANES : WIDTH;
}

/* The size of the piece that starts at i, when range(n) is cut evenly into pieces of <= most. */
INLINE ptrdiff_t piece(ptrdiff_t i, ptrdiff_t n, ptrdiff_t most) {
    return (n - i) / ((n - i + most - 1) / most);
}

/* The loops over all strips: rows i:i + height of A, rows p:p + depth of B, columns j:j + width. */
#define EACH_STRIP \
    for (ptrdiff_t i = 0, height; i < m && (height = piece(i, m, HEIGHT)); i += height) \
    for (ptrdiff_t p = 0, depth; p < k && (depth = piece(p, k, DEPTH)); p += depth) \
    for (ptrdiff_t j = 0, width; j < n && (width = strip_width(j, n)); j += width)

/* C (m, n) = A (m, k) @ B (k, n), or C += that. It needs n >= LANES. */
static void tiled_A_B(
    ptrdiff_t m, ptrdiff_t n, ptrdiff_t k, const real *A, ptrdiff_t row_step, ptrdiff_t column_step,
    const real *B, ptrdiff_t ldb, real *C, ptrdiff_t ldc, int add
) {
    real packed[DEPTH * WIDTH] __attribute__((aligned(64)));
    /* Rows that lie a multiple of 1 KB apart evict each other from the L1 cache, so copy them. */
    int packs = m > FEW_ROWS && ldb * sizeof(real) % 1024 == 0;
    EACH_STRIP {
        Strip s = {
            A + i * row_step + p * column_step, B + p * ldb + j, C + i * ldc + j,
            depth, row_step, column_step, ldb, ldc, width - LANES, add || p > 0,
        };
        if (packs) {
            EACH(q, depth) EACH(v, 2)
                AT(packed + q * WIDTH + v * s.second) = AT(s.B + q * ldb + v * s.second);
            s.B = packed, s.ldb = WIDTH;
        }
        strip_A_B(height, s);
    }
}

/* Transpose a square of LANES rows of B, into rows that lie ldt apart. */
INLINE void transpose(const real *B, ptrdiff_t ldb, real *T, ptrdiff_t ldt) {
#if REAL_BITS == 32 && defined(__AVX2__)
    EACH(down, LANES / 8) EACH(across, LANES / 4) { /* 8 rows and 4 columns at a time */
        __m256 rows[4], pairs[4];
        EACH(r, 4) {
            const real *upper = B + (8 * down + r) * ldb + 4 * across, *lower = upper + 4 * ldb;
            __m256 both = _mm256_castps128_ps256(_mm_loadu_ps(upper));
            rows[r] = _mm256_insertf128_ps(both, _mm_loadu_ps(lower), 1);
        }
        EACH(r, 2) {
            pairs[r] = _mm256_unpacklo_ps(rows[2 * r], rows[2 * r + 1]);
            pairs[r + 2] = _mm256_unpackhi_ps(rows[2 * r], rows[2 * r + 1]);
        }
        EACH(r, 2) {
            real *out = T + (4 * across + 2 * r) * ldt + 8 * down;
            __m256 left = pairs[2 * r], right = pairs[2 * r + 1];
            _mm256_storeu_ps(out, _mm256_shuffle_ps(left, right, 0x44));
            _mm256_storeu_ps(out + ldt, _mm256_shuffle_ps(left, right, 0xEE));
        }
    }
#else
    EACH(r, LANES) EACH(c, LANES) T[c * ldt + r] = B[r * ldb + c];
#endif
}

/* T (k, n) = B (n, k).T. It needs n >= LANES and k >= LANES. */
static void tiled_transpose(
    ptrdiff_t n, ptrdiff_t k, const real *B, ptrdiff_t ldb, real *T, ptrdiff_t ldt
) {
    for (ptrdiff_t j = 0; j < n; j += LANES) for (ptrdiff_t p = 0; p < k; p += LANES) {
        ptrdiff_t row = MIN(j, n - LANES), column = MIN(p, k - LANES); /* the last ones overlap */
        transpose(B + row * ldb + column, ldb, T + column * ldt + row, ldt);
    }
}

#define OPERANDS \
    const real *A, ptrdiff_t lda, const real *B, ptrdiff_t ldb, real *C, ptrdiff_t ldc, int add

/* C = A @ B.T for many rows: pack one strip of B.T at a time, and go on as for A @ B. */
static void packed_A_BT(ptrdiff_t m, ptrdiff_t n, ptrdiff_t k, OPERANDS) {
    real packed[DEPTH * WIDTH] __attribute__((aligned(64)));
    EACH_STRIP {
        ptrdiff_t second = width - LANES;
        for (ptrdiff_t q = 0; q < depth; q += LANES) {
            ptrdiff_t at = MIN(q, depth - LANES); /* the last square may overlap the one before */
            transpose(B + j * ldb + p + at, ldb, packed + at * WIDTH, WIDTH);
            transpose(B + (j + second) * ldb + p + at, ldb, packed + at * WIDTH + second, WIDTH);
        }
        strip_A_B(height, (Strip){
            A + i * lda + p, packed, C + i * ldc + j, depth, lda, 1, WIDTH, ldc, second, add || p > 0,
        });
    }
}

/* total[c] is the sum of the lanes of sum[c], for four vectors. */
INLINE void add_lanes(const vec *sum, real *total) {
#if REAL_BITS == 32 && defined(__AVX2__)
    __m256 s[4];
    EACH(c, 4) {
        const real *lanes = (const real *)&sum[c];
        s[c] = _mm256_loadu_ps(lanes);
        if (LANES == 16) s[c] += _mm256_loadu_ps(lanes + 8);
    }
    __m256 pairs = _mm256_hadd_ps(_mm256_hadd_ps(s[0], s[1]), _mm256_hadd_ps(s[2], s[3]));
    _mm_storeu_ps(total, _mm256_castps256_ps128(pairs) + _mm256_extractf128_ps(pairs, 1));
#else
    EACH(c, 4) {
        total[c] = 0;
        EACH(lane, LANES) total[c] += sum[c][lane];
    }
#endif
}

/* gcc would otherwise read the vector from memory again for each product that uses it. */
INLINE vec load_once(const real *address) {
    vec loaded = AT(address);
#ifdef __AVX2__
    __asm__("" : "+v"(loaded));
#endif
    return loaded;
}

/* R rows and n <= 4 columns of C = A @ B.T. Each is a dot product of two rows. */
INLINE void tile_A_BT(int R, int n, vec fresh, ptrdiff_t k, OPERANDS) {
    vec sum[2][4], a[2];
    const real *B_row[4];
    real total[4];
    EACH(c, 4) B_row[c] = B + MIN(c, n - 1) * ldb;
    /* The last vector ends at column k. `fresh` is 0 in the lanes that the loop will cover. */
    EACH(r, R) a[r] = fresh * AT(A + r * lda + k - LANES);
    EACH(c, 4) EACH(r, R) sum[r][c] = a[r] * AT(B_row[c] + k - LANES);
    for (ptrdiff_t p = 0; p < k - LANES; p += LANES) {
        EACH(r, R) a[r] = load_once(A + r * lda + p);
        EACH(c, 4) {
            vec b = load_once(B_row[c] + p);
            EACH(r, R) sum[r][c] += a[r] * b;
        }
    }
    EACH(r, R) {
        add_lanes(sum[r], total);
        EACH(c, 4) if (c < n) C[r * ldc + c] = total[c] + (add ? C[r * ldc + c] : 0);
    }
}

INLINE void tiles_A_BT(ptrdiff_t m, int n, vec fresh, ptrdiff_t k, OPERANDS) {
    ptrdiff_t i = 0;
    for (; i + 2 <= m; i += 2)
        tile_A_BT(2, n, fresh, k, A + i * lda, lda, B, ldb, C + i * ldc, ldc, add);
    if (i < m) tile_A_BT(1, n, fresh, k, A + i * lda, lda, B, ldb, C + i * ldc, ldc, add);
}

/* C = A @ B.T for few rows or few columns, reading B in place. */
static void dotted_A_BT(ptrdiff_t m, ptrdiff_t n, ptrdiff_t k, OPERANDS) {
    vec fresh = {0};
    ptrdiff_t j = 0;
    for (int lane = (int)(-k & (LANES - 1)); lane < LANES; lane++) fresh[lane] = 1;
    for (; j + 4 <= n; j += 4) tiles_A_BT(m, 4, fresh, k, A, lda, B + j * ldb, ldb, C + j, ldc, add);
    if (j < n) tiles_A_BT(m, (int)(n - j), fresh, k, A, lda, B + j * ldb, ldb, C + j, ldc, add);
}

/* C (m, n) = A (m, k) @ B (n, k).T, or C += that. It needs k >= LANES. */
static void tiled_A_BT(ptrdiff_t m, ptrdiff_t n, ptrdiff_t k, OPERANDS) {
    (m <= FEW_ROWS || n < LANES ? dotted_A_BT : packed_A_BT)(m, n, k, A, lda, B, ldb, C, ldc, add);
}

#endif
