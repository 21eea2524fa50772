/* Layers that reduce along one axis of a tensor seen as outer x length x inner.
 *
 * A line is all the values along that axis. A team of TEAM work-items shares one. If inner is 1
 * (ALONG), vectors run along the line; otherwise a vector is WIDTH neighbouring lines. Where a
 * work-item's share fits in registers (HELD vectors), the inputs are read once; else once for each
 * sweep. All sizes here count vectors.
 *
 * Where lines are too few to fill the device, each is cut into PARTS, and the kernel is launched
 * once for each of its sweeps: that sweep leaves its part's outcome in `partials`, from where the
 * later launches take it. */

#define COLUMNS (GROUP / TEAM)
#ifdef ALONG
#define MEMBER (LOCAL_ID % TEAM)
#define COLUMN (LOCAL_ID / TEAM)
#define POSITIONS (step * WIDTH + LANES)
#define PER_LINE(type, array) ((VECTOR(type))array[line])
#define FIRST_LANE(v) FOLD_LANES(v, FIRST)
#define ONE_LANE(v, others) (LANES == 0 ? (floats)(v) : (floats)(others))
typedef float per_line;
#else
#define MEMBER (LOCAL_ID / COLUMNS)
#define COLUMN (LOCAL_ID % COLUMNS)
#define POSITIONS ((VECTOR(uint))step)
#define PER_LINE(type, array) (((global const VECTOR(type) *)array)[line])
#define FIRST_LANE(v) (v)
#define ONE_LANE(v, others) (v)
typedef floats per_line;
#endif
#define FIRST(a, b) (a)
#define ZERO ((floats)0)

/* Defines `floats name(floats, local per_line *)`: combines a team's values, for all its members.
 */
#define LEADERS (TEAM < 16 ? TEAM : 16)
#define SLOT(member) ((member)*COLUMNS + COLUMN)
#ifdef ALONG
#define OWN(v, combine) FOLD_LANES(v, combine)
#else
#define OWN(v, combine) (v)
#endif
#define DEFINE_TEAM_FOLD(name, combine)                                                            \
    INLINE floats name(floats values, local per_line *scratch)                                     \
    {                                                                                              \
        per_line value = OWN(values, combine);                                                     \
        if (TEAM == 1)                                                                             \
            return (floats)value;                                                                  \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        scratch[SLOT(MEMBER)] = value;                                                             \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        if (TEAM > LEADERS) {                                                                      \
            if (MEMBER < LEADERS) {                                                                \
                UNROLL for (uint i = LEADERS; i < TEAM; i += LEADERS) value =                      \
                    combine(value, scratch[SLOT(MEMBER + i)]);                                     \
                scratch[SLOT(MEMBER)] = value;                                                     \
            }                                                                                      \
            barrier(CLK_LOCAL_MEM_FENCE);                                                          \
        }                                                                                          \
        value = scratch[SLOT(0)];                                                                  \
        UNROLL for (uint i = 1; i < LEADERS; i++) value = combine(value, scratch[SLOT(i)]);        \
        return (floats)value;                                                                      \
    }
DEFINE_TEAM_FOLD(team_sum, ADD)
DEFINE_TEAM_FOLD(team_max, fmax)

/* EACH runs its body for this work-item's share, with A and B as the two inputs at AT. */
#define AT (base + (index_t)step * inner)
#if HELD
#define EACH(body)                                                                                 \
    UNROLL for (uint k = 0; k < HELD; k++)                                                         \
    {                                                                                              \
        uint step = k * TEAM + MEMBER;                                                             \
        if (k < HELD - 1 || step < length) {                                                       \
            body;                                                                                  \
        }                                                                                          \
    }
#define A held_a[k]
#define B held_b[k]
#define HOLD(inputs)                                                                               \
    floats held_a[HELD], held_b[HELD];                                                             \
    EACH(A = a[AT]; if (inputs == 2) B = b[AT])
#define ADD_TO(sum, lost, value) sum += (value)
#else
#define EACH(body)                                                                                 \
    _Pragma("unroll 8") for (uint step = first + MEMBER; step < (IS_DUE ? end : 0); step += TEAM)  \
    {                                                                                              \
        body;                                                                                      \
    }
