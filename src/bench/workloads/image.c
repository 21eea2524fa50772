/* mem_image: reading device memory through the texture units. */
#include "base/embed.h"
#include "base/mem.h"
#include "bench/workload.h"

#include <inttypes.h>

EMBED(image_source, "kernels/image.cl");

enum {
    PIXEL_BYTES = 16
};

struct image {
    uint64_t width;
    uint64_t height;
    uint64_t tile_width;
    uint64_t tile_height;
    uint32_t key;
};

static struct expected expected_sum(const struct plan *plan, uint64_t tile)
{
    const struct image *image = plan->state;
    uint64_t across = divide_up(image->width, image->tile_width);
    uint64_t left = tile % across * image->tile_width;
    uint64_t top = tile / across * image->tile_height;
    uint64_t words = 4 * MIN(image->tile_width, image->width - left);
    uint64_t rows = MIN(image->tile_height, image->height - top);
    /* A ramp's sum over a rectangle: its corner, and the steps along and down. */
    uint64_t steps =
        rows * (words * (words - 1) / 2) + words * (rows * (rows - 1) / 2) * 4 * image->width;
    uint32_t corner = ramp_word(image->key, (uint32_t)(4 * (top * image->width + left)));
    return exactly((uint32_t)(rows * words * corner +
                              steps * (ramp_word(image->key, 1) - ramp_word(image->key, 0))));
}

static void choose_size(struct plan *plan, struct image *image)
{
    const struct traits *traits = plan->traits;
    if (!params_find(&plan->params, "height")->known) {
        uint64_t pixels = plan_default_bytes(plan, plan_streaming_bytes(plan), 1) / PIXEL_BYTES;
        uint64_t side = 1;
        while (side * side < pixels && side < traits->image_width)
            side *= 2;
        uint64_t rows = pixels / (uint64_t)params_choose(&plan->params, "width", (double)side);
        params_choose(&plan->params, "height", (double)MAX(MIN(rows, traits->image_height), 1));
    }
    image->height = params_count(&plan->params, "height");
    image->width = (uint64_t)params_choose(&plan->params, "width", (double)image->height);
    if (image->width > traits->image_width || image->height > traits->image_height)
        plan_fail(plan, RESULT_OUT_OF_MEMORY, "the limit for an image is %" PRIu64 " by %" PRIu64,
                  traits->image_width, traits->image_height);
}

static void prepare(struct plan *plan)
{
    struct image *image = plan_state(plan, sizeof *image);
    choose_size(plan, image);
    image->tile_width = MIN(plan->group, 32);
    image->tile_height = plan->group / image->tile_width * plan->depth;
    image->key = plan_key(plan);
    uint64_t tiles =
        divide_up(image->width, image->tile_width) * divide_up(image->height, image->tile_height);
    struct array *pixels = plan_scratch(plan, ELEMENT_U32, 4 * image->width * image->height);
    pixels->place = PLACE_IMAGE;
    pixels->image_width = image->width;
    struct array *sums = plan_expect(plan_output(plan, ELEMENT_U32, tiles), expected_sum, 0, 0);
    plan->source = image_source;
    plan->work = (double)(image->width * image->height * PIXEL_BYTES);
    plan_define(plan, "TILE_WIDTH=%" PRIu64, image->tile_width);
    plan_step(plan, PHASE_SETUP, "image_fill", tiles,
              ARGS(ARRAY(pixels), UINT(image->width), UINT(image->height), UINT(image->key)));
    plan_step(plan, PHASE_TIMED, "image_read", tiles,
              ARGS(ARRAY(pixels), UINT(image->width), UINT(image->height), ARRAY(sums)));
}

const struct workload mem_image_workload = {
    .info = {"mem_image", 1, "Reading an image of four 32-bit channels", "B/s",
             .tests_memory_or_link = true,
             .params =
                 PARAMS(&(const struct param_spec){"width", PARAM_COUNT, "Pixels", 1, 16384},
                        &(const struct param_spec){"height", PARAM_COUNT, "Pixels", 1, 16384}),
             .variants =
                 VARIANTS({"portable", TRAIT_IMAGES, .group = 256, .width = 1, .depth = 4})},
    .prepare = prepare,
};
