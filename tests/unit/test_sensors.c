#include "suites.h"

#include "base/mem.h"
#include "base/text.h"
#include "model/card.h"
#include "model/xid.h"
#include "sensors/kernel_line.h"

#include <string.h>

static const char card_address[] = "0000:03:00.0";

static const struct {
    const char *line;
    enum gpu_event_kind kind;
    unsigned code;
    bool fatal;
} event_lines[] = {
    {"4,9,51,-;NVRM: Xid (PCI:0000:03:00): 43, pid=24, name=secret, channel 0x0a", GPU_EVENT_XID,
     43},
    {"4,9,51,-,caller=T7;NVRM: Xid (0000:03:00): 14, Channel 00000001", GPU_EVENT_XID, 14},
    {"[ 7.1] NVRM: Xid (PCI:0000:03:00 GPU-I:05 GPU-CI:00): 94, pid=2, name=a, secret, Ch "
     "0x00000008",
     GPU_EVENT_XID, 94},
    {"[Sat Jan  2 09:00:00 2027] NVRM: Xid (PCI:0000:03:00): 79, pid=1, name=secret", GPU_EVENT_XID,
     79},
    {"NVRM: The NVIDIA GPU 0000:03:00.0\\x0aNVRM: (PCI ID: 10de:2330) installed in this system has"
     "\\x0aNVRM: fallen off the bus and is not responding to commands.",
     GPU_EVENT_XID, 79},
    {"nvidia-nvswitch0: SXid (PCI:0000:03:00.0): 20034, Fatal, Link 30", GPU_EVENT_SXID, 20034,
     true},
    {"nvidia-nvswitch3: SXid (PCI:0000:03:00.0): 12028, Non-fatal, Link 32", GPU_EVENT_SXID, 12028},
    {"<3>[ 7.1] amdgpu 0000:03:00.0: amdgpu: ring gfx_0.0.0 timeout, signaled seq=1",
     GPU_EVENT_HANG},
    {"amdgpu 0000:03:00.0: ring sdma0 timeout, but soft recovered", GPU_EVENT_HANG},
    {"amdgpu 0000:03:00.0: amdgpu: GPU reset(2) succeeded!", GPU_EVENT_RESET},
    {"amdgpu 0000:03:00.0: amdgpu: GPU reset(2) failed", GPU_EVENT_RESET_FAILED},
    {"amdgpu 0000:03:00.0: amdgpu: device lost from bus!", GPU_EVENT_RESET_FAILED},
    {"i915 0000:03:00.0: [drm] GPU HANG: ecode 9:1:85dffffb, in secret [7]", GPU_EVENT_HANG},
    {"i915 0000:03:00.0: [drm] GT0: Resetting chip for stopped heartbeat on rcs0", GPU_EVENT_RESET},
    {"i915 0000:03:00.0: [drm] *ERROR* GT0: Failed to reset chip", GPU_EVENT_RESET_FAILED},
    {"i915 0000:03:00.0: [drm] *ERROR* Failed to initialize GPU, declaring it wedged!",
     GPU_EVENT_RESET_FAILED},
    {"xe 0000:03:00.0: [drm] GT0: Timedout job: seqno=1, flags=0x0 in secret [7]", GPU_EVENT_HANG},
    {"xe 0000:03:00.0: [drm] Tile0: GT0: Engine reset: engine_class=ccs", GPU_EVENT_HANG},
    {"xe 0000:03:00.0: [drm] GT0: reset done", GPU_EVENT_RESET},
    {"xe 0000:03:00.0: [drm] *ERROR* GT0: reset failed (-ETIMEDOUT)", GPU_EVENT_RESET_FAILED},
    {"xe 0000:03:00.0: [drm] *ERROR* CRITICAL: Xe has declared device 0000:03:00.0 as wedged.",
     GPU_EVENT_RESET_FAILED},
};

START_TEST(a_drivers_line_gives_its_event_and_hides_the_process)
{
    struct gpu_event event;
    struct kernel_stamp stamp;
    const char *line = event_lines[_i].line;
    ck_assert_msg(kernel_line_parse(line, false, &event, &stamp), "%s", line);
    ck_assert_int_eq(event.kind, event_lines[_i].kind);
    ck_assert_uint_eq(event.code, event_lines[_i].code);
    ck_assert(event.fatal == event_lines[_i].fatal);
    ck_assert_str_eq(event.pci_address, card_address);
    ck_assert_msg(event.text[0] && !strstr(event.text, "secret"), "%s", event.text);
    ck_assert(kernel_line_parse(line, true, &event, &stamp));
    ck_assert(text_ends_with(line, event.text));
}
END_TEST

static const char *const other_lines[] = {
    "",
    " DEVICE=+pci:0000:03:00.0",
    "12,9,51,-;NVRM: Xid (PCI:0000:03:00): 79, written by a process",
    "<12>[ 7.1] NVRM: Xid (PCI:0000:03:00): 79, written by a process",
    "6,9,51,-;audit: name=\"NVRM: Xid (PCI:0000:03:00): 79, a file's name\"",
    "NVRM: Xid (PCI:0000:03:00): many, errors",
    "NVRM: Xid (nowhere): 79, GPU has fallen off the bus.",
    "NVRM: GPU 0000:03:00.0: GPU has fallen off the bus.",
    "nvidia-nvswitch0: SXid (PCI:0000:03:00.0): 20034, Severity 1 Engine instance 62",
    "amdgpu 0000:03:00.0: amdgpu: GPU reset succeeded, trying to resume",
    "amdgpu 0000:03:00.0: amdgpu: Process information: process ring a timeout pid 7",
    "amdgpu 0000:03:00.0: [drm] device wedged, but recovered through reset",
    "i915 0000:03:00.0: [drm] *ERROR* Failed to reset RPS to initial values",
    "xe 0000:03:00.0: [drm] GT0: reset started",
};

