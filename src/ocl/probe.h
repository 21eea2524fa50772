/* The probe process: reports the platforms and devices of the one driver that the loader's
 * variables name (model/probe_protocol.h), then exits. */
#pragma once

_Noreturn void probe_main(void);
