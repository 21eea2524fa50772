/* Calling NVML for one card, and what the card says of itself. */
#include "sensors/nvml_card.h"

#include "base/text.h"

#include <dlfcn.h>
#include <math.h>

enum {
    TEXT_BYTES = 128 /* more than any of NVML's texts takes */
};

static int missing_function(void)
{
    return NV_ERROR_FUNCTION_NOT_FOUND;
}

void *nvml_symbol(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    return symbol ? symbol : (void *)missing_function;
}

bool nvml_is_refusal(int code)
{
    return code == NV_ERROR_INVALID_ARGUMENT || code == NV_ERROR_NOT_SUPPORTED ||
           code == NV_ERROR_NO_PERMISSION || code == NV_ERROR_FUNCTION_NOT_FOUND ||
           code == NV_ERROR_OPERATING_SYSTEM || code == NV_ERROR_ARGUMENT_VERSION_MISMATCH;
}

bool nvml_note(struct nvml_card *card, const char *name, int code)
{
    card->last_code = code;
    card->lost |= code == NV_ERROR_GPU_IS_LOST || code == NV_ERROR_GPU_NOT_FOUND;
    if (nvml_is_refusal(code) && !text_has_word(card->refused.data, name))
        buffer_add_item(&card->refused, " ", name);
    return code == NV_SUCCESS;
}

double nvml_field(struct nvml_card *card, unsigned id, unsigned scope)
{
    struct nvml_field field = {.fieldId = id, .scopeId = scope};
    if (!NVML_ASK(card, "nvmlDeviceGetFieldValues", (nvml_device, int, struct nvml_field *),
                  card->handle, 1, &field) ||
        field.nvmlReturn != NV_SUCCESS)
        return NAN;
    switch (field.valueType) {
    case NV_VALUE_TYPE_DOUBLE:
        return field.value.dVal;
    case NV_VALUE_TYPE_UNSIGNED_INT:
        return field.value.uiVal;
    case NV_VALUE_TYPE_SIGNED_INT:
        return field.value.siVal;
    case NV_VALUE_TYPE_UNSIGNED_LONG:
    case NV_VALUE_TYPE_UNSIGNED_LONG_LONG:
        return field.value.ullVal == ~0ULL ? NAN : (double)field.value.ullVal;
    default:
        return NAN;
    }
}

void nvml_read_text(struct nvml_card *card, nvml_device device, const char *call, char *out,
                    size_t size)
{
    char text[TEXT_BYTES] = "";
    bool known =
        NVML_ASK(card, call, (nvml_device, char *, unsigned), device, text, sizeof text - 1);
    text_copy(out, size, known ? text : "");
}

void nvml_read_uuid(struct nvml_card *card, char uuid[UUID_SIZE])
{
    char text[TEXT_BYTES];
    nvml_read_text(card, card->handle, "nvmlDeviceGetUUID", text, sizeof text);
    uuid_parse(text, uuid);
}

void nvml_describe(struct nvml_card *card)
{
    struct card_description *out = &card->description;
    text_copy(out->vendor, sizeof out->vendor, "NVIDIA Corporation");
    nvml_read_uuid(card, out->unique_id);
    nvml_read_text(card, card->handle, "nvmlDeviceGetName", out->name, sizeof out->name);
    nvml_read_text(card, card->handle, "nvmlDeviceGetSerial", out->serial, sizeof out->serial);
    nvml_read_text(card, card->handle, "nvmlDeviceGetBoardPartNumber", out->part_number,
                   sizeof out->part_number);
    nvml_read_text(card, card->handle, "nvmlDeviceGetVbiosVersion", out->firmware,
                   sizeof out->firmware);
    nvml_read_text(card, card->handle, "nvmlDeviceGetInforomImageVersion", out->inforom_version,
                   sizeof out->inforom_version);
    card->says_inforom_is_corrupt = card->last_code == NV_ERROR_CORRUPTED_INFOROM;

    char gsp_version[TEXT_BYTES] = "";
    bool has_gsp = NVML_ASK(card, "nvmlDeviceGetGspFirmwareVersion", (nvml_device, char *),
                            card->handle, gsp_version);
    text_copy(out->gsp_firmware, sizeof out->gsp_firmware, has_gsp ? gsp_version : "");

    char driver_version[TEXT_BYTES] = "";
    NVML_CALL(card->library, "nvmlSystemGetDriverVersion", (char *, unsigned), driver_version,
              sizeof driver_version - 1);
    text_copy(out->driver_version, sizeof out->driver_version, driver_version);

    if (!NVML_ASK(card, "nvmlDeviceGetMinorNumber", (nvml_device, unsigned *), card->handle,
                  &out->minor))
        out->minor = out->index;
    unsigned node = 0;
    card->system_owns_memory =
        NVML_CALL(card->library, "nvmlDeviceGetNumaNodeId", (nvml_device, unsigned *), card->handle,
                  &node) == NV_SUCCESS;
}