START_TEST(another_line_gives_none)
{
    struct gpu_event event;
    struct kernel_stamp stamp;
    ck_assert_msg(!kernel_line_parse(other_lines[_i], true, &event, &stamp), "%s", other_lines[_i]);
}
END_TEST

START_TEST(a_record_has_its_sequence_its_time_and_its_details)
{
    struct gpu_event event;
    struct kernel_stamp stamp;
    ck_assert(kernel_line_parse("4,0,5140900,-;NVRM: Xid (PCI:0000:03:00): 43, pid=24, name=app, "
                                "channel 0x0000000a",
                                false, &event, &stamp));
    ck_assert_uint_eq(stamp.sequence, 1);
    ck_assert_int_eq(stamp.uptime_ms, 5140);
    ck_assert_str_eq(event.text, "NVRM: Xid (PCI:0000:03:00): 43, channel 0x0000000a");
}
END_TEST

START_TEST(a_storm_is_folded_in_order_and_loses_no_event)
{
    enum {
        STORM = 20000,
        CODES = 100
    };
    struct gpu_event_queue queue = {0};
    unsigned counts[CODES + 1] = {0};
    uint32_t state = 0;
    for (uint64_t sequence = 1; sequence <= STORM; sequence++) {
        struct gpu_event event = {.code = sequence == STORM / 2 ? CODES : draw(&state, CODES),
                                  .log_sequence = sequence,
                                  .count = 1};
        counts[event.code]++;
        gpu_event_queue_add(&queue, &event);
    }
    ck_assert_uint_lt(queue.count, 400);
    uint64_t last_sequence = 0;
    for (struct gpu_event event; gpu_event_queue_take(&queue, &event);) {
        ck_assert_uint_gt(event.log_sequence, last_sequence);
        last_sequence = event.log_sequence;
        counts[event.code] -= event.count;
    }
    for (size_t code = 0; code <= CODES; code++)
        ck_assert_uint_eq(counts[code], 0);
    gpu_event_queue_free(&queue);
}
END_TEST

START_TEST(the_catalogue_has_every_xid_and_accuses_only_the_card)
{
    static const unsigned resets[] = {46,  48,  62,  64,  74,  95,  110, 119, 120, 136, 140,
                                      143, 144, 145, 146, 147, 148, 149, 150, 155, 156, 158};
    for (unsigned code = 1; code <= 172; code++)
        ck_assert(xid_find(code) && xid_find(code)->description[0]);
    ck_assert(!xid_find(0) && !xid_find(999));
    for (size_t i = 0; i < COUNT_OF(resets); i++)
        ck_assert_int_eq(xid_find(resets[i])->remedy, XID_RESET);
    ck_assert_int_eq(xid_find(79)->remedy, XID_REBOOT);
    ck_assert_int_eq(xid_find(92)->remedy, XID_WATCH);
    ck_assert_int_eq(xid_find(109)->remedy, XID_RESET_IF_DRIVER_ASKS);
    ck_assert(xid_find(13)->remedy == XID_APPLICATION && xid_find(13)->repeat_limit == 0);
}
END_TEST

static struct device new_listing(struct platform *platform, unsigned index, const char *address,
                                 const char *uuid)
{
    struct device device = {.platform = platform, .index = index, .compute_units = 16};
    text_copy(device.listed_pci_address, PCI_ADDRESS_SIZE, address);
    text_copy(device.uuid, UUID_SIZE, uuid);
    return device;
}

START_TEST(each_partition_has_its_own_name_and_its_card)
{
    struct card *nvidia = card_new(SOURCE_NVML, "nvml", card_address);
    struct card *amd = card_new(SOURCE_SYSFS, "sysfs", "0000:04:00.0");
    nvidia->next = amd;
    card_describe(nvidia, &(struct card_description){.partition_mode = "mig"});
    card_describe(amd, &(struct card_description){.partition_mode = "cpx"});
    struct platform platform = {0};
    struct device devices[] = {
        new_listing(&platform, 0, card_address, "1234abcd-1234-abcd-1234-abcdef123401"),
        new_listing(&platform, 1, card_address, ""),
        new_listing(&platform, 2, "0000:04:00.0", ""),
        new_listing(&platform, 3, "0000:04:00.7", ""),
    };
    static const char *const names[] = {"mig-1234abcd-16cu", "mig-1-16cu", "cpx-0", "cpx-7"};
    struct inventory inventory = {0};
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        inventory_add(&inventory, NULL, &devices[i]);
    cards_join(nvidia, &inventory, true);
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        ck_assert_str_eq(devices[i].partition, names[i]);
        ck_assert_ptr_eq(cards_find(nvidia, &devices[i]), i < 2 ? nvidia : amd);
    }
    ck_assert(card_describe(nvidia, &(struct card_description){0}));
    cards_join(nvidia, &inventory, true);
    ck_assert_str_eq(devices[0].partition, "");
    inventory_clear(&inventory);
    card_free(nvidia);
    card_free(amd);
}
END_TEST

void add_sensor_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_drivers_line_gives_its_event_and_hides_the_process, 0,
                        COUNT_OF(event_lines));
    tcase_add_loop_test(tests, another_line_gives_none, 0, COUNT_OF(other_lines));
    tcase_add_test(tests, a_record_has_its_sequence_its_time_and_its_details);
    tcase_add_test(tests, a_storm_is_folded_in_order_and_loses_no_event);
    tcase_add_test(tests, the_catalogue_has_every_xid_and_accuses_only_the_card);
    tcase_add_test(tests, each_partition_has_its_own_name_and_its_card);
}