#define A a[AT]
#define B b[AT]
#define HOLD(inputs)
#define ADD_TO(sum, lost, value) ACCUMULATE(floats, sum, lost, value)
#endif

/* Ends a sweep: combines `name` over the team, and over the parts if an earlier launch made them.
 */
#define IS_DUE (PARTS == 1 || sweep == due)
#define CONCLUDE(name, team_fold, combine, nothing)                                                \
    if (PARTS > 1 && sweep < due)                                                                  \
        for (uint i = MEMBER; i < PARTS; i += TEAM)                                                \
            name = combine(name, ONE_LANE(partials[(sweep * lines + line) * PARTS + i], nothing)); \
    name = team_fold(name, scratch);                                                               \
    if (PARTS > 1 && sweep == due && live && MEMBER == 0)                                          \
        partials[(sweep * lines + line) * PARTS + part] = FIRST_LANE(name);                        \
    sweep++

/* Defines `floats name` as the sum of the value over the line. */
#define SUM(name, value)                                                                           \
    floats name = 0, name##_lost = 0;                                                              \
    EACH(ADD_TO(name, name##_lost, value))                                                         \
    CONCLUDE(name, team_sum, ADD, 0)

#define WRITE(array, value) EACH(if (live) array[AT] = (value))

/* Work-items past the last line repeat it, to keep the barriers, and write nothing. */
#define LINE_KERNEL(name, inputs)                                                                  \
    KERNEL name(uint first_group, global const floats *restrict a,                                 \
                global const floats *restrict b, global const uint *restrict labels,               \
                global const float *restrict extra, global floats *restrict out,                   \
                global floats *restrict second_out, index_t lines, uint length, index_t inner,     \
                uint channels, float p, float scale, global per_line *partials, uint due)          \
    {                                                                                              \
        local per_line scratch[GROUP];                                                             \
        bool live = GROUP_ID / PARTS * COLUMNS + COLUMN < lines;                                   \
        index_t line = min(GROUP_ID / PARTS * COLUMNS + COLUMN, lines - 1);                        \
        index_t base = line / inner * length * inner + line % inner;                               \
        uint part = GROUP_ID % PARTS;                                                              \
        uint part_length = (length + PARTS * TEAM - 1) / (PARTS * TEAM) * TEAM;                    \
        uint first = part * part_length;                                                           \
        uint end = min(first + part_length, length);                                               \
        uint sweep = 0;                                                                            \
        HOLD(inputs)
#define END }

#define WRITE_PER_LINE(array, value)                                                               \
    if (live && MEMBER == 0 && part == 0 && IS_DUE)                                                \
    ((global per_line *)array)[line] = FIRST_LANE(value)

/* A group's share of a loss, from each line's. */
#define WRITE_LOSS(value)                                                                          \
    local float group_scratch[GROUP];                                                              \
    floats loss = live && MEMBER == 0 ? ONE_LANE((value)*scale, 0) : ZERO;                         \
    float group_loss = add_float_group(FOLD_LANES(loss, ADD), group_scratch);                      \
    if (LOCAL_ID == 0 && part == 0 && IS_DUE)                                                      \
    ((global float *)out)[GROUP_ID / PARTS] = group_loss

#ifdef PTX /* NVIDIA's is good to two units in the last place, which others do not promise */
#define EXP native_exp
#else
#define EXP exp
#endif

#define SOFTMAX_TERMS                                                                              \
    floats top = -INFINITY;                                                                        \
    EACH(top = fmax(top, A))                                                                       \
    CONCLUDE(top, team_max, fmax, -INFINITY);                                                      \
    SUM(total, EXP(A - top));                                                                      \
    floats share = 1.0F / total
#define IS_LABEL (POSITIONS == label)

#define MOMENTS                                                                                    \
    SUM(mean, A *scale);                                                                           \
    SUM(variance, (A - mean) * (A - mean) * scale);                                                \
    floats deviation = sqrt(variance);                                                             \
    floats share = p != 0 ? 1.0F / (deviation + 1e-9F) : (floats)1

// clang-format off
/* Only the one that is wanted is compiled. */
#ifdef USE_softmax_forward
LINE_KERNEL(softmax_forward, 1)
    SOFTMAX_TERMS;
    WRITE(out, EXP(A - top) * share)
END
#endif

#ifdef USE_softmax_backward
LINE_KERNEL(softmax_backward, 2)
    SOFTMAX_TERMS;
    SUM(inward, EXP(A - top) * share * B);
    WRITE(out, EXP(A - top) * share * (B - inward))
END
#endif

#ifdef USE_softmax_loss_forward
LINE_KERNEL(softmax_loss_forward, 1)
    VECTOR(uint) label = PER_LINE(uint, labels) % channels;
#ifdef ALONG
    floats chosen = ((global const float *)(a + base))[FIRST_LANE(label)];
#else /* a load for each lane would cost more than this sweep */
    SUM(chosen, IS_LABEL ? A : ZERO);
#endif
    SOFTMAX_TERMS;
    WRITE_LOSS(log(total) + (top - chosen));
END
#endif

#ifdef USE_softmax_loss_backward
LINE_KERNEL(softmax_loss_backward, 1)
    VECTOR(uint) label = PER_LINE(uint, labels) % channels;
    float weight = extra[0] * scale;
    SOFTMAX_TERMS;
    WRITE(out, (EXP(A - top) * share - (IS_LABEL ? (floats)1 : ZERO)) * weight)
END
#endif

/* p is the margin. A pair is similar if its label is odd. */
#ifdef USE_contrastive_loss_forward
LINE_KERNEL(contrastive_loss_forward, 2)
    SUM(squares, (A - B) * (A - B));
    floats gap = fmax(p - sqrt(squares), ZERO);
    WRITE_LOSS(0.5F * ((PER_LINE(uint, labels) & 1) != 0 ? squares : gap * gap));
END
#endif

#ifdef USE_contrastive_loss_backward
LINE_KERNEL(contrastive_loss_backward, 2)
    SUM(squares, (A - B) * (A - B));
    floats distance = sqrt(squares);
    floats pull = (PER_LINE(uint, labels) & 1) != 0
                      ? (floats)1 : -fmax(p - distance, ZERO) / (distance + 1e-4F);
    pull *= extra[0] * scale;
    WRITE(out, pull * (A - B))
    WRITE(second_out, pull * (B - A))
END
#endif

/* p is whether the variance is normalised too. */
#ifdef USE_mvn_forward
LINE_KERNEL(mvn_forward, 1)
    MOMENTS;
    WRITE(out, (A - mean) * share)
END
#endif

#ifdef USE_mvn_backward
LINE_KERNEL(mvn_backward, 2)
    MOMENTS;
    SUM(drift, B * scale);
    SUM(slope, B * (A - mean) * scale);
    slope = p != 0 ? slope * share * share : ZERO;
    WRITE(out, (B - drift - (A - mean) * slope) * share)
END
#endif

/* A line is one channel of one image, and `extra` has the channels' slopes. */
#ifdef USE_prelu_forward
LINE_KERNEL(prelu_forward, 1)
    float slope = extra[line % channels];
    WRITE(out, A > 0 ? A : slope * A)
END
#endif

#ifdef USE_prelu_backward
LINE_KERNEL(prelu_backward, 2)
    float slope = extra[line % channels];
    WRITE(out, A > 0 ? B : slope * B)
    SUM(gradient, A > 0 ? ZERO : A * B);
    WRITE_PER_LINE(second_out, gradient);
END
#endif

/* A line is a row of the matrix, or a column if it is transposed; `extra` is the vector. */
#ifdef USE_gemv_forward
#ifdef ALONG
#define X (((global const floats *)extra)[step])
#else
#define X extra[step]
#endif
LINE_KERNEL(gemv_forward, 1)
    SUM(product, A * X);
    WRITE_PER_LINE(out, product);
END
#endif
    // clang-format on
