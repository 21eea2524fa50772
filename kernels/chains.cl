/* Peak arithmetic: twelve independent chains of x = x*a + b in registers, in the type TYPE. The
 * loop's body is DEPTH blocks of 16 steps, written out because some compilers do not unroll.
 *
 * The host passes a = -1, which the compiler cannot know. So two steps undo each other, and the
 * body's last step adds one more: x gains exactly 1 for each repeat. All values are small whole
 * numbers, and the outcome is exact in every type. */

#define STEP(x, a, b) MULTIPLY_ADD(x, a, b)

typedef VECTOR(TYPE) number;

// clang-format off
#define EACH_CHAIN(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11)
#define START(k) number x##k = CONVERT(TYPE, start + k + LANES);
#define ADVANCE(k) x##k = STEP(x##k, a, b);
#define FINISH(k) x##k = STEP(x##k, a, last_b);
#define COLLECT(k) sum += CONVERT(uint, x##k);
#define THRICE(code) code code code
#define STEPS_15 THRICE(THRICE(EACH_CHAIN(ADVANCE))) THRICE(EACH_CHAIN(ADVANCE) EACH_CHAIN(ADVANCE))
#define BODY_1 STEPS_15 EACH_CHAIN(FINISH)
#define BODY_4 THRICE(STEPS_15 EACH_CHAIN(ADVANCE)) BODY_1
// clang-format on

KERNEL chains(uint first_group, global uint *out, uint key, uint repeats, int minus_one, int offset)
{
    uint start = random_word(key, ITEM_ID, 0) & START_MASK;
    number a = (TYPE)minus_one;
    number b = (TYPE)offset;
    number last_b = (TYPE)(offset + 1);
    EACH_CHAIN(START)
    ROLLED for (uint repeat = 0; repeat < repeats; repeat++)
    {
        JOIN(BODY_, DEPTH);
    }
    VECTOR(uint) sum = 0;
    EACH_CHAIN(COLLECT)
    out[ITEM_ID] = add_lanes(sum);
}
