#include "model/xid.h"

#include "base/mem.h"

static const struct xid_info xids[] = {
    {13, XID_APPLICATION, "a program caused a graphics engine exception"},
    {31, XID_APPLICATION, "a program used an invalid address"},
    {43, XID_APPLICATION, "a program was stopped after its own fault"},
    {46, XID_RESET, "the card stopped processing"},
    {48, XID_RESET, "a double-bit memory error"},
    {62, XID_RESET, "a microcontroller has halted"},
    {63, XID_IGNORE, "bad memory was marked for retirement"},
    {64, XID_RESET, "bad memory could not be retired"},
    {74, XID_RESET, "an NVLink error"},
    {79, XID_REBOOT, "the card has fallen off the bus"},
    {92, XID_WATCH, "a high rate of single-bit memory errors", 10},
    {95, XID_RESET, "an uncontained memory error"},
    {109, XID_RESET_IF_DRIVER_ASKS, "a context switch timed out"},
    {119, XID_RESET, "the firmware did not answer"},
    {120, XID_RESET, "a firmware error"},
    {140, XID_RESET, "an unrecovered memory error"},
};

const struct xid_info *xid_find(unsigned code)
{
    for (size_t i = 0; i < COUNT_OF(xids); i++)
        if (xids[i].code == code)
            return &xids[i];
    return NULL;
}
