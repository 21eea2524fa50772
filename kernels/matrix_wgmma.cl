/* Hopper's wgmma, after matrix_units.cl. A team of 128 work-items adds to 64 x WGMMA_N sums the
 * product of X and Y over 32 bytes of k. Y is in local memory, and X there or in registers. It runs
 * in the background, until the team waits for it. */

#define TEAM 128
#define TEAM_SUMS (WGMMA_N / 2)

/* An instruction that only the second build may see (src/ocl/compute_ptx.c). */
#define SM90A_ONLY "//sm_90a "

/* Only the PTX of the first build is used, and a kernel that exits at once is quick to assemble. */
#define SKIP_FIRST_BUILD() asm volatile("{\n" SM90A_ONLY "bra STAY;\nexit;\nSTAY:\n}")

/* asm() takes its registers one by one, and numbers the inputs after the sums. */
#define SUMS_4(d, i)                                                                               \
    SUM_REGISTER(d[i]), SUM_REGISTER(d[i + 1]), SUM_REGISTER(d[i + 2]), SUM_REGISTER(d[i + 3])
#define SUMS_16(d, i) SUMS_4(d, i), SUMS_4(d, i + 4), SUMS_4(d, i + 8), SUMS_4(d, i + 12)
#define SUMS_32(d, i) SUMS_16(d, i), SUMS_16(d, i + 16)
#define NUMBERS_FROM_0                                                                             \
    "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,"       \
    "%24,%25,%26,%27,%28,%29,%30,%31"
#define NUMBERS_FROM_32                                                                            \
    "%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,"     \
    "%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define NUMBERS_FROM_64                                                                            \
    "%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79,%80,%81,%82,%83,%84,%85,"     \
    "%86,%87,%88,%89,%90,%91,%92,%93,%94,%95"
#define NUMBERS_FROM_96                                                                            \
    "%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111,%112,%113,"       \
    "%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"
#if WGMMA_N == 64
#define WGMMA_SHAPE "m64n64"
#define WGMMA_SUMS(d) SUMS_32(d, 0)
#define WGMMA_NUMBERS NUMBERS_FROM_0
#define WGMMA_X_LOCAL "%32, %33"
#define WGMMA_X_HELD "{%32,%33,%34,%35}, %36"
#elif WGMMA_N == 128
#define WGMMA_SHAPE "m64n128"
#define WGMMA_SUMS(d) SUMS_32(d, 0), SUMS_32(d, 32)
#define WGMMA_NUMBERS NUMBERS_FROM_0 "," NUMBERS_FROM_32
#define WGMMA_X_LOCAL "%64, %65"
#define WGMMA_X_HELD "{%64,%65,%66,%67}, %68"
#elif WGMMA_N == 192
#define WGMMA_SHAPE "m64n192"
#define WGMMA_SUMS(d) SUMS_32(d, 0), SUMS_32(d, 32), SUMS_32(d, 64)
#define WGMMA_NUMBERS NUMBERS_FROM_0 "," NUMBERS_FROM_32 "," NUMBERS_FROM_64
#define WGMMA_X_LOCAL "%96, %97"
#define WGMMA_X_HELD "{%96,%97,%98,%99}, %100"
#elif WGMMA_N == 256
#define WGMMA_SHAPE "m64n256"
#define WGMMA_SUMS(d) SUMS_32(d, 0), SUMS_32(d, 32), SUMS_32(d, 64), SUMS_32(d, 96)
#define WGMMA_NUMBERS NUMBERS_FROM_0 "," NUMBERS_FROM_32 "," NUMBERS_FROM_64 "," NUMBERS_FROM_96
#define WGMMA_X_LOCAL "%128, %129"
#define WGMMA_X_HELD "{%128,%129,%130,%131}, %132"
#endif

/* Add to the sums, and negate neither operand. */
#if SUM_FORMAT == FORMAT_S32
#define WGMMA_SCALES ", 1"
#else
#define WGMMA_SCALES ", 1, 1, 1"
#endif

/* Only operands of two bytes may lie in local memory with k across their rows. */
#if OPERAND_BYTES != 2
#define WGMMA_LAYOUTS ""
#elif X_BY_K && Y_BY_K
#define WGMMA_LAYOUTS ", 0, 0"
#elif X_BY_K
#define WGMMA_LAYOUTS ", 0, 1"
#elif Y_BY_K
#define WGMMA_LAYOUTS ", 1, 0"
#else
#define WGMMA_LAYOUTS ", 1, 1"
#endif

#define WGMMA_HEAD                                                                                 \
    SM90A_ONLY "wgmma.mma_async.sync.aligned." WGMMA_SHAPE PTX_K "." PTX_TYPES " {" WGMMA_NUMBERS  \
               "}, "
#define WGMMA(d, x, y)                                                                             \
    asm volatile(WGMMA_HEAD WGMMA_X_LOCAL WGMMA_SCALES WGMMA_LAYOUTS ";"                           \
                 : WGMMA_SUMS(d)                                                                   \
                 : "l"(x), "l"(y))
#define WGMMA_HELD(d, x, y)                                                                        \
    asm volatile(WGMMA_HEAD WGMMA_X_HELD WGMMA_SCALES ";"                                          \
                 : WGMMA_SUMS(d)                                                                   \
                 : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "l"(y))

/* A batch of them lies between a fence and a commit. Naming the sums keeps the compiler from moving
 * its own work on them into a batch. */
#define WGMMA_FENCE(d)                                                                             \
    asm volatile(SM90A_ONLY "wgmma.fence.sync.aligned;" : WGMMA_SUMS(d)::"memory")
#define WGMMA_COMMIT() asm volatile(SM90A_ONLY "wgmma.commit_group.sync.aligned;" ::: "memory")
#define WGMMA_AWAIT_ALL_BUT_LAST()                                                                 \
    asm volatile(SM90A_ONLY "wgmma.wait_group.sync.aligned 1;" ::: "memory")
#define WGMMA_AWAIT_ALL(d)                                                                         \
    asm volatile(SM90A_ONLY "wgmma.wait_group.sync.aligned 0;" : WGMMA_SUMS(d)::"memory")

/* Shows ordinary stores in local memory to wgmma and to the copy engine. */
#define PUBLISH_LOCAL() asm volatile(SM90A_ONLY "fence.proxy.async.shared::cta;" ::: "memory")

/* Describes an operand in local memory: rows of 128 bytes, in which each piece of 16 has its place
 * XORed with the row's number modulo 8. Eight rows are 1,024 bytes. Where k runs across the rows,
 * the next 64 columns are 8,192 bytes on. */
INLINE ulong wgmma_operand(uint address)
{
    return (address & 0x3ffff) / 16 | 8192UL / 16 << 16 | 1024UL / 16 << 32 | 1UL << 62;
}
