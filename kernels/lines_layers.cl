/* What each of the layers along lines computes. lines.cl runs the one that USE_name chooses.
 *
 * A layer takes SUMS sums over each line, of the terms that terms_of() gives for a point. The first
 * WEIGHTED of them are weighted by exp(a - top), where top is the line's greatest a. Then
 * output_of() gives the OUTPUTS of each point, and result_of() the line's own. The host defines
 * SUMS, WEIGHTED and OUTPUTS, and RESULT_IS_LOSS or RESULT_IS_STORED. */

typedef VECTOR(uint) uints;
#define ZERO ((floats)0)
#define ONE ((floats)1)
#define LOWEST (-1e30F) /* finite, so that an empty share has a weight of 0 and not NaN */

#ifdef PTX /* NVIDIA's is good to two units in the last place, which others do not promise */
#define EXP native_exp
#else
#define EXP exp
#endif

/* One place of the two inputs. The compiler drops the loads of what a layer does not use. */
struct point {
    floats a, b;
    floats x; /* gemv's vector there */
    uints position;
};

struct line {
    float p;     /* the layer's parameter */
    float scale; /* what turns a sum into a mean */
    float loss_gradient;
    uints label;
    floats slope; /* of the line's channel */
    floats first; /* the line's first a */
    floats top;   /* this and the sums are known once all terms are in */
    floats sum[4];
};

#define TERMS INLINE void terms_of(const struct line *line, struct point at, floats *term)
#define OUTPUT INLINE floats output_of(const struct line *line, struct point at, floats *second)
#define RESULT INLINE floats result_of(const struct line *line)

/* What stands for a beyond a line's ends, where b is 0. It adds nothing to any sum. */
#if defined(USE_mvn_forward) || defined(USE_mvn_backward)
#define NO_VALUE(line) (line)->first
#else
#define NO_VALUE(line) (WEIGHTED ? (floats)LOWEST : ZERO)
#endif

#define PROBABILITY (EXP(at.a - line->top) * (1.0F / line->sum[0]))
#define IS_LABELLED (at.position == line->label % CHANNELS)

// clang-format off
#ifdef USE_softmax_forward
TERMS { term[0] = ONE; }
OUTPUT { return PROBABILITY; }
#endif

#ifdef USE_softmax_backward
TERMS { term[0] = ONE; term[1] = at.b; }
OUTPUT { return PROBABILITY * (at.b - line->sum[1] * (1.0F / line->sum[0])); }
#endif

#ifdef USE_softmax_loss_forward
TERMS { term[0] = ONE; term[1] = IS_LABELLED ? at.a : ZERO; }
RESULT { return log(line->sum[0]) + (line->top - line->sum[1]); }
#endif

#ifdef USE_softmax_loss_backward
TERMS { term[0] = ONE; }
OUTPUT { return (PROBABILITY - (IS_LABELLED ? ONE : ZERO)) * (line->loss_gradient * line->scale); }
#endif

#ifdef USE_gemv_forward
TERMS { term[0] = at.a * at.x; }
RESULT { return line->sum[0]; }
#endif

#ifdef USE_prelu_forward
OUTPUT { return at.a > 0 ? at.a : line->slope * at.a; }
#endif

#ifdef USE_prelu_backward
TERMS { term[0] = at.a > 0 ? ZERO : at.a * at.b; }
OUTPUT { return at.a > 0 ? at.b : line->slope * at.b; }
RESULT { return line->sum[0]; }
#endif
// clang-format on

/* p is the margin. A pair is similar if its label is odd. */
#if defined(USE_contrastive_loss_forward) || defined(USE_contrastive_loss_backward)
TERMS
{
    term[0] = (at.a - at.b) * (at.a - at.b);
}

RESULT
{
    floats gap = fmax(line->p - sqrt(line->sum[0]), ZERO);
    return 0.5F * ((line->label & 1) != 0 ? line->sum[0] : gap * gap);
}

OUTPUT
{
    floats distance = sqrt(line->sum[0]);
    floats pull =
        (line->label & 1) != 0 ? ONE : -fmax(line->p - distance, ZERO) / (distance + 1e-4F);
    pull *= line->loss_gradient * line->scale;
    *second = pull * (at.b - at.a);
    return pull * (at.a - at.b);
}
#endif

/* p is whether the variance is normalised too. The moments are taken about the line's first value,
 * so that one sweep gives them all and the variance is no difference of two large numbers. */
#if defined(USE_mvn_forward) || defined(USE_mvn_backward)
TERMS
{
    term[0] = at.a - line->first;
    term[1] = term[0] * term[0];
    term[2] = at.b;
    term[3] = at.b * term[0];
}

OUTPUT
{
    floats mean = line->sum[0] * line->scale;
    floats variance = fmax(line->sum[1] * line->scale - mean * mean, ZERO);
    floats share = line->p != 0 ? 1.0F / (sqrt(variance) + 1e-9F) : ONE;
    floats centred = at.a - line->first - mean;
#ifdef USE_mvn_forward
    return centred * share;
#else
    floats drift = line->sum[2] * line->scale;
    floats slope = (line->sum[3] * line->scale - mean * drift) * share * share;
    return (at.b - drift - centred * (line->p != 0 ? slope : ZERO)) * share;
#endif
}
#endif
